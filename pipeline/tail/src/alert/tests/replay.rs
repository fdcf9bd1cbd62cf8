//! The samples, replayed as their records were written, end in the problems of their reports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use arrow::array::{AsArray, BooleanArray};
use arrow::compute::filter_record_batch;
use arrow::datatypes::TimestampNanosecondType;
use logweir_core::{ReadOptions, run, schema};
use logweir_pipeline::report::Material;
use logweir_sources::{Limits, discover};

use super::*;

const STEP: i64 = 30 * SECOND;

/// The problems of the report, and those that the alerts end in, each as its id and subject.
fn problems(input: PathBuf, options: &ReadOptions) -> [BTreeSet<String>; 2] {
    let files = discover(&[input], &Limits::default());
    let survey =
        async { Material::new(&files, options).survey(false).await?.report(None, Settings::default(), false).await };
    let report = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(survey).unwrap();

    let columns = schema::with_dictionaries(&schema::logs());
    let batches = run(&files.logs, &files.informed(options), columns, Vec::new).unwrap().sinks.concat();
    let steps_of = |batch: &RecordBatch| -> Vec<i64> {
        batch["ts"].as_primitive::<TimestampNanosecondType>().values().iter().map(|ts| ts / STEP).collect()
    };
    let (mut rig, steps) =
        (Rig::with(options.catalogue.clone()), batches.iter().flat_map(steps_of).collect::<BTreeSet<_>>());
    // A bundle has its state of the last moment only, so before that there would be none to judge by.
    let is_stepwise = files.state().is_empty();
    for step in steps {
        for batch in &batches {
            let is_due: BooleanArray = steps_of(batch).into_iter().map(|own| Some(own == step)).collect();
            rig.absorb(&filter_record_batch(batch, &is_due).unwrap(), Arrival::Live);
        }
        if is_stepwise {
            rig.now += STEP / SECOND;
            rig.look(false);
        }
    }
    rig.watch.set_state(logweir_objects::State::clone(files.state()));
    rig.look(true);

    let last_words: BTreeMap<_, _> = rig.told.iter().map(|alert| (&alert.alert_id, alert)).collect();
    assert!(last_words.values().all(|alert| alert.status == AlertStatus::Resolved));
    let alerted =
        last_words.values().filter(|it| it.symptom_of.is_none()).map(|it| format!("{} {:?}", it.id, it.subject));
    let without_number =
        |id: &str| id.rsplit_once('-').filter(|it| it.1.parse::<u8>().is_ok()).map_or(id, |it| it.0).to_owned();
    let reported = report.findings.iter().filter(|it| it.symptom_of.is_none());
    [reported.map(|it| format!("{} {:?}", without_number(&it.id), it.subject)).collect(), alerted.collect()]
}

#[test]
fn each_incident_ends_in_the_problems_of_its_report() {
    let (samples, options) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples"), ReadOptions::new(Arc::new(Catalogue::builtin())));
    let list = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let of_logs = list(samples.clone()).filter(|path| path.is_dir() && !path.ends_with("incidents"));
    let is_whole_bundle = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().split('.').count() == 3;
    let inputs: Vec<_> = of_logs.chain(list(samples.join("incidents")).filter(is_whole_bundle)).collect();
    let (mut found, mut mistakes) = (0, String::new());
    for input in &inputs {
        let [reported, alerted] = problems(input.clone(), &options);
        found += reported.len();
        if reported != alerted {
            mistakes += &format!("{}:\n  reported {reported:?}\n  alerted  {alerted:?}\n", input.display());
        }
    }
    assert!(mistakes.is_empty() && found >= 20, "{found} problems\n{mistakes}");
}
