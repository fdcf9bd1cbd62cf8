//! The way from a connection to the spool.

use crossbeam_channel::Sender;
use tokio::sync::{Semaphore, oneshot};

use crate::backlog::Backlog;
use crate::reject::Rejection;
use crate::spool::{Parcel, Request};

pub(crate) struct Intake {
    /// Bounds the threads that decode, and with them the unpacked messages in memory.
    decoders: std::sync::Arc<Semaphore>,
    backlog: Backlog,
    spool: Sender<Request>,
}

/// Resolves once the parcels are synced.
pub(super) type Synced = oneshot::Receiver<()>;

impl Intake {
    pub(crate) fn new(threads: usize, backlog: Backlog, spool: Sender<Request>) -> Intake {
        Intake { decoders: Semaphore::new(threads.clamp(1, 4)).into(), backlog, spool }
    }

    /// Runs `decode` on a blocking thread when the backlog has room, and spools the parcels that it made, even if it
    /// went on to fail. If any has a receipt, it returns only when they are synced.
    pub(super) async fn accept<T: Send + 'static>(
        &self,
        decode: impl FnOnce(&mut Vec<Parcel>) -> T + Send + 'static,
    ) -> Result<T, Rejection> {
        let turn = self.decoders.clone().acquire_owned().await.map_err(|_| Rejection::unavailable())?;
        self.backlog.room().await;
        let (backlog, spool) = (self.backlog.clone(), self.spool.clone());
        let decoded = tokio::task::spawn_blocking(move || {
            let mut parcels = Vec::new();
            let outcome = decode(&mut parcels);
            let synced = submit(parcels, &backlog, &spool);
            drop(turn);
            (outcome, synced)
        });
        let (outcome, synced) = decoded.await.map_err(|_| Rejection::unavailable())?;
        if let Some(synced) = synced {
            synced.await.map_err(|_| Rejection::unavailable())?;
        }
        Ok(outcome)
    }
}

fn submit(parcels: Vec<Parcel>, backlog: &Backlog, spool: &Sender<Request>) -> Option<Synced> {
    let (told, synced) = parcels.iter().any(|parcel| parcel.receipt.is_some()).then(oneshot::channel).unzip();
    let with_ticket = |parcel: Parcel| {
        let ticket = backlog.ticket(parcel.chunk.0.len());
        (parcel, ticket)
    };
    // If the spool is gone, so is `told`, and whoever waits learns it that way.
    let _ = spool.send(Request { parcels: parcels.into_iter().map(with_ticket).collect(), synced: told });
    synced
}
