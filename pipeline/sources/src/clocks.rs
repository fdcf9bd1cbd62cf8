//! What the files of a bundle tell of each other's times: its year, each writer's zone, and when it was collected.

use foldhash::HashMap;
use logweir_core::clocks::{Clocks, Hint};
use logweir_parsers::nanos::DAY;
use logweir_parsers::{CompleteTime, Defaults};

use super::blob::{Blob, HEAD_BYTES};
use super::found::Text;
use crate::place::Place;

/// Files that were named one by one belong together if they lie in one folder.
fn bundle(place: &Place) -> &str {
    if place.named { place.folder() } else { place.input() }
}

/// `stated` are the times that files other than logs state.
pub(super) fn of(texts: &[(Place, Text)], stated: &[(&Place, i64)]) -> Clocks {
    fn writer((place, Text { origin, .. }): &(Place, Text)) -> [Option<&str>; 5] {
        let (pod, host) = (origin.pod.as_deref(), origin.host.as_deref());
        let name = origin.container.as_deref().unwrap_or(&origin.component);
        let whose = pod.or(host).unwrap_or(place.folder());
        [Some(bundle(place)), origin.namespace.as_deref(), Some(whose), Some(name), host]
    }
    let mut times: HashMap<&str, Vec<i64>> = HashMap::default();
    let mut offsets = HashMap::default();
    stated.iter().for_each(|(place, time)| times.entry(bundle(place)).or_default().push(*time));
    for text in texts {
        let Some(CompleteTime { nanos, offset }) = text.1.complete_time else { continue };
        times.entry(bundle(&text.0)).or_default().push(nanos);
        if offset.is_some() {
            // Files that disagree, as around a change of the clocks, tell nothing.
            let known = offsets.entry(writer(text)).or_insert(offset);
            *known = known.filter(|_| *known == offset);
        }
    }
    // The median is not moved by a stray time.
    times.values_mut().for_each(|times| times.sort_unstable());
    let hint = |text: &(Place, Text)| {
        let near = times.get(bundle(&text.0)).map(|times| times[times.len() / 2]);
        (text.0.name.clone(), Hint { near, offset: offsets.get(&writer(text)).copied().flatten() })
    };
    Clocks(texts.iter().filter(|(_, text)| text.complete_time.is_none()).map(hint).collect())
}

/// When the logs end, as far as that shows without unpacking them.
pub(super) fn end_of(clocks: &Clocks, texts: &[(Place, Text)]) -> Option<i64> {
    let end = |(place, text): &(Place, Text)| {
        let span = text.blob.plain()?;
        let tail = Blob::from(span.slice(span.len().saturating_sub(HEAD_BYTES as u64), u64::MAX)).head().bytes;
        let (mut defaults, mut last) = (Defaults::new(text.origin.modified), None);
        clocks.apply(&place.name, &mut defaults);
        logweir_parsers::parse(&tail, &defaults, |record| {
            last = Some(record.ts).filter(|ts| !record.ts_inferred || *ts != defaults.reference).or(last);
        });
        last
    };
    latest(texts.iter().filter_map(end).collect())
}

/// The latest of some times, unless it stands alone and months after the others.
pub(super) fn latest(mut times: Vec<i64>) -> Option<i64> {
    times.sort_unstable();
    match times[..] {
        [.., _, before, last] if last.saturating_sub(before) > 180 * DAY => Some(before),
        _ => times.last().copied(),
    }
}

/// The last time in must-gather's file `timestamp`: `2021-08-03 12:14:13.632 +0200 CEST m=+138.3`.
pub(super) fn collection_time(place: &Place, text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text).ok().filter(|text| place.file_name() == "timestamp" && text.len() < 400)?;
    let time = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [date, time, offset, ..] => logweir_parsers::parse_time(&format!("{date}T{time}{offset}")),
        _ => None,
    };
    text.lines().rev().find_map(time)
}
