//! How many records a second `logweir tail` acknowledges over forward, and in how much memory.

mod chunks;
mod server;

use std::io::Write;
use std::net::SocketAddr;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use logweir_pipeline::store::Store;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep_until, timeout};

use self::chunks::Chunk;
use self::server::Server;

const ACK_TIME: Duration = Duration::from_secs(60);
const SAMPLE_EVERY: Duration = Duration::from_millis(250);

/// Loads `logweir tail` over forward on loopback, and checks that the store has all that was acknowledged (Linux)
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The binary to start
    logweir: PathBuf,
    /// How long to send
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: u64,
    /// Stop sooner, after this many millions of records
    #[arg(long, value_name = "N", default_value_t = 200)]
    max_millions: u32,
    /// Send at most this many records a second [default: as many as are taken]
    #[arg(long, value_name = "N")]
    rate: Option<NonZeroU64>,
    /// Connections, which take turns and all stay open
    #[arg(long, value_name = "N", default_value = "1000")]
    connections: NonZeroUsize,
    /// Chunks that are on their way at once
    #[arg(long, value_name = "N", default_value = "16")]
    in_flight: NonZeroUsize,
    /// Entries in a chunk; 3,000 make fluent-bit's largest, of 2 MB
    #[arg(long, value_name = "N", default_value = "1000")]
    chunk_entries: NonZeroUsize,
    /// Where the store is made, and removed afterwards; it should be a real disk
    #[arg(long, value_name = "DIR", default_value = "/var/tmp")]
    scratch: PathBuf,
}

struct Load {
    chunks: Vec<Chunk>,
    turns: Semaphore,
    rate: Option<NonZeroU64>,
    started: Instant,
    deadline: Instant,
    max_records: u64,
    next_chunk: AtomicU64,
    offered: AtomicU64,
    acknowledged: AtomicU64,
    sent_bytes: AtomicU64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
    let scratch = tempfile::tempdir_in(&args.scratch)?;
    let chunks = chunks::generate(&scratch.path().join("logs"), args.chunk_entries.get())?;
    // One thread, so that the sender takes as little as it can of the cores that it shares with the server.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(measure(args, chunks, &scratch.path().join("store")))
}

async fn measure(args: &Args, chunks: Vec<Chunk>, store: &Path) -> Result<()> {
    let (server, address) = Server::start(&args.logweir, store)?;
    let connections = connect(address, args.connections.get()).await?;
    let started = Instant::now();
    let load = Arc::new(Load {
        chunks,
        turns: Semaphore::new(args.in_flight.get()),
        rate: args.rate,
        started,
        deadline: started + Duration::from_secs(args.seconds),
        max_records: u64::from(args.max_millions) * 1_000_000,
        next_chunk: 0.into(),
        offered: 0.into(),
        acknowledged: 0.into(),
        sent_bytes: 0.into(),
    });
    let mut senders: JoinSet<_> = connections.into_iter().map(|stream| send(stream, load.clone())).collect();
    let (mut held, mut memory, mut samples) = (Vec::new(), Vec::new(), interval(SAMPLE_EVERY));
    while !senders.is_empty() {
        tokio::select! {
            Some(sender) = senders.join_next() => held.push(sender??),
            _ = samples.tick() => memory.push(server.mebibytes("VmRSS")?),
        }
    }
    let (sending, processor, peak) = (started.elapsed(), server.processor_time()?, server.mebibytes("VmHWM")?);
    let open = held.iter().filter(|stream| stream.try_read(&mut [0]).is_err_and(is_silence)).count();
    ensure!(open == held.len(), "the server closed {} of {} connections", held.len() - open, held.len());
    drop(held);
    server.stop()?;
    let (whole_run, records) = (started.elapsed(), load.acknowledged.load(Relaxed));
    let found = Store::open(store).await?.verify().await?;
    ensure!(found.damaged.is_empty(), "{} files of the store are damaged", found.damaged.len());
    let stored = found.whole;
    ensure!(stored.rows == records, "{records} records were acknowledged, and the store has {}", stored.rows);

    let rate = |time: Duration| records as f64 / time.as_secs_f64();
    let tenths: Vec<_> = memory.chunks(memory.len().div_ceil(10).max(1)).flat_map(|part| part.iter().max()).collect();
    let mut out = std::io::stdout().lock();
    writeln!(out, "acknowledged  {records} records in {sending:.1?}: {:.0} a second", rate(sending))?;
    writeln!(out, "stored        all of them after {whole_run:.1?}: {:.0} a second", rate(whole_run))?;
    writeln!(
        out,
        "size          {} MB sent, {} MB stored in {} files",
        load.sent_bytes.load(Relaxed) / 1_000_000,
        stored.bytes / 1_000_000,
        stored.files
    )?;
    writeln!(out, "connections   {open} held to the end")?;
    writeln!(out, "processor     {:.2} µs a record in the server", processor.as_secs_f64() * 1e6 / records as f64)?;
    Ok(writeln!(out, "memory        {peak} MiB at most; in each tenth of the run {tenths:?}")?)
}

fn is_silence(error: std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::WouldBlock
}

async fn connect(address: SocketAddr, count: usize) -> Result<Vec<TcpStream>> {
    let mut connections = Vec::new();
    for _ in 0..count {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        connections.push(stream);
    }
    Ok(connections)
}

/// Sends a chunk and waits for its ack whenever it is this connection's turn. Gives the connection back, still open.
async fn send(mut stream: TcpStream, load: Arc<Load>) -> Result<TcpStream> {
    loop {
        let _turn = load.turns.acquire().await?;
        let number = load.next_chunk.fetch_add(1, Relaxed);
        let chunk = &load.chunks[number as usize % load.chunks.len()];
        let before = load.offered.fetch_add(chunk.records, Relaxed);
        let due =
            load.started + Duration::from_secs_f64(load.rate.map_or(0.0, |rate| before as f64 / rate.get() as f64));
        if before >= load.max_records || due.max(Instant::now()) >= load.deadline {
            return Ok(stream);
        }
        if due > Instant::now() {
            sleep_until(due).await;
        }
        let exchange = timeout(ACK_TIME, exchange(&mut stream, chunk, number)).await;
        exchange.context("no ack came")?.with_context(|| format!("chunk {number} was not acknowledged"))?;
        load.acknowledged.fetch_add(chunk.records, Relaxed);
        load.sent_bytes.fetch_add(chunk.bytes.len() as u64, Relaxed);
    }
}

async fn exchange(stream: &mut TcpStream, chunk: &Chunk, number: u64) -> Result<()> {
    let mut id = Vec::new();
    rmp::encode::write_str(&mut id, &format!("{number:024}"))?;
    stream.write_all(&chunk.bytes).await?;
    stream.write_all(&id).await?;
    let expected = [b"\x81\xa3ack", &id[..]].concat();
    let mut ack = vec![0; expected.len()];
    stream.read_exact(&mut ack).await?;
    ensure!(ack == expected, "the ack is for another chunk");
    Ok(())
}
