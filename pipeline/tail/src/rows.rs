//! A round's work for the processor: chunks to rows, and rows to Parquet.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use arrow::array::RecordBatch;
use logweir_core::retagged::retagged;
use logweir_core::{BatchBuilder, Origin, ReadOptions};
use logweir_diagnosis::Arrival;
use logweir_parsers::{Entry, Record, parse_entries};
use logweir_patterns::Tagger;
use logweir_sources::id_in;
use logweir_store::{EncodedFile, ParquetEncoder};
use rayon::prelude::*;
use tokio::sync::watch;
use xxhash_rust::xxh3::Xxh3;

use super::alert::{Observation, Provenance};
use super::backlog::{Job, Tagged, Work};
use super::monitor::Monitor;
use super::salvage::{self, Entries, Salvage, attempt};
use super::wire::chunk::{Chunk, Head};

/// Each thread leaves files of its own, so a small round is not spread.
const LEAST_SHARE_BYTES: usize = 2 << 20;
/// The keys under which collectors name the cluster that a record is from.
const CLUSTER_KEYS: [&str; 2] = ["cluster", "cluster_name"];
const LONGEST_CLUSTER_NAME: usize = 253;

#[derive(Default)]
pub(super) struct Product {
    pub(super) files: Vec<EncodedFile>,
    pub(super) observation: Observation,
}

pub(super) struct Maker {
    /// As it was last loaded.
    pub(super) read: watch::Receiver<ReadOptions>,
    /// The alerts know the cluster's state.
    pub(super) has_state: bool,
    pub(super) is_storing: bool,
    /// The alerts have counted the chunks up to this position in an earlier run.
    pub(super) seen_through: i64,
    pub(super) threads: rayon::ThreadPool,
    pub(super) monitor: Arc<Monitor>,
}

impl Maker {
    pub(super) fn make(&self, jobs: &[Job], read: &ReadOptions) -> Result<Product> {
        let total: usize = jobs.iter().map(|job| job.ticket.bytes).sum();
        let share_bytes = total.div_ceil(self.threads.current_num_threads()).max(LEAST_SHARE_BYTES);
        let mut bytes = 0;
        let is_full = |job: &Job| {
            let before = bytes / share_bytes;
            bytes += job.ticket.bytes;
            bytes / share_bytes > before
        };
        let shares: Vec<&[Job]> = jobs.split_inclusive(is_full).collect();
        let products =
            self.threads.install(|| shares.par_iter().map(|jobs| self.make_share(jobs, read)).collect::<Vec<_>>());
        products.into_iter().try_fold(Product::default(), |mut all, product| {
            let product = product?;
            all.files.extend(product.files);
            all.observation.merge(product.observation);
            Ok(all)
        })
    }

    fn make_share(&self, jobs: &[Job], read: &ReadOptions) -> Result<Product> {
        attempt(|| self.make_share_with(jobs, read, None))
            .unwrap_or_else(|| self.make_share_with(jobs, read, Some(Salvage::new(&read.catalogue, &self.monitor))))
    }

    fn make_share_with(&self, jobs: &[Job], read: &ReadOptions, mut salvage: Option<Salvage>) -> Result<Product> {
        let mut share = Share {
            maker: self,
            read,
            cluster: None,
            builder: salvage::builder(&read.catalogue),
            has_panicked: salvage.is_some(),
            is_seen: false,
            encoder: self.is_storing.then(ParquetEncoder::new),
            product: Product::default(),
        };
        for job in jobs {
            match &job.work {
                Work::Chunk { position, chunk } => share.add_chunk(*position, chunk, salvage.as_mut())?,
                Work::Rows { batch: Some(batch), .. } => share.add_rows(batch)?,
                Work::Rows { batch: None, .. } => {}
            }
        }
        share.flush()?;
        if let Some(mut encoder) = share.encoder {
            share.product.files.extend(encoder.finish()?);
        }
        Ok(share.product)
    }
}

/// One thread's part of a round.
struct Share<'a> {
    maker: &'a Maker,
    read: &'a ReadOptions,
    builder: BatchBuilder,
    /// That of the rows in `builder`.
    cluster: Option<String>,
    /// Whether these jobs are being done again, after a panic.
    has_panicked: bool,
    /// Whether the alerts know the rows in `builder` already.
    is_seen: bool,
    encoder: Option<ParquetEncoder>,
    product: Product,
}

impl Share<'_> {
    fn add_chunk(&mut self, position: i64, chunk: &Chunk, mut salvage: Option<&mut Salvage>) -> Result<()> {
        if self.is_seen != (position <= self.maker.seen_through) {
            self.flush()?;
            self.is_seen = !self.is_seen;
        }
        let (mut outcome, mut first_seq) = (Ok(()), position);
        let read = chunk.read(|head, entries| {
            for entries in entries.chunk_by(|one, other| cluster_of(one) == cluster_of(other)) {
                if outcome.is_ok() {
                    outcome = self.add_entries(head, entries, first_seq, salvage.as_deref_mut());
                }
                first_seq += 2 * entries.len() as i64;
            }
        });
        read.map_err(|_| anyhow!("the spool holds a chunk that another version of logweir wrote")).and(outcome)
    }

    /// `entries` are of one cluster.
    fn add_entries(
        &mut self,
        head: Head<'_>,
        entries: &[Entry<'_>],
        first_seq: i64,
        salvage: Option<&mut Salvage>,
    ) -> Result<()> {
        let cluster = entries.first().and_then(cluster_of).or(self.read.cluster.as_deref());
        if cluster != self.cluster.as_deref() {
            self.flush()?;
            self.builder.set_cluster(cluster);
            self.cluster = cluster.map(str::to_owned);
        }
        let mut origin = Origin { name: head.source.to_owned(), modified: head.arrival, ..Origin::default() };
        let (defaults, mut outcome) = (self.read.defaults(head.arrival), Ok(()));
        let mut take = |record: &Record<'_>| {
            identify(&mut origin, head, cluster, record);
            let mut record = *record;
            record.seq += first_seq;
            self.builder.push(&origin, &record);
            if outcome.is_ok() && self.builder.is_full() {
                outcome = self.flush();
            }
        };
        match salvage {
            Some(salvage) => salvage.parse(&Entries { source: head.source, entries, defaults: &defaults }, &mut take),
            None => parse_entries(entries, &defaults, take),
        }
        outcome
    }

    fn flush(&mut self) -> Result<()> {
        if self.builder.is_empty() {
            return Ok(());
        }
        let batch = self.builder.finish();
        if !self.is_seen {
            self.observe(&batch, &Provenance { cluster: self.cluster.clone(), arrival: Arrival::Live })?;
        }
        self.encode(&batch)
    }

    fn add_rows(&mut self, Tagged { rows, catalogue, arrival }: &Tagged) -> Result<()> {
        // A commit names one catalogue, and these rows may be from before a reload.
        let rows = match Arc::ptr_eq(catalogue, &self.read.catalogue) {
            true => rows.clone(),
            false => retagged(rows, &mut Tagger::new(&self.read.catalogue))?,
        };
        self.observe(&rows, &Provenance { cluster: self.read.cluster.clone(), arrival: *arrival })?;
        self.encode(&rows)
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<()> {
        if let Some(encoder) = &mut self.encoder {
            self.product.files.extend(encoder.write(batch)?);
        }
        Ok(())
    }

    fn observe(&mut self, batch: &RecordBatch, from: &Provenance) -> Result<()> {
        if !self.has_panicked {
            return self.product.observation.add(batch, from, self.maker.has_state);
        }
        let mut observation = Observation::default();
        match attempt(|| observation.add(batch, from, self.maker.has_state)) {
            Some(added) => added.map(|()| self.product.observation.merge(observation)),
            None => {
                let error = anyhow!("a bug in logweir keeps {} records from raising alerts", batch.num_rows());
                self.maker.monitor.failed("alerts", &error);
                Ok(())
            }
        }
    }
}

/// Only what the collector added counts: a program's own `cluster` may be an etcd's, or Envoy's word for a backend.
fn cluster_of<'a>(entry: &Entry<'a>) -> Option<&'a str> {
    let name = entry.fields.iter().find(|field| CLUSTER_KEYS.contains(&field.key))?.value;
    ((1..=LONGEST_CLUSTER_NAME).contains(&name.len()) && !name.contains(char::is_control)).then_some(name)
}

/// Makes `origin` that of `record`. One tag may carry many writers, and each is a source of its own.
fn identify(origin: &mut Origin, head: Head<'_>, cluster: Option<&str>, record: &Record<'_>) {
    let writer = [record.host, record.namespace, record.pod, record.container];
    let known = [&mut origin.host, &mut origin.namespace, &mut origin.pod, &mut origin.container];
    if !origin.id.is_empty() && known.iter().map(|name| name.as_deref()).eq(writer) {
        return;
    }
    let mut hasher = Xxh3::new();
    hasher.update(head.source.as_bytes());
    for (known, name) in known.into_iter().zip(writer) {
        *known = name.map(str::to_owned);
        hasher.update(&[0]);
        hasher.update(name.unwrap_or_default().as_bytes());
    }
    origin.id = id_in(cluster, &format!("{:016x}", hasher.digest()));
    head.source.clone_into(&mut origin.component);
}
