//! The parquet crate must read back, from our own pages, exactly what went in.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::concat_batches;
use arrow::datatypes::{Schema, SchemaRef};
use logweir_core::{BatchBuilder, Origin, schema};
use logweir_parsers::{Field, Level, Record};
use logweir_patterns::Catalogue;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{DAY, Effort, EncodedFile, IDLE_ROWS, LARGE_ROW_GROUP, footer};
use crate::ParquetEncoder;

/// Consecutive rows whose texts are drawn from this many distinct ones; none means nulls and empty lists.
#[derive(Clone, Debug)]
struct Shape {
    rows: usize,
    variety: usize,
}

fn batches(schema: SchemaRef, shapes: &[Shape]) -> Vec<RecordBatch> {
    let mut builder = BatchBuilder::new(schema, &Arc::new(Catalogue::empty()));
    let mut random = fastrand::Rng::with_seed(1);
    let batch = |&Shape { rows, variety }: &Shape| {
        for row in 0..rows {
            let pick = random.usize(0..=variety);
            let text = format!("é{pick}");
            let optional = Some(text.as_str()).filter(|_| pick > 0);
            let fields = [Field { key: &text, value: "" }, Field { key: "b", value: &text }];
            let mut record = Record::text(row as i64, &text);
            (record.host, record.caller, record.fields) = (optional, optional, &fields[..pick % 3]);
            (record.level, record.pid) = (Level::ALL.get(pick % 7).copied(), optional.map(|_| pick as i64));
            builder.push(&Origin::default(), &record);
        }
        builder.finish()
    };
    shapes.iter().map(batch).collect()
}

fn check(shapes: &[Shape]) {
    let plain = batches(schema::of_file(false), shapes);
    let expected = concat_batches(&schema::of_file(false), &plain).unwrap();
    let packed = batches(schema::with_dictionaries(&schema::stored()), shapes);
    for (batches, effort) in [(plain.clone(), Effort::Quick), (packed, Effort::Quick), (plain, Effort::Thorough)] {
        let mut encoder = ParquetEncoder::with_effort(effort);
        for batch in batches {
            let cut = batch.num_rows() / 50;
            for slice in [batch.slice(0, cut), batch.slice(cut, batch.num_rows() - cut)] {
                assert!(encoder.write(&slice).unwrap().is_empty());
            }
        }
        let reader = ParquetRecordBatchReaderBuilder::try_new(encoder.finish().unwrap().remove(0).bytes).unwrap();
        let hosts = expected["host"].as_any().downcast_ref::<arrow::array::StringArray>().unwrap();
        if let [group] = reader.metadata().row_groups()
            && let Some(bounds) = group.column(schema::stored().index_of("host").unwrap()).statistics()
        {
            assert_eq!(bounds.min_bytes_opt(), arrow::compute::min_string(hosts).map(str::as_bytes));
            assert_eq!(bounds.max_bytes_opt(), arrow::compute::max_string(hosts).map(str::as_bytes));
            assert_eq!(bounds.null_count_opt(), Some(expected["host"].null_count() as u64));
        }
        let read: Vec<_> = reader.build().unwrap().map(Result::unwrap).collect();
        assert_eq!(concat_batches(&schema::of_file(false), &read).unwrap(), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_mix_of_runs_nulls_and_varied_text_comes_back(
        shapes in prop::collection::vec((1..900usize, prop::sample::select(vec![0, 0, 1, 5, 300, 100_000])), 1..5),
    ) {
        check(&shapes.into_iter().map(|(rows, variety)| Shape { rows, variety }).collect::<Vec<_>>());
    }
}

#[test]
fn a_dictionary_too_large_for_two_byte_indices_comes_back() {
    check(&[Shape { rows: 67_000, variety: usize::MAX - 1 }]);
}

#[test]
fn a_day_that_is_over_gives_way_to_a_new_one_and_days_that_alternate_do_not() {
    let mut builder = BatchBuilder::new(schema::stored(), &Arc::new(Catalogue::empty()));
    let mut encoder = ParquetEncoder::new();
    let mut closed_by = |day: i64, rows: usize| {
        (0..rows).for_each(|_| builder.push(&Origin::default(), &Record::text(day * DAY, "")));
        encoder
            .write(&builder.finish())
            .unwrap()
            .iter()
            .map(|file| (file.first_ts / DAY, file.rows))
            .collect::<Vec<_>>()
    };
    for day in [0, 1, 2, 0, 1, 2] {
        assert_eq!(closed_by(day, 1), []);
    }
    assert_eq!(closed_by(1, IDLE_ROWS), []);
    assert_eq!(closed_by(3, 1), [(0, 2)]);
    let rest: Vec<_> = encoder.finish().unwrap().iter().map(|file| (file.first_ts / DAY, file.rows)).collect();
    assert_eq!(rest, [(1, IDLE_ROWS as u64 + 2), (3, 1), (2, 2)]);
}

#[test]
fn a_batch_of_many_days_and_large_dictionaries_gives_one_file_a_day() {
    let schema = schema::with_dictionaries(&schema::stored());
    let mut builder = BatchBuilder::new(schema, &Arc::new(Catalogue::empty()));
    let mut encoder = ParquetEncoder::new();
    for _ in 0..2 {
        for day in 0..50 {
            let (caller, mut record) = (day.to_string().repeat(10_000), Record::text(day * DAY, ""));
            record.caller = Some(&caller);
            builder.push(&Origin::default(), &record);
        }
        assert!(encoder.write(&builder.finish()).unwrap().is_empty());
    }
    assert_eq!(encoder.finish().unwrap().iter().map(|file| file.rows).collect::<Vec<_>>(), [2; 50]);
}

#[test]
fn a_file_of_large_row_groups_is_adopted_between_other_rows_and_a_small_one_is_not() {
    let all = batches(schema::of_file(false), &[Shape { rows: 10, variety: 5 }, Shape { rows: 16 << 10, variety: 5 }]);
    let mut encoder = ParquetEncoder::new();
    let [small, large] = [&all[0], &all[1]].map(|batch| {
        encoder.write(batch).unwrap();
        encoder.finish().unwrap().remove(0)
    });
    assert!(encoder.adopt(&small.bytes, (small.first_ts, small.last_ts)).unwrap().is_none());
    encoder.write(&all[0]).unwrap();
    assert!(encoder.adopt(&large.bytes, (large.first_ts, large.last_ts)).unwrap().is_some());
    encoder.write(&all[0]).unwrap();
    let merged = encoder.finish().unwrap().remove(0);
    assert_eq!((merged.rows, merged.first_ts, merged.last_ts), (large.rows + 20, 0, large.last_ts));
    let reader = ParquetRecordBatchReaderBuilder::try_new(merged.bytes).unwrap().build().unwrap();
    let read: Vec<_> = reader.map(Result::unwrap).collect();
    let joined = |batches: Vec<&RecordBatch>| concat_batches(&schema::of_file(false), batches).unwrap();
    assert_eq!(joined(read.iter().collect()), joined(vec![&all[0], &all[1], &all[0]]));
}

/// So many rows of each cluster in turn.
fn rows_of(schema: SchemaRef, runs: &[(Option<&str>, usize)]) -> RecordBatch {
    let mut builder = BatchBuilder::new(schema, &Arc::new(Catalogue::empty()));
    for &(cluster, rows) in runs {
        builder.set_cluster(cluster);
        (0..rows).for_each(|_| builder.push(&Origin::default(), &Record::text(0, "text")));
    }
    builder.finish()
}

fn encoded(batch: &RecordBatch) -> Vec<EncodedFile> {
    let mut encoder = ParquetEncoder::new();
    let full = encoder.write(batch).unwrap();
    [full, encoder.finish().unwrap()].concat()
}

/// The column `cluster`, if the file has it.
fn names_in(file: &EncodedFile) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for batch in ParquetRecordBatchReaderBuilder::try_new(file.bytes.clone()).unwrap().build().unwrap() {
        let column = batch.unwrap().column_by_name("cluster")?.clone();
        names.extend(column.as_string::<i32>().iter().map(|name| name.unwrap().to_owned()));
    }
    Some(names)
}

#[test]
fn only_rows_that_name_a_cluster_go_into_a_file_with_that_column() {
    let runs = [(None, 1), (Some("west"), 2), (Some("unused"), 0), (Some(""), 2), (Some("east"), 1)];
    for schema in [schema::stored(), schema::with_dictionaries(&schema::stored())] {
        let [unnamed, named]: [EncodedFile; 2] = encoded(&rows_of(schema, &runs)).try_into().unwrap();
        assert_eq!((unnamed.rows, names_in(&unnamed)), (3, None));
        assert!(footer::of(&unnamed.bytes).0.is_empty());
        assert_eq!(names_in(&named).unwrap(), ["west", "west", "east"]);
        assert_eq!(Vec::from_iter(footer::of(&named.bytes).0), ["east", "west"]);
    }
}

#[test]
fn a_file_is_the_same_whether_its_batch_lacks_the_cluster_or_has_further_columns() {
    let (stored, logs) = (schema::stored(), schema::logs());
    let with_raw = Schema::try_merge([Schema::clone(&stored), Schema::clone(&logs)]).unwrap();
    let files = [schema::of_file(false), stored, Arc::new(with_raw)]
        .map(|schema| encoded(&rows_of(schema, &[(None, 3)])).remove(0).bytes);
    assert!(files.iter().all(|file| *file == files[0]));
}

#[test]
fn a_cluster_holds_for_later_batches() {
    let mut builder = BatchBuilder::new(schema::with_dictionaries(&schema::stored()), &Arc::new(Catalogue::empty()));
    builder.set_cluster(Some("east"));
    for rows in [2, 1] {
        (0..rows).for_each(|_| builder.push(&Origin::default(), &Record::text(0, "text")));
        assert_eq!(names_in(&encoded(&builder.finish())[0]).unwrap(), vec!["east"; rows]);
    }
}

#[test]
fn an_adopted_file_brings_its_clusters_and_joins_only_its_own_kind() {
    let large = LARGE_ROW_GROUP as usize;
    let mut encoder = ParquetEncoder::new();
    encoder.write(&rows_of(schema::stored(), &[(Some("west"), 1)])).unwrap();
    for file in encoded(&rows_of(schema::stored(), &[(None, large), (Some("east"), large)])) {
        assert!(encoder.adopt(&file.bytes, (0, 0)).unwrap().is_some());
    }
    let [unnamed, named]: [EncodedFile; 2] = encoder.finish().unwrap().try_into().unwrap();
    assert_eq!((unnamed.rows, names_in(&unnamed)), (LARGE_ROW_GROUP, None));
    assert_eq!(names_in(&named).unwrap(), [vec!["west"], vec!["east"; large]].concat());
    assert_eq!(Vec::from_iter(footer::of(&named.bytes).0), ["east", "west"]);
}
