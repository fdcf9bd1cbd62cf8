//! A run, from text to batches and through Parquet.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::{SortColumn, concat_batches, lexsort_to_indices, take_record_batch};
use arrow::datatypes::{Int64Type, SchemaRef};
use logweir_patterns::Catalogue;
use logweir_store::ParquetEncoder;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use logweir_core::{
    BatchSink, Content, Log, Origin, Part, PartStats, RAW_INPUTS, ReadOptions, rebuild_raw, run, schema,
};

static CATALOGUE: LazyLock<Arc<Catalogue>> = LazyLock::new(|| Arc::new(Catalogue::builtin()));

/// The lines of all the parsers' cases, which have every format and many records of several lines.
static LINES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../parsers/tests/cases");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    paths.sort();
    let text: Vec<u8> = paths.iter().flat_map(|path| std::fs::read(path).unwrap()).collect();
    text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
});

fn part(name: &str, open: impl Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync + 'static) -> Part {
    let origin = Origin { name: name.into(), modified: 1_800_000_000_000_000_000, ..Origin::default() };
    Part { origin, first_line: 1, resumes_after: None, content: Content::Text(Arc::new(open)) }
}

fn text_part(name: &str, text: impl Into<Vec<u8>>) -> Part {
    let text = text.into();
    part(name, move || Ok(Box::new(Cursor::new(text.clone()))))
}

fn options(threads: usize, chunk_bytes: usize) -> ReadOptions {
    let mut options = ReadOptions::new(CATALOGUE.clone());
    (options.threads, options.chunk_bytes) = (threads, chunk_bytes);
    options
}

fn in_order(schema: &SchemaRef, batches: &[RecordBatch]) -> RecordBatch {
    let batch = concat_batches(schema, batches).unwrap();
    let keys = ["source", "seq"].map(|name| SortColumn { values: batch[name].clone(), options: None });
    take_record_batch(&batch, &lexsort_to_indices(&keys, None).unwrap()).unwrap()
}

fn read(logs: &[Log], options: &ReadOptions, schema: SchemaRef) -> (RecordBatch, Vec<Vec<PartStats>>) {
    let run = run(logs, options, schema.clone(), Vec::new).unwrap();
    (in_order(&schema, &run.sinks.concat()), run.parts)
}

fn texts(column: &ArrayRef) -> Vec<&str> {
    column.as_string::<i32>().iter().flatten().collect()
}

/// Runs of real lines, so that records of several lines occur whole and torn, with a few bytes changed.
fn log_text() -> impl Strategy<Value = Vec<u8>> {
    let runs = prop::collection::vec((0..LINES.len(), 1..25usize), 0..5);
    let changes = prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..6);
    (runs, changes).prop_map(|(runs, changes)| {
        let lines = runs.into_iter().flat_map(|(first, count)| LINES.iter().skip(first).take(count));
        let mut text: Vec<u8> = lines.flatten().copied().collect();
        for (place, byte) in changes.into_iter().take(text.len()) {
            *place.get_mut(&mut text) = byte;
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn rows_are_the_same_for_any_threads_and_chunks(
        texts in [log_text(), log_text(), log_text()],
        threads in 1..5usize,
        chunk_bytes in 1..400usize,
    ) {
        let [old, new, other] = texts;
        let logs = [
            Log { parts: vec![text_part("a.log.1", old), text_part("a.log", new)] },
            Log { parts: vec![text_part("b.log", other)] },
        ];
        let whole = read(&logs, &options(1, 1 << 20), schema::logs());
        prop_assert_eq!(read(&logs, &options(threads, chunk_bytes), schema::logs()), whole);
    }

    #[test]
    fn raw_comes_back_from_parquet_byte_for_byte(text in log_text(), chunk_bytes in 1..4000usize) {
        check_raw_comes_back(text, chunk_bytes);
    }
}

fn check_raw_comes_back(text: Vec<u8>, chunk_bytes: usize) {
    let logs = [Log { parts: vec![text_part("a.log", text)] }];
    let mut encoder = ParquetEncoder::new();
    let mut files = encoder.write(&read(&logs, &options(2, chunk_bytes), schema::stored()).0).unwrap();
    files.extend(encoder.finish().unwrap());
    let readers = files.into_iter().map(|file| ParquetRecordBatchReader::try_new(file.bytes, 1000).unwrap());
    let stored = in_order(&schema::of_file(false), &readers.flatten().map(Result::unwrap).collect::<Vec<_>>());

    let expected = read(&logs, &options(1, 1 << 20), schema::logs()).0;
    let rebuilt = rebuild_raw(&RAW_INPUTS.map(|name| stored[name].clone())).unwrap();
    assert_eq!(&rebuilt, expected["raw"].as_string::<i32>());
    let shared: Vec<_> = (0..schema::logs().index_of("raw").unwrap()).collect();
    assert_eq!(stored.project(&shared).unwrap(), expected.project(&shared).unwrap());
}

#[test]
fn raw_comes_back_in_every_format() {
    check_raw_comes_back(LINES.concat(), 1 << 20);
}

#[test]
fn records_of_one_shape_share_a_frame() {
    let text = r#"2024-05-20T10:00:01.622270318Z stderr F E0520 18:00:01.622197       1 a.go:4] "One" err="a \"b\"" n=1
2024-05-20T11:30:02.000000001Z stderr F E0520 19:30:01.999999       1 bb.go:55] "Another" why="c\nd" count=22
{"ts":1701757801004.3813,"caller":"a.go:4","msg":"One","v":0}
{"ts":1701757899999.0001,"caller":"bb.go:55","msg":"Another","depth":12}
"#;
    let (rows, _) = read(&[Log { parts: vec![text_part("a", text)] }], &options(1, 1 << 20), schema::stored());
    let frames: Vec<_> = rows["frame"].as_binary::<i32>().iter().collect();
    assert_eq!(frames[0], frames[1]);
    assert_eq!(frames[2], frames[3]);
}

#[test]
fn a_frame_that_does_not_fit_is_an_error() {
    let (rows, _) = read(&[Log { parts: vec![text_part("a", "text")] }], &options(1, 99), schema::stored());
    for frame in [&b"\xf8"[..], b"\xf9", b"\xfc\x0a\0\0", b"\xfe\xff\xff", b"\xfb\xfb\xfb\xf5", b"\xff", b"\xc3"] {
        let mut columns = RAW_INPUTS.map(|name| rows[name].clone());
        columns[0] = Arc::new(arrow::array::BinaryArray::from_vec(vec![frame]));
        assert!(rebuild_raw(&columns).unwrap_err().to_string().contains("damaged"), "{frame:?}");
    }
}

#[test]
fn a_record_goes_on_in_the_next_rotation() {
    let old = "2024-05-20T10:00:01Z stdout F first\n2024-05-20T10:00:02Z stdout P half and \n";
    let new = "2024-05-20T10:00:03Z stdout F half\n2024-05-20T10:00:04Z stdout F last\n";
    let logs = [Log { parts: vec![text_part("0.log.1", old), text_part("0.log.2", new)] }];
    let (rows, stats) = read(&logs, &options(2, 10), schema::logs());
    assert_eq!(texts(&rows["message"]), ["first", "half and half", "last"]);
    assert_eq!(texts(&rows["source"]), ["0.log.1", "0.log.1", "0.log.2"]);
    assert_eq!(rows["line"].as_primitive::<Int64Type>().values(), &[1, 2, 2]);
    assert_eq!(stats[0].iter().map(|part| (part.records, part.newlines)).collect::<Vec<_>>(), [(2, 2), (1, 2)]);
}

#[test]
fn what_comes_before_a_fault_is_kept_and_the_other_logs_are_read() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("bad sector"))
        }
    }
    let parts = [
        part("a", || Ok(Box::new(Cursor::new("whole\nhal").chain(Broken)))),
        part("b", || Err(io::Error::other("no entry"))),
        text_part("c", format!("short\n{}\nunread\n", "x".repeat(101))),
        text_part("d", format!("{}\n{{\"a\":[[[1]]]}}\n", "y".repeat(100))),
    ];
    for chunk_bytes in [1, 7, 1 << 20] {
        let mut options = options(2, chunk_bytes);
        (options.max_record_bytes, options.max_json_depth) = (100, 3);
        let (rows, stats) = read(&parts.clone().map(|part| Log { parts: vec![part] }), &options, schema::logs());
        assert_eq!(texts(&rows["raw"]), ["whole", "hal", "short", &"y".repeat(100), r#"{"a":[[[1]]]}"#]);
        let faults: Vec<_> = stats.iter().map(|parts| parts[0].fault.clone().unwrap()).collect();
        assert_eq!(faults[..2], ["bad sector", "no entry"]);
        assert!(faults[2].starts_with("line 2 is longer than 100 bytes"), "{}", faults[2]);
        assert!(faults[3].contains("line 2") && faults[3].contains("--max-json-depth"), "{}", faults[3]);
    }
}

#[test]
fn a_failing_sink_ends_the_run_with_its_error() {
    struct Full;
    impl BatchSink for Full {
        fn write(&mut self, _: RecordBatch) -> anyhow::Result<()> {
            anyhow::bail!("disk is full")
        }
    }
    let logs = [Log { parts: vec![text_part("a", "line\n".repeat(50_000))] }];
    let error = run(&logs, &options(3, 1000), schema::stored(), || Full).err().unwrap();
    assert_eq!(error.to_string(), "disk is full");
}

#[test]
fn each_file_holds_one_day_however_the_days_are_mixed() {
    let line = |n: usize| format!("{{\"ts\":\"2024-05-{:02}T10:00:00Z\",\"msg\":\"record\"}}\n", 1 + n % 9);
    let logs = [Log { parts: vec![text_part("a", (0..900).map(line).collect::<String>())] }];
    let (rows, _) = read(&logs, &options(1, 1 << 20), schema::stored());
    let mut encoder = ParquetEncoder::new();
    let mut files: Vec<_> = (0..9).flat_map(|n| encoder.write(&rows.slice(n * 100, 100)).unwrap()).collect();
    files.extend(encoder.finish().unwrap());
    files.sort_by_key(|file| file.day);
    let found: Vec<_> = files.iter().map(|file| (file.day.day(), file.rows, file.first_ts == file.last_ts)).collect();
    assert_eq!(found, (1..=9).map(|day| (day, 100, true)).collect::<Vec<_>>());
}
