//! Runs the parsers, and writes each Parquet file as soon as it is full.

use anyhow::{Result, anyhow};
use arrow::array::RecordBatch;
use logweir_core::{BatchSink, Log, PartStats, ReadOptions, schema};
use tokio::sync::mpsc;

use crate::commit::Label;
use crate::write::Write;
use crate::{EncodedFile, ParquetEncoder, data_path, rows};

/// Adds the records of `logs` to `write`, and returns what was found in each part, in order.
pub(super) async fn encode(
    write: &mut Write,
    logs: Vec<Log>,
    options: &ReadOptions,
    label: Label,
) -> Result<Vec<PartStats>> {
    if logs.is_empty() {
        return Ok(Vec::new());
    }
    // A slow store holds up the parsers, and memory stays bounded.
    let (sender, mut receiver) = mpsc::channel(1);
    let options = options.clone();
    let parsing = rows::blocking(move || {
        let new_sink = || Sink { encoder: ParquetEncoder::new(), files: sender.clone() };
        Ok(logweir_core::run(&logs, &options, schema::with_dictionaries(&schema::stored()), new_sink)?
            .parts
            .into_iter()
            .flatten()
            .collect())
    });
    let files = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
    let (stats, written) = tokio::join!(parsing, write.put_stream(files, data_path::MERGED, &label));
    // A failed write ends the run too, and is the cause to tell.
    written.and(stats)
}

struct Sink {
    encoder: ParquetEncoder,
    files: mpsc::Sender<EncodedFile>,
}

impl BatchSink for Sink {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        send(&self.files, self.encoder.write(&batch)?)
    }

    fn flush(&mut self) -> Result<()> {
        send(&self.files, self.encoder.finish()?)
    }
}

fn send(sender: &mpsc::Sender<EncodedFile>, files: Vec<EncodedFile>) -> Result<()> {
    files
        .into_iter()
        .try_for_each(|file| sender.blocking_send(file).map_err(|_| anyhow!("the store takes no more files")))
}
