//! Limits, secrets and TLS.

use std::io::Write;
use std::net::TcpStream;
use std::sync::Arc;

use rcgen::{CertifiedKey, KeyPair};
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned, crypto};

use super::client::{await_close, chunk, deliver, gzip, line, lines, log_in, packed, post, read_response};
use super::process::{ANY_PORT, Tail, count_distinct, messages};
use crate::support::{Scratch, command, logweir};

#[test]
fn a_bad_forward_client_is_cut_off_and_counted_while_the_others_go_on() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let limits = ["--max-message-size", "64K", "--stall-timeout", "2s"];
    let mut tail = Tail::start(&[&["--store", &store, "--forward", ANY_PORT][..], &limits].concat());
    let mut good = tail.connect("forward");
    let whole = chunk("app", "id", &lines("bad", 5));
    for (reason, bytes) in [
        ("malformed", b"GET / HTTP/1.1\r\n\r\n".to_vec()),
        ("oversized", chunk("app", "id", &lines("bad", 2000))),
        ("unpacked_size", packed("id", "gzip", &gzip(&vec![0; 1 << 20]))),
        ("nesting", vec![0x91; 1000]),
        ("stalled", whole[..whole.len() - 1].to_vec()),
    ] {
        let mut bad = tail.connect("forward");
        // The server may close before it has all been sent.
        let _ = bad.write_all(&bytes);
        deliver(&mut good, reason, &lines(reason, 1)).unwrap();
        assert_eq!(await_close(&mut bad), b"", "{reason}");
        tail.await_rejections(reason, 1);
    }
    for _ in 0..100 {
        tail.connect("forward").write_all(b"\x92\x01\x02").unwrap();
    }
    tail.await_rejections("malformed", 101);
    tail.stop();
    assert!((5..15).contains(&tail.stderr().matches("cut off").count()), "{}", tail.stderr());
    assert_eq!(count_distinct(&store), 5);
}

#[test]
fn a_bad_request_gets_the_status_that_fits_and_stores_nothing() {
    let scratch = Scratch::new();
    let store = scratch.path("store");
    let mut tail =
        Tail::start(&["--store", &store, "--http", ANY_PORT, "--max-message-size", "64K", "--stall-timeout", "2s"]);
    let (json, zipped) = ("Content-Type: application/json", "Content-Encoding: gzip");
    for (status, header, body) in [
        (400, json, br#"[{"log":"good"},{"log":"#.to_vec()),
        (400, json, br#"[{"log":"good"},7]"#.to_vec()),
        (400, json, vec![b'['; 1000]),
        (400, zipped, b"not gzip".to_vec()),
        (400, "Content-Encoding: br", b"{}".to_vec()),
        (413, zipped, gzip(&vec![b' '; 1 << 20])),
        (200, json, br#"{"log":"kept"}"#.to_vec()),
    ] {
        assert_eq!(post(&mut tail.connect("http"), &[header], &body), status, "{}", String::from_utf8_lossy(&body));
    }
    for (status, length) in [(413, 1 << 30), (408, 10)] {
        let mut stream = tail.connect("http");
        write!(stream, "POST / HTTP/1.1\r\nContent-Length: {length}\r\n\r\n").unwrap();
        assert_eq!(read_response(&mut stream).0, status);
    }
    tail.await_rejections("malformed", 4);
    tail.stop();
    assert_eq!(messages(&store), ["kept"]);
}

#[test]
fn a_connection_too_many_is_closed_and_so_is_an_idle_one() {
    let tail = Tail::start(&["--forward", ANY_PORT, "--max-connections", "2", "--idle-timeout", "3s"]);
    let mut streams = [(); 3].map(|()| tail.connect("forward"));
    streams.iter_mut().for_each(|stream| drop(await_close(stream)));
    tail.await_rejections("connections", 1);
    tail.await_rejections("idle", 2);
    deliver(&mut tail.connect("forward"), "id", &lines("a", 1)).unwrap();
}

#[test]
fn only_a_sender_with_the_secret_gets_records_in() {
    let scratch = Scratch::new();
    let (store, key) = (scratch.path("store"), scratch.write("key", "s3cret-key\r\n"));
    let mut with_secrets = command();
    with_secrets.env("LOGWEIR_TOKEN", "s3cret-token").env("LOGWEIR_USERS", "node:s3cret:password");
    let args = ["--store", &store, "--forward", ANY_PORT, "--http", ANY_PORT, "--shared-key-file", &key];
    let mut tail = Tail::start_as(with_secrets, &args);
    for (key, password, is_right) in
        [("wrong", "s3cret:password", false), ("s3cret-key", "wrong", false), ("s3cret-key", "s3cret:password", true)]
    {
        let mut stream = tail.connect("forward");
        assert_eq!(log_in(&mut stream, key, "node", password), is_right);
        assert_eq!(deliver(&mut stream, "id", &[line("info", 0, "forward")]).is_ok(), is_right);
    }
    let mut without_key = tail.connect("forward");
    without_key.write_all(&chunk("app", "other", &lines("no key", 1))).unwrap();
    await_close(&mut without_key);
    for (header, status) in
        [("Accept: */*", 401), ("Authorization: Bearer s3cret", 401), ("Authorization: bearer s3cret-token", 200)]
    {
        assert_eq!(post(&mut tail.connect("http"), &[header], format!("http {status}")), status);
    }
    tail.await_rejections("unauthorized", 5);
    tail.stop();
    assert_eq!(messages(&store), ["forward", "http 200"]);
    assert!(!tail.stderr().contains("s3cret"), "{}", tail.stderr());
    let empty = scratch.write("empty", "\n");
    logweir(["tail", "--http", ANY_PORT, "--token-file", &empty]).exits(2).complains("is empty");
}

type Identity = CertifiedKey<KeyPair>;

fn identity() -> Identity {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

fn secure(stream: TcpStream, server: &Identity, client: Option<&Identity>) -> StreamOwned<ClientConnection, TcpStream> {
    let mut roots = RootCertStore::empty();
    roots.add(server.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "it is the provider that logweir is built with")]
    let builder = ClientConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let config = match client {
        Some(client) => {
            let key = PrivateKeyDer::try_from(client.signing_key.serialize_der()).unwrap();
            builder.with_client_auth_cert(vec![client.cert.der().clone()], key).unwrap()
        }
        None => builder.with_no_client_auth(),
    };
    StreamOwned::new(ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap(), stream)
}

/// Writes the files, and returns the flags that name them.
pub(super) fn install(server: &Identity, scratch: &Scratch) -> [String; 2] {
    let (certificate, key) = (server.cert.pem(), server.signing_key.serialize_pem());
    [
        format!("--tls-cert={}", scratch.write("tls.crt", certificate)),
        format!("--tls-key={}", scratch.write("tls.key", key)),
    ]
}

#[test]
fn tls_covers_every_input_and_a_renewed_certificate_is_taken_up() {
    let (scratch, server) = (Scratch::new(), identity());
    let (store, [certificate, key]) = (scratch.path("store"), install(&server, &scratch));
    let listeners = ["--forward", ANY_PORT, "--http", ANY_PORT, "--syslog", ANY_PORT];
    let mut tail = Tail::start(&[&["--store", &store, &certificate, &key][..], &listeners].concat());
    deliver(&mut secure(tail.connect("forward"), &server, None), "a", &lines("a", 3000)).unwrap();
    assert_eq!(post(&mut secure(tail.connect("http"), &server, None), &[], "over http"), 200);
    let mut syslog = secure(tail.connect("syslog"), &server, None);
    syslog.write_all(b"<14>Mar 14 09:26:01 host app: over syslog\n").unwrap();
    let mut plain = tail.connect("forward");
    plain.write_all(&chunk("app", "plain", &lines("plain", 1))).unwrap();
    tail.await_rejections("tls", 1);

    let renewed = identity();
    install(&renewed, &scratch);
    deliver(&mut secure(tail.connect("forward"), &renewed, None), "b", &lines("b", 1)).unwrap();
    tail.stop();
    assert_eq!(count_distinct(&store), 3003);
}

#[test]
fn with_a_client_authority_a_sender_needs_its_certificate() {
    let (scratch, server, client) = (Scratch::new(), identity(), identity());
    let ([certificate, key], authority) = (install(&server, &scratch), scratch.write("ca.crt", client.cert.pem()));
    let tail = Tail::start(&["--forward", ANY_PORT, &certificate, &key, "--tls-client-ca", &authority]);
    for (shown, is_taken) in [(None, false), (Some(&identity()), false), (Some(&client), true)] {
        let mut stream = secure(tail.connect("forward"), &server, shown);
        assert_eq!(deliver(&mut stream, "id", &lines("a", 1)).is_ok(), is_taken);
    }
    tail.await_rejections("tls", 2);
}
