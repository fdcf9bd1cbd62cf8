//! Masks the secrets in what is about to leave for a browser or an assistant.

use std::collections::BTreeMap;

use logweir_patterns::{KnownSecrets, redact};

use super::inputs::Investigation;
use crate::questions::Record;

/// Of a longer text, only the start is shown. Twice as much is masked, so that no cut hides a secret from the rules.
const SHOWN_BYTES: usize = 32 << 10;

impl Investigation {
    /// For a text that is no record.
    pub fn masked(&self, text: &str) -> String {
        if self.shared.options.keep_secrets { text.to_owned() } else { redact(text).into_owned() }
    }

    /// `records` are oldest first. Those of one log are masked together, since a key may fill several.
    pub(super) fn mask(&self, records: &mut [Record]) {
        records.iter_mut().for_each(|record| shorten(record, 2 * SHOWN_BYTES));
        if !self.shared.options.keep_secrets {
            let mut logs: BTreeMap<String, Vec<&mut Record>> = BTreeMap::new();
            records.iter_mut().for_each(|record| logs.entry(record.source.clone()).or_default().push(record));
            logs.into_values().for_each(mask_together);
        }
        records.iter_mut().for_each(|record| shorten(record, SHOWN_BYTES));
    }
}

fn mask_together(records: Vec<&mut Record>) {
    let (raws, messages): (Vec<&str>, Vec<&str>) =
        records.iter().map(|it| (it.raw.as_str(), it.message.as_str())).unzip();
    let secrets = KnownSecrets::of(&[&raws.join("\n"), &messages.join("\n")]);
    let (raws, messages) = (secrets.redact_neighbours(&raws), secrets.redact_neighbours(&messages));
    for (record, (raw, message)) in records.into_iter().zip(raws.into_iter().zip(messages)) {
        for (key, value) in &mut record.fields {
            (*value, *key) = (secrets.redact_field(key, value), secrets.redact(key).into_owned());
        }
        (record.raw, record.message, record.source) = (raw, message, redact(&record.source).into_owned());
    }
}

fn shorten(record: &mut Record, bytes: usize) {
    let values = record.fields.iter_mut().map(|(_, value)| value);
    for text in [&mut record.raw, &mut record.message].into_iter().chain(values).filter(|text| text.len() > bytes) {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
}
