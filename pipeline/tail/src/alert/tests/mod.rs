//! The diagnosis and the tracker, fed with real rows and a clock of the tests' own.

mod lifetime;
mod replay;
mod teams;
mod wording;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use logweir_core::Origin;
use logweir_core::columns::Columns;
use logweir_diagnosis::{Arrival, Clock, Rules, Settings, Watch};
use logweir_parsers::nanos::SECOND;
use logweir_parsers::{Level, Record};
use logweir_patterns::Catalogue;

use super::changes::Manner;
use super::tracker::Tracker;
use super::{Alert, AlertKind, AlertStatus};
use crate::salvage;

const START: i64 = 1_773_480_000;
const UNKNOWN: (Level, &str) = (Level::Error, "the widget is stuck");
const KNOWN: (Level, &str) = (Level::Error, "the flux is gone");
const DECISIVE: (Level, &str) = (Level::Error, "the fuse has blown");
const SYMPTOM: (Level, &str) = (Level::Error, "the lamp is dark");
const FATAL: (Level, &str) = (Level::Fatal, "cannot go on");
const ROUTINE: (Level, &str) = (Level::Info, "all is well");

const SIGNATURES: &str = r#"
[[signature]]
id = "flux-gone"
title = "The flux is gone"
check = "Look at the capacitor"
wordings = ["the flux is gone"]
references = ["https://example.com/flux"]

[[signature]]
id = "fuse-blown"
title = "The fuse has blown"
wordings = ["the fuse has blown"]
decisive = true

[[signature]]
id = "lamp-dark"
title = "The lamp is dark"
wordings = ["the lamp is dark"]
symptom_of = ["flux-gone", "fuse-blown"]
"#;

struct Rig {
    catalogue: Arc<Catalogue>,
    rules: Arc<Rules>,
    manner: Manner,
    watch: Watch,
    tracker: Tracker,
    /// Seconds since `START`, by the wall and the running clock alike.
    now: i64,
    /// Who writes the records that are sent next.
    origin: Origin,
    told: Vec<Alert>,
    relabelled: Vec<Alert>,
}

impl Rig {
    fn new() -> Rig {
        let mut catalogue = Catalogue::empty();
        catalogue.add_toml("test.toml", SIGNATURES).unwrap();
        let mut rig = Rig::with(Arc::new(catalogue));
        rig.pod("shop", "cart-0");
        rig
    }

    fn with(catalogue: Arc<Catalogue>) -> Rig {
        Rig {
            catalogue,
            rules: Arc::default(),
            manner: Manner { resolve_after: Duration::from_secs(180), store: None },
            watch: Watch::new(Clock { wall: START * SECOND, running: 0 }),
            tracker: Tracker::default(),
            now: 0,
            origin: Origin::default(),
            told: Vec::new(),
            relabelled: Vec::new(),
        }
    }

    fn rules(&mut self, text: &str) -> &mut Self {
        self.rules = Arc::new(Rules::from_toml("logweir.toml", text).unwrap());
        self
    }

    fn pod(&mut self, namespace: &str, pod: &str) -> &mut Self {
        let [namespace, pod, container, host] = [namespace, pod, "app", "node-a"].map(|name| Some(name.to_owned()));
        let id = format!("{namespace:?} {pod:?}");
        self.origin = Origin { name: "kube".to_owned(), id, namespace, pod, container, host, ..Origin::default() };
        self
    }

    fn clock(&self) -> Clock {
        Clock { wall: (START + self.now) * SECOND, running: self.now * SECOND }
    }

    fn absorb(&mut self, batch: &RecordBatch, arrival: Arrival) {
        let scope = arrival.scope(self.clock().wall, true);
        let partial = logweir_diagnosis::Partial::of(&Columns::of(batch).unwrap(), scope);
        self.watch.absorb(partial, arrival, self.clock(), &self.catalogue);
    }

    /// Adds a record at each of these seconds after `START`.
    fn add(
        &mut self,
        (level, text): (Level, &str),
        seconds: impl IntoIterator<Item = i64>,
        arrival: Arrival,
    ) -> &mut Self {
        let mut builder = salvage::builder(&self.catalogue);
        for second in seconds {
            let mut record = Record::text((START + second) * SECOND, text);
            (record.level, record.ts_inferred) = (Some(level), false);
            builder.push(&self.origin, &record);
        }
        self.absorb(&builder.finish(), arrival);
        self
    }

    fn send(&mut self, line: (Level, &str), seconds: impl IntoIterator<Item = i64>) -> &mut Self {
        self.add(line, seconds, Arrival::Live).look(false)
    }

    fn look(&mut self, is_final: bool) -> &mut Self {
        let mut settings = Settings::default();
        (settings.rules, settings.today) =
            (self.rules.clone(), jiff::Timestamp::from_second(START + self.now).unwrap());
        let look = self.watch.look(&self.catalogue, settings, self.clock(), true, is_final);
        let now = Duration::from_secs(self.now.unsigned_abs());
        let changes = self.tracker.update(None, &look, now, is_final, &self.manner);
        self.told.extend(changes.told);
        self.relabelled.extend(changes.relabelled);
        self
    }

    /// For this many seconds, each line comes at its interval beside routine ones, as it is written.
    fn live(&mut self, lines: &[((Level, &str), i64)], seconds: i64) -> &mut Self {
        for _ in 0..seconds / 10 {
            let step: Range<i64> = self.now..self.now + 10;
            self.now += 10;
            for &(line, every) in lines.iter().chain(&[(ROUTINE, 1)]) {
                self.add(line, step.clone().filter(|second| second % every == 0), Arrival::Live);
            }
            self.look(false);
        }
        self
    }

    /// For this many seconds nothing comes.
    fn wait(&mut self, seconds: i64) -> &mut Self {
        for _ in 0..seconds / 10 {
            self.now += 10;
            self.look(false);
        }
        self
    }

    fn restart(&mut self) -> &mut Self {
        self.tracker = serde_json::from_str(&serde_json::to_string(&self.tracker).unwrap()).unwrap();
        self.tracker.resume();
        self.watch = Watch::new(self.clock());
        self
    }

    /// What a webhook has got.
    fn news(&self) -> Vec<(AlertStatus, AlertKind)> {
        self.told.iter().map(|alert| (alert.status, alert.kind)).collect()
    }

    /// The same as `+ID` for a start and `-ID` for an end.
    fn ids(&self) -> Vec<String> {
        let sign = |alert: &Alert| if alert.status == AlertStatus::Firing { '+' } else { '-' };
        self.told.iter().map(|alert| format!("{}{}", sign(alert), alert.id)).collect()
    }
}
