//! No step of a search may rule out a record that the plain scan finds.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use bytes::Bytes;
use logweir_core::{BatchBuilder, Origin, RAW_INPUTS, rebuild_raw, schema};
use logweir_parsers::{Field, Record};
use logweir_patterns::Catalogue;
use parquet::file::metadata::ParquetMetaDataReader;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Fragment, Haystack, Needle, pages, raw_near};
use crate::ParquetEncoder;
use crate::encode::{Effort, footer};
use crate::index::words::WordFilter;

/// 2026-03-14 09:26:53.589793 in UTC.
const TIME: i64 = 1_773_480_413_589_793_000;

/// What pieces and the text between them are made of.
const ATOMS: [&str; 28] = [
    "a",
    "n",
    "t",
    "Kk",
    "web",
    "s",
    "é",
    "\u{212a}",
    "\u{130}",
    "\u{17f}",
    "7",
    "10",
    "5b7a",
    "4F63",
    "-",
    "-",
    ".",
    ".",
    "_",
    " ",
    "=",
    "\"",
    "\\",
    "\n",
    "\t",
    "09:26:53.589793",
    "1773480413.5897",
    "Z",
];

/// A message, a key, a value and a caller, each after some text of its own and perhaps escaped.
type Line = [(String, String, bool); 4];

fn text(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&ATOMS[..]), 0..most).prop_map(|atoms| atoms.concat())
}

fn batch(lines: &[Line]) -> RecordBatch {
    let mut builder = BatchBuilder::new(schema::of_file(false), &Arc::new(Catalogue::empty()));
    for line in lines {
        let written = |(before, piece, is_escaped): &(String, String, bool)| match is_escaped {
            true => format!("{before}{}", serde_json::to_string(piece).unwrap().trim_matches('"')),
            false => format!("{before}{piece}"),
        };
        let raw: String = line.iter().map(written).collect();
        let fields = [Field { key: &line[1].1, value: &line[2].1 }];
        let mut record = Record::text(TIME, &line[0].1);
        (record.raw, record.fields, record.caller) = (&raw, &fields, Some(line[3].1.as_str()));
        builder.push(&Origin::default(), &record);
    }
    builder.finish()
}

struct Stored(Bytes);

impl Stored {
    fn new(batch: &RecordBatch, effort: Effort) -> Stored {
        let mut encoder = ParquetEncoder::with_effort(effort);
        assert!(encoder.write(batch).unwrap().is_empty());
        Stored(encoder.finish().unwrap().remove(0).bytes)
    }

    fn filter_may_hold(&self, needle: &Needle) -> bool {
        let words = footer::of(&self.0).1.unwrap().words.unwrap();
        WordFilter::test_all(&self.0[words.start as usize..words.end as usize], |it| it.may_hold(needle)).unwrap()[0]
    }

    fn pages_may_hold(&self, needle: &Needle) -> bool {
        let Some(fragment) = Fragment::of(&needle.text, needle.ignores_case) else { return true };
        let chunks = pages::chunks(ParquetMetaDataReader::new().parse_and_finish(&self.0).unwrap().row_group(0));
        let ranges = chunks.iter().map(|chunk| chunk.byte_range());
        let contents = ranges.map(|(start, length)| self.0.slice(start as usize..(start + length) as usize)).collect();
        pages::search(&chunks, contents, &[fragment]).unwrap()[0]
    }
}

/// The characters of `text` from one place to another, with all that is true of their surroundings.
fn cut(text: &str, places: [prop::sample::Index; 2], ignores_case: bool) -> Needle {
    let text = if ignores_case { text.to_lowercase() } else { text.to_owned() };
    let start = text.floor_char_boundary(places[0].index(text.len() + 1));
    let end = text.ceil_char_boundary(start + places[1].index((text.len() - start).min(24) + 1));
    Needle {
        text: text[start..end].to_owned(),
        starts_word: !text[..start].ends_with(char::is_alphanumeric),
        ends_word: !text[end..].starts_with(char::is_alphanumeric),
        ignores_case,
        haystack: Haystack::Raw,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_a_record_holds_is_never_ruled_out(
        lines in prop::collection::vec(prop::array::uniform4((text(3), text(7), any::<bool>())), 1..3),
        cuts in prop::collection::vec((any::<[prop::sample::Index; 2]>(), prop::bool::weighted(0.2)), 25),
    ) {
        let batch = batch(&lines);
        let inputs = RAW_INPUTS.map(|name| batch[name].clone());
        let (raws, last) = (rebuild_raw(&inputs).unwrap(), lines.len() - 1);
        let (quick, thorough) = (Stored::new(&batch, Effort::Quick), Stored::new(&batch, Effort::Thorough));
        for (places, ignores_case) in cuts {
            let needle = cut(raws.value(last), places, ignores_case);
            prop_assert_eq!(raw_near(&inputs, &needle.text, ignores_case).unwrap().value(last).to_owned(), raws.value(last), "{:?}", needle);
            for needle in [needle, cut(batch["message"].as_string::<i32>().value(last), places, ignores_case)] {
                prop_assert!(thorough.filter_may_hold(&needle), "{needle:?}");
                prop_assert!(quick.pages_may_hold(&needle) && thorough.pages_may_hold(&needle), "{needle:?}");
            }
        }
    }
}

#[test]
fn each_step_rules_out_what_the_usual_formats_do_not_hold() {
    let piece = |before: &str, piece: &str| (before.to_owned(), piece.to_owned(), true);
    let line = |uid| {
        [
            piece("I0314 09:26:53.589793 1 \"", "Pod is gone"),
            piece("\" ", "uid"),
            piece("=\"", uid),
            piece("\" ", "kubelet.go:12"),
        ]
    };
    let batch = batch(&[line("436aa7ba-68c9-48c8-b7eb-58a1a1fd3cc9"), line("10.244.3.17")]);
    let (inputs, stored) = (RAW_INPUTS.map(|name| batch[name].clone()), Stored::new(&batch, Effort::Thorough));
    for (text, passes_filter, is_near) in [
        ("9d1c44e0-5b7a-4f63-a2c8-0e6f3b7d9a15", false, [false, false]),
        ("436aa7ba-68c9-48c8-b7eb-58a1a1fd3cc9", true, [true, false]),
        ("10.244.3.17", true, [false, true]),
        ("10.244.3.18", false, [false, false]),
        ("zebrafish", false, [false, false]),
        ("1234567", true, [false, false]),
        ("589793", true, [true, true]),
    ] {
        let needle = Needle {
            text: text.into(),
            starts_word: true,
            ends_word: true,
            ignores_case: false,
            haystack: Haystack::Raw,
        };
        let near: Vec<_> = raw_near(&inputs, text, false).unwrap().iter().map(|raw| raw != Some("")).collect();
        assert_eq!((stored.filter_may_hold(&needle), near), (passes_filter, is_near.to_vec()), "{text}");
        assert_eq!(stored.pages_may_hold(&needle), is_near.contains(&true), "{text}");
    }
}
