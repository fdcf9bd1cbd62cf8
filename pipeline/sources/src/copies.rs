//! Finds the logs whose whole text is also the beginning of another log from the same writer.
//!
//! Only logs with the same first line are compared, so most are never read here. The work is linear in the bytes
//! of those that are, however many they are.

use std::io::{self, BufRead, BufReader};

use foldhash::{HashMap, HashSet};
use logweir_core::Origin;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::blob::Blob;
use super::codec::{Reader, reason};
use super::found::Text;

/// A text's length and hash.
type Digest = (u64, u128);

#[derive(Clone)]
pub(super) struct Copied {
    pub(super) original: usize,
    /// Why only the start of the copy could be read and compared.
    pub(super) fault: Option<String>,
}

/// For each of `texts`, the one that it is a copy of. Of equal texts the earliest is kept.
///
/// A kept log takes over the names that only its copy knew.
pub(super) fn find(texts: &mut [&mut Text]) -> Vec<Option<Copied>> {
    let mut groups: HashMap<u64, Vec<usize>> = HashMap::default();
    for (index, text) in texts.iter().enumerate() {
        groups.entry(text.start.first_line).or_default().push(index);
    }
    let alike: Vec<Vec<usize>> = groups.into_values().filter(|group| group.len() > 1).collect();
    let compared: Vec<Vec<Compared>> = alike.par_iter().map(|group| compare(group, texts)).collect();
    let mut originals = vec![None; texts.len()];
    for group in compared {
        choose(group, texts, &mut originals);
    }
    originals
}

struct Compared {
    index: usize,
    /// `None` if it cannot be a copy, because its head is like no other.
    whole: Option<Digest>,
    fault: Option<String>,
    /// Which texts of the group it begins with, its own included.
    begins_with: Vec<Digest>,
}

fn compare(group: &[usize], texts: &[&mut Text]) -> Vec<Compared> {
    let mut heads: HashMap<u64, usize> = HashMap::default();
    for head in group.iter().filter_map(|&index| texts[index].start.head) {
        *heads.entry(head).or_default() += 1;
    }
    let whole = |&index: &usize| {
        let Text { blob, start, .. } = &*texts[index];
        let Some(mut hashing) =
            start.head.is_none_or(|head| heads[&head] > 1).then(|| Hashing::open(blob).ok()).flatten()
        else {
            return (None, None);
        };
        let fault = hashing.up_to(u64::MAX).err().map(|error| reason(&error));
        (Some(hashing.digest()), fault)
    };
    let wholes: Vec<(Option<Digest>, Option<String>)> = group.par_iter().map(whole).collect();
    let known: HashSet<Digest> = wholes.iter().filter_map(|(whole, _)| *whole).collect();
    let mut lengths: Vec<u64> = known.iter().map(|&(len, _)| len).collect();
    lengths.sort_unstable();
    lengths.dedup();
    let compared = |(&index, (whole, fault)): (&usize, (Option<Digest>, _))| {
        let shorter = &lengths[..lengths.partition_point(|&len| whole.is_none_or(|(own, _)| len < own))];
        let mut begins_with = beginnings(&texts[index].blob, shorter, &known);
        begins_with.extend(whole);
        Compared { index, whole, fault, begins_with }
    };
    group.par_iter().zip(wholes).map(compared).collect()
}

/// Those of the `known` texts that `blob` begins with, looking at the ascending `lengths`.
fn beginnings(blob: &Blob, lengths: &[u64], known: &HashSet<Digest>) -> Vec<Digest> {
    let Some(mut hashing) = lengths.first().and_then(|_| Hashing::open(blob).ok()) else { return Vec::new() };
    let digests = lengths.iter().map_while(|&len| hashing.up_to(len).ok().filter(|&(reached, _)| reached == len));
    digests.filter(|digest| known.contains(digest)).collect()
}

struct Hashing {
    text: BufReader<Reader>,
    hasher: Xxh3,
    position: u64,
}

impl Hashing {
    fn open(blob: &Blob) -> io::Result<Self> {
        let capacity = blob.estimated_len().clamp(1 << 10, 256 << 10) as usize;
        Ok(Hashing { text: BufReader::with_capacity(capacity, blob.open()?), hasher: Xxh3::new(), position: 0 })
    }

    /// The digest of the first `len` bytes, or of all if there are fewer.
    fn up_to(&mut self, len: u64) -> io::Result<Digest> {
        while self.position < len {
            let buffer = self.text.fill_buf()?;
            let taken = (len - self.position).min(buffer.len() as u64) as usize;
            if taken == 0 {
                break;
            }
            self.hasher.update(&buffer[..taken]);
            self.text.consume(taken);
            self.position += taken as u64;
        }
        Ok(self.digest())
    }

    fn digest(&self) -> Digest {
        (self.position, self.hasher.digest128())
    }
}

/// Keeps the longest texts, and among equal ones those whose writer is best known.
fn choose(mut group: Vec<Compared>, texts: &mut [&mut Text], originals: &mut [Option<Copied>]) {
    group.sort_by_cached_key(|text| {
        let known_names = names(&texts[text.index].origin).iter().filter(|name| name.is_some()).count();
        std::cmp::Reverse((text.whole.map_or(u64::MAX, |(len, _)| len), known_names))
    });
    let mut kept: HashMap<Digest, Holders> = HashMap::default();
    for Compared { index, whole, fault, begins_with } in group {
        let origin = texts[index].origin.clone();
        let holders = whole.and_then(|whole| kept.get(&whole));
        let same_writer = |&other: &usize| may_be_one_writer(&origin, &texts[other].origin);
        match holders.and_then(|holders| holders.candidates(&origin).find(same_writer)) {
            Some(original) => {
                inherit(&mut texts[original].origin, &origin);
                originals[index] = Some(Copied { original, fault });
            }
            None => begins_with.into_iter().for_each(|digest| kept.entry(digest).or_default().add(index, &origin)),
        }
    }
}

/// The kept logs that begin with one text. Thousands of pods can write the same, so they are found by pod.
#[derive(Default)]
struct Holders {
    all: Vec<usize>,
    by_pod: HashMap<Option<String>, Vec<usize>>,
}

impl Holders {
    fn add(&mut self, index: usize, origin: &Origin) {
        self.all.push(index);
        self.by_pod.entry(origin.pod.clone()).or_default().push(index);
    }

    fn candidates(&self, origin: &Origin) -> impl Iterator<Item = usize> {
        let lists = match origin.pod {
            Some(_) => [self.by_pod.get(&origin.pod), self.by_pod.get(&None)],
            None => [Some(&self.all), None],
        };
        lists.into_iter().flatten().flatten().copied()
    }
}

fn names(origin: &Origin) -> [&Option<String>; 4] {
    [&origin.host, &origin.namespace, &origin.pod, &origin.container]
}

/// Whether no name that both know differs.
pub(super) fn may_be_one_writer(one: &Origin, other: &Origin) -> bool {
    names(one).into_iter().zip(names(other)).all(|(one, other)| one.is_none() || other.is_none() || one == other)
}

/// Gives `origin` the names that only `alias` knows.
pub(super) fn inherit(origin: &mut Origin, alias: &Origin) {
    let own = [&mut origin.host, &mut origin.namespace, &mut origin.pod, &mut origin.container];
    for (own, other) in own.into_iter().zip(names(alias)).filter(|(own, _)| own.is_none()) {
        own.clone_from(other);
    }
}
