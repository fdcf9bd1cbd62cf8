//! An S3 server of the test's own, on loopback.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{self, Finished, Scratch};

const KEY: &str = "logweir-test";
const SECRET: &str = "logweir-test-secret";

/// A process that ends with the test.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// It has one bucket, `logs`.
pub(crate) struct Minio {
    process: Option<Running>,
    pub(crate) address: String,
    pub(crate) scratch: Scratch,
}

impl Minio {
    pub(crate) fn start() -> Minio {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut minio = Minio { process: None, address, scratch: Scratch::new() };
        std::fs::create_dir_all(minio.scratch.path("data/logs")).unwrap();
        minio.restart();
        minio
    }

    pub(crate) fn kill(&mut self) {
        self.process = None;
    }

    pub(crate) fn restart(&mut self) {
        let mut command = Command::new("minio");
        command.args(["server", "--quiet", "--address", &self.address, &self.scratch.path("data")]);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.scratch.path(""));
        command.envs([("MINIO_ROOT_USER", KEY), ("MINIO_ROOT_PASSWORD", SECRET), ("MINIO_CI_CD", "on")]);
        // No second port, and no call to anywhere.
        command.envs(["MINIO_BROWSER", "MINIO_UPDATE", "MINIO_CALLHOME_ENABLE"].map(|name| (name, "off")));
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().expect("minio is on the PATH");
        self.process = Some(Running(child));
        wait_until("MinIO is ready", || self.is_ready().unwrap_or(false));
    }

    fn is_ready(&self) -> std::io::Result<bool> {
        let (mut connection, mut answer) = (TcpStream::connect(&self.address)?, String::new());
        write!(connection, "GET /minio/health/cluster HTTP/1.0\r\nHost: {}\r\n\r\n", self.address)?;
        connection.read_to_string(&mut answer)?;
        Ok(answer.starts_with("HTTP/1.0 200"))
    }

    /// logweir with this endpoint and its keys and no other setting, so that it can reach nothing else.
    pub(crate) fn command(&self) -> Command {
        let mut command = support::command();
        command.env_clear().env("AWS_ENDPOINT_URL", format!("http://{}", self.address));
        command.envs([("AWS_ACCESS_KEY_ID", KEY), ("AWS_SECRET_ACCESS_KEY", SECRET)]);
        command
    }

    pub(crate) fn logweir(&self, args: &[&str]) -> Finished {
        self.command().args(args).output().unwrap().into()
    }

    pub(crate) fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        let (file, url) = (self.scratch.write("upload", content), format!("http://{}/logs/{key}", self.address));
        let mut curl = Command::new("curl");
        curl.args([
            "-q",
            "-fsS",
            "--noproxy",
            "*",
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "--user",
            &format!("{KEY}:{SECRET}"),
        ]);
        curl.args(["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-T", &file, &url]);
        assert!(curl.status().unwrap().success());
    }
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
