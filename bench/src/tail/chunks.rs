//! Generated container logs, packed as fluent-bit's tail input and kubernetes filter would send them.

use std::path::Path;

use anyhow::{Context, Result};
use logweir_bench::Plan;
use logweir_parsers::{Defaults, Entry, parse_entries, parse_time};
use logweir_pipeline::Origin;
use logweir_pipeline::source::origin_of;
use rmp::encode::{write_array_len, write_ext_meta, write_map_len, write_str};

/// A forward message up to the value of its `chunk` option.
pub(super) struct Chunk {
    pub(super) bytes: Vec<u8>,
    /// The rows that it makes, which are fewer than its entries where several lines are one record.
    pub(super) records: u64,
}

pub(super) fn generate(folder: &Path, entries_each: usize) -> Result<Vec<Chunk>> {
    logweir_bench::generate(&Plan { bytes: 30_000_000, ..Plan::default() }, folder)?;
    let mut chunks = Vec::new();
    for file in walkdir::WalkDir::new(folder.join("pods")).sort_by_file_name() {
        let file = file?;
        if file.file_type().is_file() {
            let (origin, text) = (origin_of(&file.path().to_string_lossy()), std::fs::read_to_string(file.path())?);
            let entries: Option<Vec<_>> = text.lines().map(|line| entry(line, &origin)).collect();
            for entries in entries.context("a generated line has no CRI envelope")?.chunks(entries_each) {
                chunks.push(pack(entries, &origin)?);
            }
        }
    }
    fastrand::Rng::with_seed(1).shuffle(&mut chunks);
    Ok(chunks)
}

fn entry<'a>(line: &'a str, origin: &'a Origin) -> Option<Entry<'a>> {
    let mut parts = line.splitn(4, ' ');
    let (time, stream, piece, text) = (parts.next()?, parts.next()?, parts.next()?, parts.next().unwrap_or_default());
    Some(Entry {
        text: text.as_bytes(),
        received: Some(parse_time(time)?),
        time: Some(time),
        stream: Some(stream),
        partial: piece == "P",
        pod: origin.pod.as_deref(),
        ..Entry::default()
    })
}

fn pack(entries: &[Entry<'_>], origin: &Origin) -> Result<Chunk> {
    let [namespace, pod, container] =
        [&origin.namespace, &origin.pod, &origin.container].map(|name| name.as_deref().unwrap_or_default());
    let (id, mut bytes) = ("7ca82c17".repeat(8), Vec::new());
    let kubernetes = kubernetes(namespace, pod, container, &id)?;
    write_array_len(&mut bytes, 3)?;
    write_str(&mut bytes, &format!("kube.var.log.containers.{pod}_{namespace}_{container}-{id}.log"))?;
    write_array_len(&mut bytes, entries.len().try_into()?)?;
    for entry in entries {
        let time = entry.received.unwrap_or_default();
        write_array_len(&mut bytes, 2)?;
        write_array_len(&mut bytes, 2)?;
        write_ext_meta(&mut bytes, 8, 0)?;
        bytes.extend(u32::try_from(time / 1_000_000_000)?.to_be_bytes());
        bytes.extend(u32::try_from(time % 1_000_000_000)?.to_be_bytes());
        write_map_len(&mut bytes, 0)?;
        write_map_len(&mut bytes, 5)?;
        let (time, stream) = (entry.time.unwrap_or_default(), entry.stream.unwrap_or_default());
        let piece = if entry.partial { "P" } else { "F" };
        write_all(&mut bytes, &["time", time, "stream", stream, "_p", piece, "log", str::from_utf8(entry.text)?])?;
        bytes.extend(&kubernetes);
    }
    write_map_len(&mut bytes, 1)?;
    write_str(&mut bytes, "chunk")?;
    let mut records = 0;
    parse_entries(entries, &Defaults::new(0), |_| records += 1);
    Ok(Chunk { bytes, records })
}

/// The key and its value.
fn kubernetes(namespace: &str, pod: &str, container: &str, id: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write_str(&mut bytes, "kubernetes")?;
    write_map_len(&mut bytes, 10)?;
    write_all(&mut bytes, &["pod_name", pod, "namespace_name", namespace])?;
    write_all(&mut bytes, &["pod_id", "ec88f064-a445-5ce7-a134-74af6b69ac1d", "labels"])?;
    write_map_len(&mut bytes, 2)?;
    write_all(&mut bytes, &["app.kubernetes.io/name", container, "tier", "platform"])?;
    write_all(&mut bytes, &["host", "worker-1", "pod_ip", "10.244.1.17", "container_name", container])?;
    let image = format!("registry.example/{container}");
    write_all(&mut bytes, &["docker_id", id, "container_hash", &format!("{image}@sha256:{id}")])?;
    write_all(&mut bytes, &["container_image", &format!("{image}:v1.4.2")])?;
    Ok(bytes)
}

fn write_all(bytes: &mut Vec<u8>, texts: &[&str]) -> Result<()> {
    Ok(texts.iter().try_for_each(|text| write_str(bytes, text))?)
}
