//! Gives stored records the templates and signatures of today's catalogue.

use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use logweir_core::retagged::retagged;
use logweir_patterns::{Catalogue, Tagger};

use super::commit::Label;
use super::rows::{Fetched, Rewriter};
use super::write::Write;
use super::{DataFile, Rewritten, Store};
use crate::encode::Effort;

impl Store {
    /// Writes again each file that another catalogue tagged, on up to `threads` threads.
    ///
    /// Each file has a commit of its own, so that a retag which is interrupted keeps what it has done.
    pub async fn retag(&self, catalogue: &Arc<Catalogue>, threads: usize) -> Result<Rewritten> {
        let fingerprint = catalogue.fingerprint();
        let mut total = Rewritten::default();
        // A merge beside us may put the records of a file into another before we come to it; hence more rounds.
        for _ in 0..3 {
            let is_due = |file: &&DataFile| {
                let name = self.place().name_of(&file.path);
                file.catalogue != fingerprint && total.damaged.iter().all(|damage| damage.file != name)
            };
            let due: Vec<_> = self.snapshot().await?.files().filter(is_due).cloned().collect();
            let retags = stream::iter(due).map(|file| self.retag_file(file, catalogue));
            let mut retags = retags.buffer_unordered(threads.max(1)).boxed();
            while let Some(outcome) = retags.try_next().await? {
                total.absorb(outcome);
            }
        }
        self.sweep().await?;
        Ok(total)
    }

    async fn retag_file(&self, file: DataFile, catalogue: &Arc<Catalogue>) -> Result<Rewritten> {
        let mut outcome = Rewritten::default();
        match self.fetch(&file).await? {
            Fetched::Whole(content) => {
                let mut write = Write::begin(self);
                let effort = if file.index.is_some() { Effort::Thorough } else { Effort::Quick };
                let label = Label { catalogue: catalogue.fingerprint(), ..file.label() };
                let mut rewriter = Rewriter::new(&mut write, label, effort);
                let mut tagger = Tagger::new(catalogue);
                rewriter.add(content, move |batch| retagged(&batch, &mut tagger)).await?;
                rewriter.finish().await?;
                write.replace(&[file], &mut outcome).await?;
            }
            Fetched::Damaged(damage) => outcome.damaged.push(damage),
            Fetched::Gone => {}
        }
        Ok(outcome)
    }
}
