//! TLS for the listeners. A process that runs for months outlives its certificate, so the files are watched.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto};

use crate::TlsFiles;
use crate::monitor::Monitor;

type Modified = [Option<SystemTime>; 3];

pub(crate) struct Tls {
    files: TlsFiles,
    loaded: Mutex<(Modified, TlsAcceptor)>,
}

impl Tls {
    pub(crate) fn load(files: &TlsFiles) -> Result<Tls> {
        Ok(Tls { files: files.clone(), loaded: Mutex::new((modified(files), acceptor(files)?)) })
    }

    /// Files that have changed and cannot be used, as in the middle of a renewal, leave the old ones in force.
    pub(super) fn acceptor(&self, monitor: &Monitor) -> TlsAcceptor {
        let modified = modified(&self.files);
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.0 != modified {
            match acceptor(&self.files) {
                Ok(acceptor) => *loaded = (modified, acceptor),
                Err(error) => monitor.failed("certificate", &error),
            }
        }
        loaded.1.clone()
    }
}

fn modified(files: &TlsFiles) -> Modified {
    [Some(&files.certificate), Some(&files.key), files.client_ca.as_ref()]
        .map(|path| path?.metadata().ok()?.modified().ok())
}

fn acceptor(files: &TlsFiles) -> Result<TlsAcceptor> {
    Ok(Arc::new(tls_config(&files.certificate, &files.key, files.client_ca.as_deref())?).into())
}

/// For a server with these PEM files. With `client_ca`, each client must have a certificate that it signed.
pub fn tls_config(certificate: &Path, key: &Path, client_ca: Option<&Path>) -> Result<ServerConfig> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but is the provider that our HTTP clients use")]
    let provider = Arc::new(crypto::ring::default_provider());
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    let builder = match client_ca {
        Some(path) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates(path)?);
            let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build();
            builder.with_client_cert_verifier(verifier.with_context(|| format!("cannot use {}", path.display()))?)
        }
        None => builder.with_no_client_auth(),
    };
    let chain = certificates(certificate)?;
    let private =
        PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read a key from {}", key.display()))?;
    builder
        .with_single_cert(chain, private)
        .with_context(|| format!("cannot use {} with {}", certificate.display(), key.display()))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let certificates = read.with_context(|| format!("cannot read certificates from {}", path.display()))?;
    ensure!(!certificates.is_empty(), "{} holds no certificate in PEM form", path.display());
    Ok(certificates)
}
