//! The firing alerts among the metrics of an Insights archive: `ALERTS{alertname="...",alertstate="firing"} 1 TIME`.

use std::io::{self, BufRead, BufReader, Read};

use logweir_objects::{Form, Labels, Object, ObjectRef, Quote, Status};

use super::blob::Blob;
use super::codec::reason;
use super::found::{Found, What};
use super::labels;
use super::objects::{Listing, Notation, Objects};
use crate::place::Place;

/// Many times what an Insights archive may hold in all.
const MOST_BYTES: u64 = 256 << 20;
const LONGEST_SAMPLE: usize = 6000;

pub(super) fn are_at(place: &Place) -> bool {
    place.path.ends_with("/config/metrics")
}

pub(super) fn alerts(place: Place, blob: &Blob) -> Found {
    let mut objects = Vec::new();
    let fault = read(blob, &place, &mut objects).err().map(|error| reason(&error));
    if objects.is_empty() && fault.is_none() {
        return place.no_log("metrics without firing alerts");
    }
    let latest = objects.iter().filter_map(|object| object.updated).max();
    let listing = Listing { blob: blob.clone(), first_line: 1, notation: Notation::Manifests, command: None };
    let alerts = Objects { listing, is_whole_file: true, objects, events: Vec::new(), hash: 0, latest, fault };
    place.holds(What::Objects(Box::new(alerts)))
}

fn read(blob: &Blob, place: &Place, objects: &mut Vec<Object>) -> io::Result<()> {
    for (number, line) in (1..).zip(BufReader::new(blob.open()?.take(MOST_BYTES)).split(b'\n')) {
        let found = alert(number, &String::from_utf8_lossy(&line?));
        objects.extend(found.map(|alert| Object { source: place.name.as_str().into(), ..alert }));
    }
    Ok(())
}

fn alert(line: i64, sample: &str) -> Option<Object> {
    let (labels, rest) = labels::split(sample.strip_prefix("ALERTS")?)?;
    let mut labels: Labels = labels.into_iter().collect();
    labels.remove("alertstate").filter(|state| state == "firing")?;
    let id = ObjectRef::new("Alert", labels.get("namespace").map(String::as_str), labels.get("alertname")?);
    let quote = Quote { line, text: sample[..sample.floor_char_boundary(LONGEST_SAMPLE)].trim_end().to_owned() };
    Some(Object {
        id,
        // The same alert from Alertmanager has its summary and its start, and so is the one to keep.
        form: Form::Row,
        heading: quote.clone(),
        labels,
        updated: rest.split_whitespace().nth(1).and_then(logweir_parsers::parse_time),
        status: Status { phase: "Firing".to_owned(), quote, ..Status::default() },
        ..Object::default()
    })
}
