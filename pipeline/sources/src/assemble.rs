//! Makes logs of what was found: resolves links, drops copies, joins rotations and gives each part its id.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use logweir_core::clocks::Clocks;
use logweir_core::{Content, Log, Origin, Part};
use logweir_objects::State;
use logweir_parsers::nanos::Time;
use rayon::prelude::*;

use super::copies::Copied;
use super::found::{Found, Text, What};
use super::hosts::Context;
use super::layout::{container_link_id, origin_of};
use super::objects::{Listing, Notation, Objects};
use super::overlap::{self, Shared};
use super::views::{self, Overlap};
use super::{Discovery, Skipped, clocks, copies, events, identity, names};
use crate::place::{Place, split_last};

/// How many links may lead to each other before they count as a loop.
const MOST_HOPS: usize = 16;

pub(super) fn assemble(mut found: Vec<Found>) -> Discovery {
    leave_out_unfinished(&mut found);
    resolve_links(&mut found);
    let context = Context::gather(&found);
    let mut assembly = Assembly::default();
    let (mut texts, mut lists, mut stamps) = (Vec::new(), Vec::new(), Vec::new());
    for Found { place, what } in found {
        match what {
            What::Text(mut text) => {
                context.complete(&place, &mut text.origin);
                texts.push((place, *text));
            }
            What::Objects(objects) => lists.push((place, *objects)),
            What::Collected(time) => stamps.push((place, time)),
            What::Link(_) => assembly.skip(place, "a link to a folder, or to nothing within this input", false),
            What::Hostname(_) => assembly.skip(place, "the host's name", false),
            What::LeftOut(reason) => assembly.skip(place, reason, false),
            What::Fault(reason) => assembly.skip(place, reason, true),
        }
    }
    let texts = assembly.without_copies(texts);
    let texts = assembly.without_second_views(texts);
    let stated = lists.iter().filter_map(|(place, objects)| Some((place, objects.latest?)));
    let stated: Vec<_> = stated.chain(stamps.iter().map(|(place, time)| (place, *time))).collect();
    let clocks = clocks::of(&texts, &stated);
    let collected = stamps.iter().map(|(_, time)| *time).max();
    let collected = collected.or_else(|| clocks::latest(stated.iter().map(|(_, time)| *time).collect()));
    let collected = date_ages(&mut lists, || collected.max(clocks::end_of(&clocks, &texts))).or(collected);
    let texts = assembly.without_shared_records(texts, &clocks);
    assembly.discovery.clocks = Arc::new(clocks);
    assembly.add_texts(texts);
    assembly.add_state(&mut lists, collected);
    lists.retain(|(_, objects)| !objects.events.is_empty());
    assembly.add_events(&lists);
    assembly.discovery.skipped.sort_by(|one, other| one.source.cmp(&other.source));
    assembly.discovery
}

/// Reads kubectl's text again with the time from which its ages count back, and returns that time: the latest that
/// anything states, else the text's own date.
fn date_ages(lists: &mut [(Place, Objects)], latest: impl FnOnce() -> Option<i64>) -> Option<i64> {
    let mut texts: Vec<_> = lists.iter_mut().filter(|(_, it)| it.listing.notation != Notation::Manifests).collect();
    let written = texts.iter().map(|(place, _)| place.modified).max()?;
    let now = latest().unwrap_or(written);
    texts.par_iter_mut().for_each(|(place, objects)| {
        let listing = Listing { notation: Notation::Kubectl(Some(now)), ..objects.listing.clone() };
        *objects = *Objects::survey(listing, objects.is_whole_file, place);
    });
    Some(now)
}

/// Leaves out a rotation that the kubelet is still compressing, as long as the file that it is made from is there.
fn leave_out_unfinished(found: &mut [Found]) {
    let paths: HashSet<&str> = found.iter().map(|found| found.place.path.as_str()).collect();
    let is_unfinished = |found: &Found| names::being_compressed(&found.place.path).is_some_and(|it| paths.contains(it));
    let unfinished: Vec<bool> = found.iter().map(is_unfinished).collect();
    for (found, _) in found.iter_mut().zip(unfinished).filter(|(_, unfinished)| *unfinished) {
        found.what = What::LeftOut("a compression under way".to_owned());
    }
}

/// Lists each link with its target, which learns from the link's name what its own does not tell.
fn resolve_links(found: &mut [Found]) {
    let by_path: HashMap<&str, usize> =
        found.iter().enumerate().map(|(index, found)| (found.place.path.as_str(), index)).collect();
    let step = |&index: &usize| match &found[index].what {
        What::Link(targets) => targets.iter().find_map(|target| by_path.get(target.as_str())).copied(),
        _ => None,
    };
    let end = |link| std::iter::successors(Some(link), step).take(MOST_HOPS).last().unwrap_or(link);
    let is_link = |index: usize| matches!(found[index].what, What::Link(_));
    let links = (0..found.len()).filter(|&index| is_link(index)).map(|link| (link, end(link)));
    for (link, target) in links.filter(|&(_, target)| !is_link(target)).collect::<Vec<_>>() {
        let alias = origin_of(&found[link].place.path);
        let Found { place, what } = &mut found[target];
        if let What::Text(text) = what
            && text.is_whole_file
            && text.origin.pod.is_none()
        {
            // The link's container is a name, where the target's is at best an id.
            text.origin.container = alias.container.clone().or(text.origin.container.take());
            copies::inherit(&mut text.origin, &alias);
        }
        found[link].what = What::LeftOut(format!("a link to {}", place.name));
    }
}

/// Sorts by the time in each file if all state one in full, since some writers number upwards; else by their names.
fn put_in_order(rotations: &mut Vec<(names::Age, Text)>) {
    rotations.sort_by(|(one, _), (other, _)| one.cmp(other));
    let times: Option<Vec<i64>> = rotations.iter().map(|(_, text)| Some(text.complete_time?.nanos)).collect();
    if let Some(times) = times {
        let mut timed: Vec<_> = times.into_iter().zip(rotations.drain(..)).collect();
        // The live file stays last, also on a node whose clock was set back.
        timed.sort_by_key(|(time, (age, _))| (*age == names::Age::Live, *time));
        rotations.extend(timed.into_iter().map(|(_, rotation)| rotation));
    }
}

#[derive(Default)]
struct Assembly {
    discovery: Discovery,
    /// How many parts have each id so far.
    ids: HashMap<String, usize>,
}

impl Assembly {
    fn skip(&mut self, place: Place, reason: impl Into<String>, is_fault: bool) {
        self.discovery.skipped.push(Skipped { source: place.name, reason: reason.into(), is_fault, copy_of: None });
    }

    fn skip_copy(&mut self, name: &str, original: &str, fault: Option<String>) {
        let reason = match &fault {
            Some(fault) => format!("{fault}; what comes before is a copy of {original}"),
            None if name == original => "given twice".to_owned(),
            None => format!("a copy of {original}"),
        };
        let (is_fault, copy_of) = (fault.is_some(), Some(original.to_owned()));
        self.discovery.skipped.push(Skipped { source: name.to_owned(), reason, is_fault, copy_of });
    }

    fn add_state(&mut self, lists: &mut [(Place, Objects)], collected: Option<Time>) {
        let (mut all, mut files) = (Vec::new(), BTreeMap::<String, u64>::new());
        for (place, Objects { objects, events, fault, is_whole_file, .. }) in lists {
            match fault {
                // The Events' own reader tells.
                _ if !events.is_empty() => {}
                Some(fault) => self.skip(place.clone(), fault.clone(), true),
                None if objects.is_empty() && *is_whole_file => {
                    self.skip(place.clone(), "a list without objects", false)
                }
                None => {}
            }
            if !objects.is_empty() {
                *files.entry(place.name.clone()).or_default() += objects.len() as u64;
                all.append(objects);
            }
        }
        self.discovery.state = Arc::new(State::new(all, collected));
        self.discovery.state_files = files.into_iter().collect();
    }

    fn without_copies(&mut self, mut texts: Vec<(Place, Text)>) -> Vec<(Place, Text)> {
        // Of equal files the first is kept, and the rotations are beside the one in `pods/`, not in `containers/`.
        texts.sort_by_cached_key(|(place, _)| container_link_id(&place.path).is_some());
        let originals = copies::find(&mut texts.iter_mut().map(|(_, text)| text).collect::<Vec<_>>());
        for (copy, Copied { original, fault }) in
            originals.iter().cloned().enumerate().filter_map(|(at, it)| Some((at, it?)))
        {
            self.skip_copy(&texts[copy].0.name, &texts[original].0.name, fault);
            if container_link_id(&texts[original].0.path).is_some() {
                // It was taken later and is longer, so it stands in among the rotations.
                texts[original].0.path = texts[copy].0.path.clone();
            }
        }
        texts.into_iter().zip(originals).filter(|(_, original)| original.is_none()).map(|(text, _)| text).collect()
    }

    fn without_second_views(&mut self, mut texts: Vec<(Place, Text)>) -> Vec<(Place, Text)> {
        let overlaps = views::find(&texts.iter().map(|(_, text)| text).collect::<Vec<_>>());
        let mut kept = vec![true; texts.len()];
        for (view, Overlap { original, only_start }) in
            overlaps.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)))
        {
            let original = texts[original].0.name.clone();
            let (place, text) = &mut texts[view];
            let Some((bytes, lines)) = only_start else {
                self.skip_copy(&place.name, &original, None);
                kept[view] = false;
                continue;
            };
            text.blob = text.blob.starting_at(bytes);
            text.first_line += lines;
            let reason = format!("up to line {}, a copy of {original}", text.first_line - 1);
            let source = place.name.clone();
            self.discovery.skipped.push(Skipped { source, reason, is_fault: false, copy_of: Some(original) });
        }
        texts.into_iter().zip(kept).filter(|(_, kept)| *kept).map(|(text, _)| text).collect()
    }

    fn without_shared_records(&mut self, texts: Vec<(Place, Text)>, clocks: &Clocks) -> Vec<(Place, Text)> {
        // A second view has been compared already, and has lost its start.
        let trimmed: HashSet<_> = self
            .discovery
            .skipped
            .iter()
            .filter(|it| it.reason.starts_with("up to line"))
            .map(|it| &it.source)
            .collect();
        let (mut kept, found) =
            (vec![true; texts.len()], overlap::find(&texts, clocks, |it| !trimmed.contains(&it.name)));
        for Shared { text, seqs, original, fault } in found {
            match original {
                Some(original) => self.skip_copy(&texts[text].0.name, &texts[original].0.name, fault),
                None => self.discovery.leave_out(&texts[text].0.name, seqs),
            }
            kept[text] = original.is_none();
        }
        texts.into_iter().zip(kept).filter(|(_, kept)| *kept).map(|(text, _)| text).collect()
    }

    fn add_texts(&mut self, texts: Vec<(Place, Text)>) {
        let mut logs: Vec<Vec<(names::Age, Text)>> = Vec::new();
        let mut by_live_path: HashMap<String, usize> = HashMap::default();
        for (place, text) in texts {
            let (folder, file_name) = split_last(&place.path);
            let (live_name, age) = names::rotation(file_name);
            // Pipes have no folder, and are no rotations of each other.
            // Half a header would be taken to go on with the last record of the rotation before it.
            let index = match text.is_whole_file && !folder.is_empty() && !text.start.is_unfinished {
                true => *by_live_path.entry(format!("{folder}/{live_name}")).or_insert(logs.len()),
                false => logs.len(),
            };
            logs.resize_with(logs.len().max(index + 1), Vec::new);
            logs[index].push((age, text));
        }
        logs.par_iter_mut().filter(|rotations| rotations.len() > 1).for_each(put_in_order);
        for rotations in logs {
            let parts = rotations.into_iter().map(|(_, text)| self.text_part(text)).collect();
            self.discovery.logs.push(Log { parts });
        }
    }

    fn text_part(&mut self, Text { blob, origin, start, first_line, .. }: Text) -> Part {
        self.discovery.estimated_bytes += blob.estimated_len();
        let content = Content::Text(Arc::new(move || blob.open()));
        Part { origin: self.identified(origin, start.first_line), first_line, resumes_after: None, content }
    }

    fn add_events(&mut self, lists: &[(Place, Objects)]) {
        let repeated = events::repeated(&lists.iter().map(|(_, objects)| objects).collect::<Vec<_>>());
        for ((place, objects), repeated) in lists.iter().zip(repeated) {
            if let (Some(&Some(original)), false) = (repeated.first(), repeated.contains(&None)) {
                self.skip_copy(&place.name, &lists[original].0.name, None);
                continue;
            }
            let (name, modified) = (place.name.clone(), place.modified);
            let origin = Origin { name, modified, component: "events".to_owned(), ..Origin::default() };
            let content = Content::Records(events::reader(objects, repeated, modified));
            let origin = self.identified(origin, objects.hash);
            let part = Part { origin, first_line: objects.listing.first_line, resumes_after: None, content };
            self.discovery.logs.push(Log { parts: vec![part] });
        }
    }

    fn identified(&mut self, origin: Origin, content: u64) -> Origin {
        let family = identity::id(&origin, content);
        let count = self.ids.entry(family.clone()).and_modify(|count| *count += 1).or_insert(1);
        Origin { id: if *count == 1 { family } else { format!("{family}-{count}") }, ..origin }
    }
}
