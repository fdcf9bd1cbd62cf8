//! What an investigation is on, and what it remembers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use logweir_pipeline::ReadOptions;
use logweir_pipeline::store::Snapshot;
use tokio::sync::Mutex;

use super::overview::Overview;
use crate::questions::Selection;
use crate::report::{self, Options};
use crate::{Filter, Inputs, Session};

/// On a store that grows, an overview serves for this long, and for ten times as long as it took to make.
const FRESH: Duration = Duration::from_secs(5);

/// Some inputs that are asked one question after another. Clones share everything.
#[derive(Clone)]
pub struct Investigation {
    /// Without a filter, so that a record's neighbours are found whoever wrote them.
    pub(super) session: Session,
    pub(super) shared: Arc<Shared>,
}

pub(super) struct Shared {
    pub(super) filter: Filter,
    reading: ReadOptions,
    pub(super) options: Options,
    arguments: Vec<String>,
    is_growing: bool,
    latest: Mutex<Option<Remembered>>,
}

struct Remembered {
    versions: Vec<u64>,
    fresh_until: Instant,
    overview: Arc<Overview>,
}

impl Investigation {
    /// `session` is on `inputs`. `arguments` are for [`Report::arguments`](report::Report::arguments).
    pub fn new(session: &Session, inputs: &Inputs, mut options: Options, arguments: Vec<String>) -> Result<Self> {
        let mut reading = inputs.options.clone();
        (reading.progress, options.all) = (None, true);
        let (filter, is_growing) = (inputs.filter.clone(), !inputs.stores.is_empty());
        let shared = Arc::new(Shared { filter, reading, options, arguments, is_growing, latest: Mutex::default() });
        let session = if *session.filter() == Filter::default() {
            session.clone()
        } else {
            session.refiltered(Filter::default(), None)?
        };
        Ok(Investigation { session, shared })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The inputs and flags that it was opened with.
    pub fn arguments(&self) -> &[String] {
        &self.shared.arguments
    }

    /// Whether a store is among the inputs, to which records may be added.
    pub fn may_grow(&self) -> bool {
        self.shared.is_growing
    }

    /// The earliest and the latest time of all records, if there are any.
    pub async fn span(&self) -> Result<Vec<i64>> {
        Ok(self.session.stored().span().await?.into_iter().flat_map(<[i64; 2]>::from).collect())
    }

    /// The records that meet both `filter` and that of the inputs.
    pub fn selection(&self, filter: Filter) -> Selection {
        let own = &self.shared.filter;
        let filter = filter.between(own.since, own.until);
        Selection { filter, subsets: own.at_any_time().expr().into_iter().collect(), ..Selection::default() }
    }

    /// The problems and the objects. They are worked out once, and again when a store has grown.
    pub async fn overview(&self) -> Result<Arc<Overview>> {
        // A task of its own, so that the work is not lost when whoever asked goes away.
        let this = self.clone();
        tokio::spawn(async move { this.remembered_or_new().await }).await?
    }

    async fn remembered_or_new(&self) -> Result<Arc<Overview>> {
        let Shared { filter, reading, options, arguments, latest, .. } = &*self.shared;
        let mut latest = latest.lock().await;
        let versions: Vec<u64> = self.session.stored().current().await?.iter().map(Snapshot::version).collect();
        let began = Instant::now();
        if let Some(known) = latest.as_ref().filter(|it| it.versions == versions || began < it.fresh_until) {
            return Ok(known.overview.clone());
        }
        let (mut report, inventories) = report::with_objects(&self.session, filter, reading, options).await?;
        report.arguments.clone_from(arguments);
        let overview = Arc::new(Overview::new(report, inventories));
        let fresh_until = Instant::now() + FRESH.max(began.elapsed() * 10);
        *latest = Some(Remembered { versions, fresh_until, overview: overview.clone() });
        Ok(overview)
    }
}
