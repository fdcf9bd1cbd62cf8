//! TLS, the password and the rest of a connection's start.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion_postgres::pgwire::api::auth::sasl::SASLAuthStartupHandler;
use datafusion_postgres::pgwire::api::auth::sasl::scram::{
    SCRAM_ITERATIONS, ScramAuth, gen_salted_password, random_nonce,
};
use datafusion_postgres::pgwire::api::auth::{
    self, AuthSource, DefaultServerParameterProvider, LoginInfo, StartupHandler,
};
use datafusion_postgres::pgwire::api::{
    ClientInfo, PgWireConnectionState, PidSecretKeyGenerator, RandomPidSecretKeyGenerator,
};
use datafusion_postgres::pgwire::error::PgWireResult;
use datafusion_postgres::pgwire::messages::PgWireFrontendMessage;
use datafusion_postgres::pgwire::tokio::TlsAcceptor;
use tokio::sync::OwnedSemaphorePermit;

use super::errors::{self, fatal};
use super::socket::{Socket, receive};
use super::{Shared, settings};

pub(super) fn tls_acceptor(certificate: &Path, key: &Path) -> anyhow::Result<TlsAcceptor> {
    let mut config = logweir_pipeline::tail::tls_config(certificate, key, None)?;
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(Arc::new(config).into())
}

/// The one password, as SCRAM needs it. Any user name goes with it.
#[derive(Debug)]
pub(super) struct Password(auth::Password);

impl Password {
    pub(super) fn new(password: &str) -> Password {
        let salt = random_nonce().into_bytes();
        let salted = gen_salted_password(password, &salt, SCRAM_ITERATIONS);
        Password(auth::Password::new(Some(salt), salted))
    }
}

#[async_trait]
impl AuthSource for Password {
    async fn get_password(&self, _: &LoginInfo) -> PgWireResult<auth::Password> {
        Ok(self.0.clone())
    }
}

/// The client's seat, or `None` if it only came to cancel a query, or left. After an error it must be sent away.
pub(super) async fn log_in(socket: &mut Socket, shared: &Shared) -> PgWireResult<Option<OwnedSemaphorePermit>> {
    let startup = match receive(socket).await? {
        Some(PgWireFrontendMessage::Startup(startup)) => startup,
        Some(PgWireFrontendMessage::CancelRequest(request)) => {
            shared.connections.cancel(request.pid, &request.secret_key).await;
            return Ok(None);
        }
        _ => return Ok(None),
    };
    if shared.tls.is_some() && !socket.is_secure() {
        return Err(fatal(
            errors::NOT_AUTHORISED,
            "this server takes only TLS; connect with sslmode=require or stricter",
        ));
    }
    let Ok(seat) = shared.seats.clone().try_acquire_owned() else {
        return Err(fatal(errors::TOO_MANY_CONNECTIONS, "there are as many connections as --max-connections allows"));
    };
    let Some(password) = &shared.password else {
        auth::protocol_negotiation(socket, &startup).await?;
        auth::save_startup_parameters_to_metadata(socket, &startup);
        let (pid, secret) = RandomPidSecretKeyGenerator::default().generate(socket);
        socket.set_pid_and_secret_key(pid, secret);
        auth::finish_authentication(socket, &server_parameters()).await?;
        return Ok(Some(seat));
    };
    let scram = SASLAuthStartupHandler::new(Arc::new(server_parameters())).with_scram(ScramAuth::new(password.clone()));
    scram.on_startup(socket, PgWireFrontendMessage::Startup(startup)).await?;
    while !matches!(socket.state(), PgWireConnectionState::ReadyForQuery) {
        let Some(message @ PgWireFrontendMessage::PasswordMessageFamily(_)) = receive(socket).await? else {
            return Ok(None);
        };
        scram.on_startup(socket, message).await?;
    }
    Ok(Some(seat))
}

fn server_parameters() -> DefaultServerParameterProvider {
    let mut parameters = DefaultServerParameterProvider::default();
    parameters.server_version = settings::SERVER_VERSION.into();
    parameters.time_zone = "UTC".into();
    parameters.is_superuser = false;
    parameters.default_transaction_read_only = true;
    parameters
}
