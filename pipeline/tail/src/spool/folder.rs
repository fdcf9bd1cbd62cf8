//! Where the spool lies, and the lock that keeps it to one process.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use etcetera::BaseStrategy;
use xxhash_rust::xxh3::xxh3_64;

/// The name of the default spool within a local store.
const IN_STORE: &str = "_spool";
const LOCK: &str = "lock";
const WRITER: &str = "writer";
/// A process that was just killed may hold its lock for a moment.
const LOCK_WAIT: Duration = Duration::from_secs(3);

pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    /// The name under which the store keeps this spool's position and those of followed files.
    pub(crate) writer: String,
    _lock: File,
}

impl Folder {
    /// The spool of `store`, which must exist: at `chosen`, or else at the default place.
    pub(crate) fn open(store: &Path, chosen: Option<&Path>) -> Result<Folder> {
        let (path, is_in_store) = match chosen {
            Some(path) => (path.to_owned(), false),
            None if store.is_dir() => (store.join(IN_STORE), true),
            None => (in_state_folder(store)?, false),
        };
        let context = || format!("cannot open the spool {}", path.display());
        let lock = lock(&path).with_context(context)?;
        let mut folder = Folder { path: path.clone(), writer: "tail".to_owned(), _lock: lock };
        // A store has one spool of its own, but may have any number elsewhere.
        if !is_in_store {
            folder.writer = folder.own_name().with_context(context)?;
        }
        Ok(folder)
    }

    fn own_name(&self) -> io::Result<String> {
        if let Some(name) = self.read(WRITER)? {
            return Ok(String::from_utf8_lossy(&name).into_owned());
        }
        let name = format!("tail-{}", uuid::Uuid::new_v4().simple());
        self.replace(WRITER, name.as_bytes()).map(|()| name)
    }

    pub(crate) fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        match fs::read(self.path.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    /// After a crash the file has its old content or its new.
    pub(crate) fn replace(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let draft = self.path.join(format!("{name}.new"));
        let mut file = File::create(&draft)?;
        file.write_all(content)?;
        file.sync_data()?;
        fs::rename(draft, self.path.join(name))?;
        File::open(&self.path)?.sync_all()
    }
}

fn lock(folder: &Path) -> Result<File> {
    // It holds logs, and the secrets in them.
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let is_foreign =
        !folder.join(LOCK).exists() && fs::read_dir(folder)?.flatten().any(|entry| entry.file_name() != "lost+found");
    ensure!(!is_foreign, "it holds other files; give --spool an empty folder");
    let lock = File::create(folder.join(LOCK))?;
    File::open(folder.join(".."))?.sync_all()?;
    let started = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_WAIT => std::thread::sleep(LOCK_WAIT / 100),
            Err(TryLockError::WouldBlock) => bail!("another tail is using it; give each its own --spool"),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

fn in_state_folder(store: &Path) -> Result<PathBuf> {
    let state = etcetera::choose_base_strategy().ok().and_then(|folders| folders.state_dir());
    let state = state.context("a store on S3 needs a local folder as well; give --spool")?;
    let name = xxh3_64(store.to_string_lossy().trim_end_matches('/').as_bytes());
    Ok(state.join(format!("logweir/spool-{name:016x}")))
}
