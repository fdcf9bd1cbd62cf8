//! The senders' side of the protocols.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};

use rmp::encode::{write_array_len, write_map_len, write_str, write_uint};
use sha2::{Digest, Sha512};

pub(super) use crate::process::PATIENCE;
pub(super) const START: u64 = 1_773_480_000;

pub(super) fn connect(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

/// A zap record, `second` seconds after [`START`].
pub(super) fn line(level: &str, second: u64, message: &str) -> String {
    format!(r#"{{"level":"{level}","ts":{},"msg":"{message}"}}"#, START + second)
}

/// `count` lines whose messages no other `name` has.
pub(super) fn lines(name: impl std::fmt::Display, count: u64) -> Vec<String> {
    (0..count).map(|index| line("info", index, &format!("record {name}-{index}"))).collect()
}

/// `[time, {"log": line}]` for each line, back to back.
pub(super) fn entries(lines: &[String]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for line in lines {
        write_array_len(&mut bytes, 2).unwrap();
        write_uint(&mut bytes, START).unwrap();
        write_map_len(&mut bytes, 1).unwrap();
        bytes.extend(texts(&["log", line]));
    }
    bytes
}

pub(super) fn texts(texts: &[&str]) -> Vec<u8> {
    let mut bytes = Vec::new();
    texts.iter().for_each(|text| write_str(&mut bytes, text).unwrap());
    bytes
}

/// A message in Forward mode.
pub(super) fn chunk(tag: &str, id: &str, lines: &[String]) -> Vec<u8> {
    let mut count = Vec::new();
    write_array_len(&mut count, lines.len() as u32).unwrap();
    [vec![0x93], texts(&[tag]), count, entries(lines), vec![0x81], texts(&["chunk", id])].concat()
}

/// A message in PackedForward mode, or with `compressed` "gzip" in CompressedPackedForward mode.
pub(super) fn packed(id: &str, compressed: &str, entries: &[u8]) -> Vec<u8> {
    let mut content = Vec::new();
    rmp::encode::write_bin(&mut content, entries).unwrap();
    [vec![0x93], texts(&["app"]), content, vec![0x82], texts(&["chunk", id, "compressed", compressed])].concat()
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(super) fn await_ack(stream: &mut impl Read, id: &str) -> io::Result<()> {
    let expected = [vec![0x81], texts(&["ack", id])].concat();
    let mut ack = vec![0; expected.len()];
    stream.read_exact(&mut ack)?;
    assert_eq!(ack, expected);
    Ok(())
}

pub(super) fn deliver(stream: &mut (impl Read + Write), id: &str, lines: &[String]) -> io::Result<()> {
    stream.write_all(&chunk("app", id, lines))?;
    await_ack(stream, id)
}

/// Waits for the server to close, and returns what it sent before.
#[track_caller]
pub(super) fn await_close(stream: &mut impl Read) -> Vec<u8> {
    let mut rest = Vec::new();
    if let Err(error) = stream.read_to_end(&mut rest) {
        assert_ne!(error.kind(), io::ErrorKind::WouldBlock, "the connection stayed open");
    }
    rest
}

fn digest(parts: &[&[u8]]) -> String {
    Sha512::digest(parts.concat()).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The shared-key handshake. Says whether the server accepted it and proved that it knows the key too.
pub(super) fn log_in(stream: &mut (impl Read + Write), key: &str, user: &str, password: &str) -> bool {
    let mut read = [0; 1024];
    let length = stream.read(&mut read).unwrap();
    let after = |name: &[u8]| {
        let value = &read[read[..length].windows(name.len()).position(|bytes| bytes == name).unwrap() + name.len()..];
        value[1..=usize::from(value[0])].to_vec()
    };
    let (nonce, user_salt) = (after(b"nonce\xc4"), after(b"auth\xc4"));
    let proof = digest(&[b"salt", b"client", &nonce, key.as_bytes()]);
    let user_proof = digest(&[&user_salt, user.as_bytes(), password.as_bytes()]);
    stream.write_all(&[vec![0x96], texts(&["PING", "client", "salt", &proof, user, &user_proof])].concat()).unwrap();
    let length = stream.read(&mut read).unwrap();
    let host = "logweir-server";
    let server_proof = digest(&[b"salt", host.as_bytes(), &nonce, key.as_bytes()]);
    read[..length] == [b"\x95\xa4PONG\xc3".to_vec(), texts(&["", host, &server_proof])].concat()
}

/// The head and the body of a request or a response, which must state its length.
pub(super) fn read_http(stream: &mut impl Read) -> io::Result<(String, Vec<u8>)> {
    let (mut head, mut byte) = (String::new(), [0]);
    while !head.ends_with("\r\n\r\n") {
        stream.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    let length = head.to_ascii_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body)?;
    Ok((head, body))
}

pub(super) fn read_response(stream: &mut impl Read) -> (u16, String) {
    let (head, body) = read_http(stream).unwrap();
    (head[9..12].parse().unwrap(), String::from_utf8(body).unwrap())
}

/// `start` is the method and the path.
pub(super) fn request(stream: &mut (impl Read + Write), start: &str, headers: &[&str], body: &[u8]) -> (u16, String) {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let head = format!("{start} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    read_response(stream)
}

pub(super) fn post(stream: &mut (impl Read + Write), headers: &[&str], body: impl AsRef<[u8]>) -> u16 {
    request(stream, "POST /", headers, body.as_ref()).0
}
