//! The state of the clusters: one file for each ingest that brought any, named by the digest of its content.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use logweir_objects::State;
use logweir_parsers::nanos::Time;

use super::commit::Commit;
use super::source::may_be_one;
use super::{Damage, Digest, Store, layout, now, rows};

impl Store {
    /// What the ingests have seen of each cluster's objects, and the files of it that are damaged and were left out.
    ///
    /// With `before`, only what was collected before that time.
    pub async fn states(&self, before: Option<Time>) -> Result<(Vec<State>, Vec<Damage>)> {
        let (looks, damage) = self.looks(move |collected| before.is_none_or(|before| collected < before)).await?;
        let mut clusters: BTreeMap<Option<String>, Vec<State>> = BTreeMap::new();
        for look in looks {
            clusters.entry(look.cluster.clone()).or_default().push(look);
        }
        Ok((clusters.into_values().map(State::merged).collect(), damage))
    }

    /// The files of state that `is_picked` by the time at which they were collected.
    async fn looks(&self, is_picked: impl Fn(i64) -> bool) -> Result<(Vec<State>, Vec<Damage>)> {
        let (mut looks, mut damage) = (Vec::new(), Vec::new());
        let mut picked = self.snapshot().await?.state.looks.clone();
        picked.retain(|_, collected| is_picked(*collected));
        for digest in picked.into_keys() {
            let path = layout::state_path(digest);
            let file = self.place().name_of(&path);
            match self.place().read(&path).await?.filter(|content| Digest::of(content) == digest) {
                Some(content) => {
                    let decode = move || Ok(serde_json::from_slice(&zstd::decode_all(&content[..])?)?);
                    looks.push(rows::blocking(decode).await.with_context(|| format!("cannot read {file}"))?);
                }
                None => {
                    let problem = "is missing or damaged; to mend it, ingest its manifests again".to_owned();
                    damage.push(Damage { file, problem });
                }
            }
        }
        Ok((looks, damage))
    }

    /// Puts `state` in place as that of `cluster`, and adds it to `commit`. Returns whether it is new to the store.
    ///
    /// The same look with and without a name is kept once, unless it comes with new logs, which it must stay beside.
    pub(super) async fn put_state(
        &self,
        state: &State,
        cluster: Option<&str>,
        has_new_logs: bool,
        commit: &mut Commit,
    ) -> Result<bool> {
        let mut state = state.clone();
        state.cluster = cluster.map(str::to_owned);
        let content = zstd::encode_all(&serde_json::to_vec(&state)?[..], 3)?;
        let (digest, collected) = (Digest::of(&content), state.collected.unwrap_or_else(now));
        let is_new = !self.snapshot().await?.state.looks.contains_key(&digest);
        if is_new && !has_new_logs && self.has_look(&state).await? {
            return Ok(false);
        }
        let path = layout::state_path(digest);
        match self.place().read(&path).await? {
            Some(stored) if stored == content => {}
            stored => {
                if stored.is_some() {
                    self.place().delete(&path).await?;
                }
                self.place().create(&path, content.into()).await?;
            }
        }
        commit.looks.extend(is_new.then_some((digest, collected)));
        Ok(is_new)
    }

    async fn has_look(&self, state: &State) -> Result<bool> {
        let own = state.collected;
        let (looks, _) = self.looks(move |collected| own.is_none_or(|own| own == collected)).await?;
        Ok(looks.iter().any(|it| may_be_one(it.cluster.as_deref(), state.cluster.as_deref()) && it.is_same_look(state)))
    }

    /// Adds `state` as that of `cluster`, and removes the look that has the name `earlier`. Gives the name of the new one.
    #[doc(hidden)]
    pub async fn replace_state(
        &self,
        state: &State,
        cluster: Option<&str>,
        earlier: Option<&str>,
    ) -> Result<Option<String>> {
        let mut commit = Commit::new();
        self.put_state(state, cluster, true, &mut commit).await?;
        let Some(digest) = commit.looks.keys().next().copied() else { return Ok(earlier.map(str::to_owned)) };
        self.shared.journal.commit(commit, |_| true).await?;
        self.forget_state(|file, _| earlier.is_some_and(|name| file.ends_with(name))).await?;
        Ok(Some(layout::state_path(digest)))
    }

    /// Removes the files of the state that `is_picked` by their name and the time at which they were collected.
    pub(super) async fn forget_state(&self, is_picked: impl Fn(&str, i64) -> bool) -> Result<()> {
        let mut looks = self.snapshot().await?.state.looks.clone();
        looks.retain(|digest, time| is_picked(&self.place().name_of(&layout::state_path(*digest)), *time));
        let old: Vec<_> = looks.into_keys().collect();
        if !old.is_empty() {
            self.shared.journal.commit(Commit { forget_looks: old.clone(), ..Commit::new() }, |_| true).await?;
            self.place().delete_all(old.into_iter().map(layout::state_path).collect()).await?;
        }
        Ok(())
    }
}
