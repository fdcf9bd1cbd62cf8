//! Puts the stages together, and takes them apart in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use logweir_core::ReadOptions;
use logweir_kube::Cluster;
use logweir_store::{Merge, Snapshot, Store};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::alert::Alerts;
use super::backlog::Backlog;
use super::follow::{Follower, Outlet, follow_stdin};
use super::kubernetes::{self, is_cluster};
use super::monitor::{Console, Monitor};
use super::net::{Intake, Listener, Memory, Server, Tls, allow_open_files, serve_status};
use super::rounds::{Destination, Rounds, keep_up, merge};
use super::rows::Maker;
use super::spool::{Folder, Spool};
use super::{Options, Protocol};

/// After the signal to stop, how long clients that keep sending are still read,
const CLOSING_TIME: Duration = Duration::from_secs(2);
/// how long the store gets to take the rest,
const DRAINING_TIME: Duration = Duration::from_secs(15);
/// and how long the last merge may take. With the alerts' last delivery, that fits the 30 s that Kubernetes allows.
const MERGING_TIME: Duration = Duration::from_secs(8);

/// Runs until `stop` resolves, or standard input ends if it is the only input; then stores what it has accepted.
pub async fn run(options: Options, console: impl Console, stop: impl Future<Output = ()>) -> Result<()> {
    let monitor = Arc::new(Monitor::new(console));
    monitor.metrics.start_signatures(&options.read.catalogue);
    let (tls, listeners) = prepare(&options, &monitor).await?;
    let (status, senders): (Vec<_>, _) = listeners.into_iter().partition(|one| one.protocol == Protocol::Metrics);
    let cluster = kubernetes::connect(&options.paths).await?;
    let storage = Storage::open(&options, &monitor).await?;
    let mut stages = Stages::start(&options, storage, &monitor).await?;
    // Dropping the stages, however this function ends, stops their threads.
    let _guards = [&stages.stopping, &stages.closing, &stages.given_up].map(|token| token.clone().drop_guard());
    let addresses: Vec<_> = senders.iter().chain(&status).map(|one| (one.protocol, one.address)).collect();
    stages.serve(&options, tls, senders, cluster, &monitor);
    status.into_iter().for_each(|listener| drop(stages.background.spawn(serve_status(listener, monitor.clone()))));
    monitor.is_serving.store(true, Ordering::Relaxed);
    addresses.into_iter().for_each(|(protocol, address)| monitor.console.listening(protocol, address));

    let (stopping, closing) = (stages.stopping.clone(), stages.closing.clone());
    let (unwanted, alerts) = (stages.unwanted.clone(), &options.alerts);
    let only_prints = options.store.is_none() && alerts.webhooks.is_empty() && alerts.alertmanagers.is_empty();
    let patience = async {
        tokio::select! {
            () = stop => {}
            () = unwanted.cancelled(), if only_prints => {}
        }
        monitor.is_serving.store(false, Ordering::Relaxed);
        stopping.cancel();
        sleep(CLOSING_TIME).await;
        closing.cancel();
        sleep(DRAINING_TIME - CLOSING_TIME).await;
    };
    let drained = tokio::select! {
        drained = stages.drain() => drained,
        () = patience => Err(anyhow!(
            "stopped before the store had taken everything; acknowledged records stay in the spool for the next start"
        )),
    };
    stages.finish(drained.is_ok(), &monitor).await;
    drained
}

/// Does all that can fail for a wrong flag before anything is written.
async fn prepare(options: &Options, monitor: &Monitor) -> Result<(Option<Tls>, Vec<Listener>)> {
    for &(protocol, address) in &options.listeners {
        options.access.check(protocol, address)?;
    }
    for path in options.paths.iter().filter(|path| !is_stdin(path) && !is_cluster(path)) {
        match path.metadata() {
            Ok(found) => {
                ensure!(found.is_file() || found.is_dir(), "{} is no file or folder; pipe it to -", path.display())
            }
            Err(error) => monitor.console.warning(&format!("waiting for {}: {error}", path.display())),
        }
    }
    let (files, connections) = (allow_open_files(), options.limits.connections);
    if files < connections as u64 && !options.listeners.is_empty() {
        monitor.console.warning(&format!("only {files} files may be open, too few for {connections} connections"));
    }
    let tls = options.access.tls.as_ref().map(Tls::load).transpose()?;
    let mut listeners = Vec::new();
    for &(protocol, address) in &options.listeners {
        listeners.push(Listener::bind(protocol, address, tls.is_some()).await?);
    }
    Ok((tls, listeners))
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

struct Storage {
    destination: Destination,
    folder: Arc<Folder>,
    /// Taken under the spool's lock, so that it has the last commit of the run before.
    snapshot: Snapshot,
}

impl Storage {
    async fn open(options: &Options, monitor: &Monitor) -> Result<Option<Storage>> {
        let Some(location) = options.store.clone() else {
            if options.listeners.iter().any(|(protocol, _)| *protocol != Protocol::Metrics) {
                monitor.console.warning("there is no --store: records are acknowledged, alerted on and then dropped");
            }
            return Ok(None);
        };
        let store = Store::open_or_create(&location).await?;
        let (chosen, is_local) = (options.spool.clone(), location.is_dir());
        let folder = Arc::new(spawn_blocking(move || Folder::open(&location, chosen.as_deref())).await??);
        if !is_local && options.spool.is_none() {
            monitor.console.note(&format!("the spool is {}; it must outlast a restart", folder.path.display()));
        }
        let snapshot = store.snapshot().await?;
        Ok(Some(Storage { destination: Destination { store, writer: folder.writer.clone() }, folder, snapshot }))
    }
}

struct Stages {
    read: watch::Receiver<ReadOptions>,
    storage: Option<Storage>,
    /// The spool and the backlog's end, until the inputs are given them.
    unstarted: Option<(Spool, Backlog)>,
    /// What reads files, standard input and a running cluster.
    readers: JoinSet<Result<()>>,
    spool: Option<JoinHandle<Spool>>,
    rounds: JoinHandle<Result<()>>,
    alerts: super::alert::Running,
    /// Tasks that run until they are dropped.
    background: JoinSet<()>,
    stopping: CancellationToken,
    closing: CancellationToken,
    given_up: CancellationToken,
    /// Nobody reads the alerts that are printed.
    unwanted: CancellationToken,
}

impl Stages {
    /// Starts all but the inputs, and queues what the run before left in the spool.
    async fn start(options: &Options, storage: Option<Storage>, monitor: &Arc<Monitor>) -> Result<Stages> {
        let folder = storage.as_ref().map(|storage| storage.folder.clone());
        let position = storage.as_ref().map_or(0, |storage| storage.destination.position(&storage.snapshot));
        let (committed, unwanted) = (Arc::new(AtomicI64::new(position)), CancellationToken::new());
        let (backlog, jobs) = Backlog::new(monitor.metrics.backlog_bytes.clone());
        let mut spool = Spool::new(folder.as_deref(), committed.clone(), monitor.clone())?;
        let (spool, backlog) = spawn_blocking(move || spool.recover(&backlog).map(|()| (spool, backlog))).await??;

        let read = options.reloads.clone().unwrap_or_else(|| watch::channel(options.read.clone()).1);
        let alerts = Alerts::start(options, read.clone(), folder, monitor, unwanted.clone())?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(options.read.threads).build();
        let maker = Maker {
            read: read.clone(),
            has_state: options.paths.iter().any(|path| is_cluster(path)),
            is_storing: storage.is_some(),
            // A chunk that comes from now on is new, whatever a clock that was set back makes its position.
            seen_through: alerts.alerts.seen_through().await.min(spool.last_position()),
            threads: threads.context("cannot start threads")?,
            monitor: monitor.clone(),
        };
        let rounds = Rounds {
            maker: Arc::new(maker),
            gate: backlog.gate.clone(),
            destination: storage.as_ref().map(|storage| storage.destination.clone()),
            committed,
            alerts: alerts.alerts.clone(),
            monitor: monitor.clone(),
        };
        let mut background = JoinSet::new();
        if let Some(storage) = &storage {
            background.spawn(keep_up(storage.destination.store.clone(), options.retention, monitor.clone()));
        }
        let [stopping, closing, given_up] = std::array::from_fn(|_| CancellationToken::new());
        Ok(Stages {
            read,
            storage,
            unstarted: Some((spool, backlog)),
            readers: JoinSet::new(),
            spool: None,
            rounds: tokio::spawn(rounds.run(jobs)),
            alerts,
            background,
            stopping,
            closing,
            given_up,
            unwanted,
        })
    }

    fn serve(
        &mut self,
        options: &Options,
        tls: Option<Tls>,
        listeners: Vec<Listener>,
        cluster: Option<Cluster>,
        monitor: &Arc<Monitor>,
    ) {
        let Some((mut spool, backlog)) = self.unstarted.take() else { return };
        // Every request holds tickets of the backlog, which is what bounds this channel.
        let (to_spool, requests) = crossbeam_channel::unbounded();
        let server = Arc::new(Server {
            access: options.access.clone(),
            limits: options.limits,
            tls,
            memory: Memory::new(),
            intake: Intake::new(options.read.threads, backlog.clone(), to_spool),
            monitor: monitor.clone(),
            stopping: self.stopping.clone(),
            closing: self.closing.clone(),
        });
        listeners.into_iter().for_each(|listener| drop(tokio::spawn(listener.serve(server.clone()))));
        self.follow(options, cluster, &backlog, monitor);
        let given_up = self.given_up.clone();
        self.spool = Some(spawn_blocking(move || {
            spool.serve(&requests, &backlog, &given_up);
            spool
        }));
    }

    fn follow(&mut self, options: &Options, cluster: Option<Cluster>, backlog: &Backlog, monitor: &Arc<Monitor>) {
        let outlet = || Outlet::new(self.read.clone(), backlog.clone(), monitor.clone());
        if let Some(cluster) = cluster {
            let past = self.storage.as_ref().map(|it| {
                kubernetes::Past::new(it.destination.store.clone(), it.snapshot.positions(&it.folder.writer))
            });
            let (alerts, stopping) = (self.alerts.alerts.clone(), self.stopping.clone());
            let on_state = move |state| alerts.set_state(state);
            self.readers.spawn(kubernetes::follow(cluster, [outlet(), outlet()], past, on_state, stopping));
        }
        let local = options.paths.iter().filter(|path| !is_cluster(path));
        let (stdin, roots): (Vec<PathBuf>, Vec<_>) = local.cloned().partition(|path| is_stdin(path));
        if !stdin.is_empty() {
            let (outlet, stopping) = (outlet(), self.stopping.clone());
            self.readers.spawn_blocking(move || follow_stdin(outlet, &stopping));
        }
        if !roots.is_empty() {
            let own: Vec<&Path> = options.store.iter().chain(&options.spool).map(PathBuf::as_path).collect();
            let positions = self.storage.iter().flat_map(|storage| storage.snapshot.positions(&storage.folder.writer));
            let store = self.storage.as_ref().map(|storage| storage.destination.store.clone());
            let (follower, stopping) = (Follower::new(roots, &own, positions, store, outlet()), self.stopping.clone());
            self.readers.spawn_blocking(move || {
                follower.run(&stopping);
                Ok(())
            });
        }
    }

    /// Waits until the inputs have ended and the store has all that they gave.
    async fn drain(&mut self) -> Result<()> {
        (&mut self.rounds).await??;
        if let Some(spool) = self.spool.take() {
            let spool = spool.await?;
            spawn_blocking(move || spool.close()).await?;
        }
        while let Some(read) = self.readers.join_next().await {
            read??;
        }
        Ok(())
    }

    async fn finish(mut self, is_drained: bool, monitor: &Monitor) {
        self.rounds.abort();
        self.background.shutdown().await;
        self.alerts.finish(is_drained && !self.stopping.is_cancelled()).await;
        if let Some(storage) = self.storage.filter(|_| is_drained) {
            // What this leaves undone is in the store all the same, and the next merge finishes it.
            let _ = timeout(MERGING_TIME, merge(&storage.destination.store, Merge::Unmerged, monitor)).await;
        }
    }
}
