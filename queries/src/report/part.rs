//! Divides what a report is on by cluster, so that nothing is grouped or linked across two.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use logweir_diagnosis::Listed;
use logweir_objects::{ObjectRef, State};
use logweir_pipeline::ReadOptions;
use logweir_pipeline::report::{Material, Selection, Stores, Survey};
use logweir_pipeline::source::{Discovery, SourceSummary};

use crate::clusters::{Clusters, Name, States};
use crate::{Filter, Inputs, Session};

/// The inputs of a report, or of its baseline.
pub(super) struct Whole<'a> {
    files: &'a Discovery,
    options: &'a ReadOptions,
    filter: Filter,
    /// `None` without stores.
    session: Option<Session>,
    clusters: Clusters,
    names: BTreeSet<Name>,
    states: States,
    stale_stores: Vec<String>,
    /// The logs that the stores have only a part of.
    cut_short: Vec<(SourceSummary, Name)>,
    /// What became of each loose file, once they have been read.
    read: Option<Vec<SourceSummary>>,
}

/// What the inputs have of one cluster.
pub(super) struct Part<'a> {
    /// Borrowed if they are the loose files, and else there are none.
    files: Cow<'a, Discovery>,
    options: &'a ReadOptions,
    filter: Filter,
    session: Option<Session>,
    pub(super) state: Arc<State>,
    stale_stores: Vec<String>,
    /// The loose files that are in the session.
    parsed: Vec<SourceSummary>,
    remembered: Vec<SourceSummary>,
}

/// The objects of one cluster.
pub(crate) struct Inventory {
    pub(crate) cluster: Name,
    pub(crate) state: Arc<State>,
    /// In the order of their ids.
    pub(crate) objects: Vec<Listed>,
}

impl Inventory {
    pub(crate) fn get(&self, id: &ObjectRef) -> Option<&Listed> {
        self.objects.get(self.objects.binary_search_by(|it| it.id.cmp(id)).ok()?)
    }
}

impl<'a> Whole<'a> {
    pub(super) async fn open(inputs: &'a Inputs) -> Result<Whole<'a>> {
        let session = if inputs.stores.is_empty() { None } else { Some(Session::of_stores(inputs).await?) };
        Whole::new(&inputs.discovery, &inputs.options, inputs.filter.clone(), session, Clusters::of(inputs)).await
    }

    /// `files` are none, since the session has them.
    pub(super) async fn of_session(
        session: &Session,
        files: &'a Discovery,
        options: &'a ReadOptions,
        filter: Filter,
    ) -> Result<Whole<'a>> {
        Whole::new(files, options, filter, Some(session.clone()), session.clusters().clone()).await
    }

    async fn new(
        files: &'a Discovery,
        options: &'a ReadOptions,
        filter: Filter,
        session: Option<Session>,
        clusters: Clusters,
    ) -> Result<Whole<'a>> {
        let states = clusters.states(None).await?;
        let names = clusters.names(&states).await?;
        let (mut stale_stores, mut cut_short) = (Vec::new(), Vec::new());
        if let Some(session) = &session {
            stale_stores = session.stale_stores().await?;
            cut_short = session.stored_sources().await?;
            cut_short.retain(|(source, _)| source.fault.is_some());
        }
        Ok(Whole { files, options, filter, session, clusters, names, states, stale_stores, cut_short, read: None })
    }

    /// The same inputs at an earlier time, with the state that was collected then.
    pub(super) async fn earlier(&self, (since, until): (i64, i64)) -> Result<Whole<'a>> {
        let mut states = self.clusters.states(Some(until)).await?;
        // Where nothing was collected since, that is today's state, whose faults it would all excuse.
        states.by_name.retain(|name, then| {
            then.collected >= Some(since)
                && self.states.by_name.get(name).is_some_and(|now| now.collected > then.collected)
        });
        Ok(Whole {
            files: self.files,
            options: self.options,
            filter: Filter { since: Some(since), until: Some(until), ..self.filter.clone() },
            session: self.session.clone(),
            clusters: self.clusters.clone(),
            names: self.names.clone(),
            states,
            stale_stores: self.stale_stores.clone(),
            cut_short: Vec::new(),
            read: None,
        })
    }

    /// A good day's logs may have another name than the cluster that they are compared with, or none.
    pub(super) fn in_any_cluster(self) -> Whole<'a> {
        Whole { filter: self.filter.in_any_cluster(), ..self }
    }

    /// The clusters that the filter asks for. Where there is none, a report is still made, and says so.
    pub(super) fn selected(&self) -> Vec<Name> {
        let names: Vec<Name> =
            self.names.iter().filter(|name| self.filter.selects_cluster(name.as_deref())).cloned().collect();
        if names.is_empty() { vec![None] } else { names }
    }

    /// The cluster of a baseline that `name` is compared with. `is_only` says that the report is on no other.
    pub(super) fn counterpart(&self, name: &Name, is_only: bool) -> Name {
        match self.names.first() {
            Some(only) if self.names.len() == 1 && (is_only || only.is_none()) => only.clone(),
            _ => name.clone(),
        }
    }

    pub(super) fn part(&self, name: &Name) -> Result<Part<'a>> {
        let of_cluster = self.names.iter().any(|other| other != name).then(|| name.clone());
        let session =
            self.session.as_ref().map(|it| it.refiltered(self.filter.at_any_level(), of_cluster)).transpose()?;
        // Files that hold nothing are of no cluster, and every part tells why they were left out.
        let has_files = *name == self.clusters.loose || self.files.is_empty();
        let parsed = session.as_ref().filter(|_| *name == self.clusters.loose).map(|it| it.loose_sources().to_vec());
        let state = self.states.by_name.get(name).filter(|_| self.filter.selects_cluster(name.as_deref()));
        // A log that came under a name later still has records without one.
        let cut_short = self.cut_short.iter().filter(|(_, own)| own == name || !self.names.contains(own));
        Ok(Part {
            files: if has_files { Cow::Borrowed(self.files) } else { Cow::Owned(Discovery::default()) },
            options: self.options,
            filter: self.filter.clone(),
            session,
            state: state.cloned().unwrap_or_default(),
            stale_stores: self.stale_stores.clone(),
            parsed: parsed.unwrap_or_default(),
            remembered: self.damage().into_iter().chain(cut_short.map(|(source, _)| source.clone())).collect(),
        })
    }

    pub(super) fn note_reading(&mut self, part: &Part<'_>, survey: &Survey<'_>) {
        if matches!(part.files, Cow::Borrowed(_)) {
            self.read = Some(survey.sources.clone());
        }
    }

    /// What became of each loose file, and the stores' files of state that are damaged.
    pub(super) fn into_sources(self) -> Vec<SourceSummary> {
        let damage = self.damage();
        let mut sources = self.read.unwrap_or_else(|| self.files.summaries(&[]));
        sources.extend(damage);
        sources
    }

    fn damage(&self) -> Vec<SourceSummary> {
        let rows = self.states.damage.iter().map(|it| SourceSummary {
            source: it.file.clone(),
            fault: Some(it.problem.clone()),
            ..SourceSummary::default()
        });
        rows.collect()
    }
}

impl Part<'_> {
    pub(super) fn inventory(&self, cluster: &Name, survey: &Survey<'_>) -> Inventory {
        let objects = survey.observations.inventory(&self.options.catalogue);
        Inventory { cluster: cluster.clone(), state: self.state.clone(), objects }
    }

    /// With `census`, every template is counted.
    pub(super) async fn survey(&self, census: bool) -> Result<Survey<'_>> {
        let mut material = Material::new(&self.files, self.options);
        material.selection = self.filter.expr().map(|_| Arc::new(self.filter.clone()) as Arc<dyn Selection>);
        material.stores = self.session.as_ref().map(|session| session as &dyn Stores);
        (material.state, material.stale_stores) = (self.state.clone(), self.stale_stores.clone());
        let mut survey = material.survey(census).await?;
        survey.sources.extend_from_slice(&self.parsed);
        survey.remembered.clone_from(&self.remembered);
        Ok(survey)
    }
}
