//! Fills the `$name` places of a line with made-up values.

use std::fmt::Write;

use fastrand::Rng;

const NAMESPACES: [&str; 8] = ["shop", "billing", "search", "media", "identity", "staging", "monitoring", "edge"];
const APPS: [&str; 10] =
    ["cart", "checkout", "ledger", "indexer", "thumbnails", "gateway", "sessions", "mailer", "reviews", "pricing"];

/// How many pods are alive at a time. As in a real cluster, names recur for a while and then give way to new ones.
const LIVE_PODS: u64 = 300;
const LINES_PER_NEW_POD: u64 = 40;

pub(super) struct Values {
    rng: Rng,
    lines: u64,
    /// The pod that the current line is about. All its names derive from this number.
    pod: u64,
}

impl Values {
    pub(super) fn new(rng: Rng) -> Self {
        Values { rng, lines: 0, pod: 0 }
    }

    pub(super) fn next_line(&mut self) {
        self.lines += 1;
        if self.rng.u8(..3) == 0 {
            self.pod = self.lines / LINES_PER_NEW_POD + self.rng.u64(..LIVE_PODS);
        }
    }

    pub(super) fn fill(&mut self, pattern: &str, out: &mut String) {
        let mut pieces = pattern.split('$');
        out.push_str(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_lowercase).count());
            // Writing to a string cannot fail.
            let _ = self.write(name, out);
            out.push_str(rest);
        }
    }

    fn write(&mut self, name: &str, out: &mut String) -> std::fmt::Result {
        let mut of_pod = Rng::with_seed(self.pod);
        let (namespace, app) = (of_pod.usize(..NAMESPACES.len()), of_pod.usize(..APPS.len()));
        match name {
            "ns" => out.write_str(NAMESPACES[namespace]),
            "app" => out.write_str(APPS[app]),
            "pod" => {
                write!(out, "{}-", APPS[app])?;
                out.extend(suffix(&mut Rng::with_seed((namespace * APPS.len() + app) as u64), 9));
                out.push('-');
                out.extend(suffix(&mut of_pod, 5));
                Ok(())
            }
            "node" => write!(out, "node-{}", of_pod.u8(1..=24)),
            "uid" => uuid(&mut of_pod, out),
            "container" => write!(out, "{:032x}{:032x}", of_pod.u128(..), of_pod.u128(..)),
            "request" => uuid(&mut self.rng, out),
            "addr" => write!(out, "10.244.{}.{}:{}", of_pod.u8(1..=24), of_pod.u8(2..), self.rng.u16(32768..61000)),
            "took" if self.rng.bool() => write!(out, "{}.{:03}µs", self.rng.u16(20..1000), self.rng.u16(..1000)),
            "took" => write!(out, "{}.{:06}ms", self.rng.u8(1..40), self.rng.u32(..1_000_000)),
            "revision" => write!(out, "{}", 100_000 + self.lines / 3),
            "n" => write!(out, "{}", self.rng.u16(1..3000)),
            _ => write!(out, "${name}"),
        }
    }
}

/// The alphabet of Kubernetes' generated names.
fn suffix(rng: &mut Rng, length: usize) -> impl Iterator<Item = char> {
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    (0..length).map(|_| char::from(ALPHABET[rng.usize(..ALPHABET.len())]))
}

fn uuid(rng: &mut Rng, out: &mut String) -> std::fmt::Result {
    let (a, b, c, d, e) = (rng.u32(..), rng.u16(..), rng.u16(..0x1000), rng.u16(0x8000..0xc000), rng.u64(..1 << 48));
    write!(out, "{a:08x}-{b:04x}-4{c:03x}-{d:04x}-{e:012x}")
}
