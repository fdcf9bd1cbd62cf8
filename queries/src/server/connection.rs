//! One client, from its login to its end: the limits, transactions, and the simple protocol.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion_postgres::pgwire::api::portal::Format;
use datafusion_postgres::pgwire::api::query::{send_partial_query_response, send_ready_for_query};
use datafusion_postgres::pgwire::api::results::Tag;
use datafusion_postgres::pgwire::api::{ClientInfo, ConnectionHandle};
use datafusion_postgres::pgwire::error::{ErrorInfo, PgWireError, PgWireResult};
use datafusion_postgres::pgwire::messages::response::{EmptyQueryResponse, TransactionStatus};
use datafusion_postgres::pgwire::messages::{PgWireBackendMessage as Reply, PgWireFrontendMessage as Message};
use datafusion_postgres::pgwire::tokio::server::negotiate_tls;
use futures::{FutureExt, SinkExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::timeout;

use super::errors::{self, error, fatal};
use super::prepared::{Portal, Prepared};
use super::request::{self, Action, Request};
use super::settings::Settings;
use super::socket::{PATIENCE, Socket, receive};
use super::wire::{self, Columns};
use super::{Shared, login};

pub(super) struct Connection {
    pub(super) socket: Socket,
    pub(super) shared: Arc<Shared>,
    pub(super) settings: Settings,
    pub(super) statements: HashMap<String, Prepared>,
    pub(super) portals: HashMap<String, Portal>,
    status: TransactionStatus,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// The client has been told that we are ready.
    Ready,
    /// Within a run of messages of the extended protocol.
    Extended,
    /// One of those has failed, so the rest of the run is passed over.
    Skipping,
}

pub(super) async fn serve(stream: TcpStream, shared: Arc<Shared>, mut stopping: watch::Receiver<bool>) {
    let start = async {
        let mut socket = negotiate_tls(stream, shared.tls.clone()).await.ok()??;
        match login::log_in(&mut socket, &shared).await {
            Ok(seat) => Some((socket, seat?)),
            Err(refusal) => complain(&mut socket, refusal).await.and(None),
        }
    };
    let started = tokio::select! {
        started = timeout(PATIENCE, start) => started.ok().flatten(),
        () = stopping.wait_for(|stop| *stop).map(drop) => None,
    };
    let Some((socket, _seat)) = started else { return };
    let (pid, secret) = socket.pid_and_secret_key();
    let (canceller, _registration) = shared.connections.register(pid, secret);
    let (settings, statements, portals) = (Settings::new(shared.timeout), HashMap::new(), HashMap::new());
    let (status, phase) = (TransactionStatus::Idle, Phase::Ready);
    Connection { socket, shared, settings, statements, portals, status, phase }.converse(&canceller, stopping).await;
}

/// Sends an error. `None` means that the connection is over.
async fn complain(socket: &mut Socket, error: PgWireError) -> Option<()> {
    let info = ErrorInfo::from(error);
    let is_fatal = info.is_fatal();
    timeout(PATIENCE, socket.send(Reply::ErrorResponse(info.into()))).await.ok()?.ok().filter(|()| !is_fatal)
}

impl Connection {
    async fn converse(&mut self, canceller: &ConnectionHandle, mut stopping: watch::Receiver<bool>) -> Option<()> {
        loop {
            let received = tokio::select! {
                biased;
                () = stopping.wait_for(|stop| *stop).map(drop), if self.phase == Phase::Ready => {
                    Err(fatal(errors::SHUTDOWN, "the server is stopping"))
                }
                received = receive(&mut self.socket) => received,
            };
            let message = match received {
                Ok(None | Some(Message::Terminate(_))) => return None,
                Ok(Some(message)) => message,
                Err(error) => return complain(&mut self.socket, error).await,
            };
            let ends_run = matches!(message, Message::Query(_) | Message::Sync(_));
            if self.phase != Phase::Skipping {
                self.phase = Phase::Extended;
                if let Err(error) = self.answer_in_time(message, canceller).await {
                    complain(&mut self.socket, error).await?;
                    self.status = self.status.to_error_state();
                    self.phase = Phase::Skipping;
                }
            }
            if ends_run {
                self.ready().await?;
            }
        }
    }

    /// Dropping the answer stops the query, at any point from planning to the last row sent.
    async fn answer_in_time(&mut self, message: Message, canceller: &ConnectionHandle) -> PgWireResult<()> {
        let (cancelled, limit) = (canceller.start_query().await, self.settings.timeout());
        tokio::select! {
            biased;
            Ok(()) = cancelled => Err(error(errors::CANCELLED, "the query was cancelled")),
            () = tokio::time::sleep(limit) => Err(error(errors::CANCELLED, format!("the query passed the time limit of {limit:?}"))),
            answered = self.answer(message) => answered,
        }
    }

    async fn ready(&mut self) -> Option<()> {
        self.phase = Phase::Ready;
        if self.status == TransactionStatus::Idle {
            self.portals.clear();
        }
        timeout(PATIENCE, send_ready_for_query(&mut self.socket, self.status)).await.ok()?.ok()
    }

    async fn answer(&mut self, message: Message) -> PgWireResult<()> {
        match message {
            Message::Query(query) => self.simple_query(&query.query).await,
            Message::Parse(parse) => self.parse(parse).await,
            Message::Bind(bind) => self.bind(bind).await,
            Message::Describe(describe) => self.describe(describe).await,
            Message::Execute(execute) => self.execute(execute).await,
            Message::Close(close) => self.close(close).await,
            Message::Flush(_) => Ok(self.socket.flush().await?),
            Message::Sync(_) => Ok(()),
            _ => Err(fatal(errors::PROTOCOL_VIOLATION, "that message has no place here")),
        }
    }

    async fn simple_query(&mut self, sql: &str) -> PgWireResult<()> {
        let requests = request::parse(sql, &self.shared)?;
        if requests.is_empty() {
            self.reply(Reply::EmptyQueryResponse(EmptyQueryResponse::new())).await?;
        }
        for request in requests {
            let request = request?;
            self.check_transaction(&request)?;
            let (columns, mut rows) = match request {
                Request::Action(action) => {
                    self.act(action).await?;
                    continue;
                }
                Request::Show(name) => {
                    let columns = Columns::new(&wire::setting_schema(&name), &Format::UnifiedText)?;
                    (columns.description(), columns.one_text(&self.settings.show(&name)?)?)
                }
                Request::Query(query) => {
                    let (session, script) = (&self.shared.session, query.script.clone());
                    let rows = session.run_plan(query.plan(session).await?, script).await.map_err(errors::of_query)?;
                    let columns = Columns::new(&rows.schema(), &Format::UnifiedText)?;
                    (columns.description(), columns.stream(rows))
                }
                Request::Copy(query) => {
                    let (session, script) = (&self.shared.session, query.script.clone());
                    let rows = session.run_plan(query.plan(session).await?, script).await.map_err(errors::of_query)?;
                    let columns = Columns::new(&rows.schema(), &Format::UnifiedBinary)?;
                    self.copy_out(columns.stream(rows)).await?;
                    continue;
                }
            };
            self.reply(columns).await?;
            send_partial_query_response(&mut self.socket, &mut rows, 0).await?;
        }
        Ok(())
    }

    /// Transactions isolate nothing here, but drivers count on their states.
    pub(super) fn check_transaction(&self, request: &Request) -> PgWireResult<()> {
        let recovers =
            matches!(request, Request::Action(Action::Commit | Action::Rollback | Action::RollbackToSavepoint));
        if self.status == TransactionStatus::Error && !recovers {
            return Err(error(errors::FAILED_TRANSACTION, "the transaction has failed; end it with ROLLBACK"));
        }
        Ok(())
    }

    pub(super) async fn act(&mut self, action: Action) -> PgWireResult<()> {
        let tag = match action {
            Action::Begin => self.enter(TransactionStatus::Transaction, "BEGIN"),
            Action::Commit if self.status != TransactionStatus::Error => self.enter(TransactionStatus::Idle, "COMMIT"),
            Action::Commit | Action::Rollback => self.enter(TransactionStatus::Idle, "ROLLBACK"),
            Action::RollbackToSavepoint => self.enter(TransactionStatus::Transaction, "ROLLBACK"),
            Action::Set(name, value) => self.settings.set(&name, value.as_deref()).map(|()| "SET")?,
            Action::ResetAll => {
                self.settings.reset();
                "RESET"
            }
            Action::Deallocate(name) => {
                self.statements.retain(|other, _| name.as_ref().is_some_and(|name| name != other));
                "DEALLOCATE"
            }
            Action::DiscardAll => {
                self.settings.reset();
                self.statements.clear();
                "DISCARD ALL"
            }
            Action::Nothing(tag) => tag,
        };
        self.reply(Reply::CommandComplete(Tag::new(tag).into())).await
    }

    fn enter(&mut self, status: TransactionStatus, tag: &'static str) -> &'static str {
        self.status = status;
        tag
    }

    pub(super) async fn reply(&mut self, message: Reply) -> PgWireResult<()> {
        Ok(self.socket.feed(message).await?)
    }
}
