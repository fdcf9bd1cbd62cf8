//! Each test lays out files as a user would be handed them, and looks at what is discovered.

mod collectors;
mod copies;
mod events;
mod exports;
mod layouts;
mod packings;
mod sniffing;

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use logweir_core::{Content, Part};
use tempfile::TempDir;

use super::{Discovery, Limits, discover};

const UID: &str = "6eec5fff5676507616acd436ba94eee9";

/// `count` lines of klog that differ from those of any other `subject`.
fn log(subject: &str, count: usize) -> String {
    let line =
        |n: usize| format!("I0314 09:26:{:02}.{n:06}       1 main.go:7] {subject} {:x}\n", n % 60, n * 2_654_435_761);
    (0..count).map(line).collect()
}

fn gzip(data: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Files by name. Content that begins with `-> ` stands for a symbolic link.
#[derive(Clone, Default)]
struct Tree(Vec<(String, Vec<u8>)>);

impl Tree {
    fn of(name: impl Into<String>, content: impl AsRef<[u8]>) -> Tree {
        Tree::default().and(name, content)
    }

    fn and(mut self, name: impl Into<String>, content: impl AsRef<[u8]>) -> Tree {
        self.0.push((name.into(), content.as_ref().to_vec()));
        self
    }

    fn link_target(content: &[u8]) -> Option<&str> {
        content.strip_prefix(b"-> ").map(|target| str::from_utf8(target).unwrap())
    }

    fn tar(&self) -> Vec<u8> {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, content) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_mtime(1_700_000_000);
            header.set_size(0);
            if let Some(target) = Tree::link_target(content) {
                header.set_entry_type(tar::EntryType::Symlink);
                archive.append_link(&mut header, name, target).unwrap();
            } else {
                header.set_size(content.len() as u64);
                archive.append_data(&mut header, name, &content[..]).unwrap();
            }
        }
        archive.into_inner().unwrap()
    }

    fn zip(&self) -> Vec<u8> {
        self.fill_zip(zip::ZipWriter::new(std::io::Cursor::new(Vec::new())), zip::CompressionMethod::Deflated)
            .into_inner()
    }

    fn fill_zip<W: Write + std::io::Seek>(&self, mut archive: zip::ZipWriter<W>, method: zip::CompressionMethod) -> W {
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        for (name, content) in &self.0 {
            if let Some(target) = Tree::link_target(content) {
                archive.add_symlink(name, target, options).unwrap();
            } else {
                archive.start_file(name, options).unwrap();
                archive.write_all(content).unwrap();
            }
        }
        archive.finish().unwrap()
    }

    fn write(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        for (name, content) in &self.0 {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match Tree::link_target(content) {
                Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
                None => fs::write(path, content).unwrap(),
            }
        }
        folder
    }

    /// As a folder.
    fn discover(&self) -> Seen {
        Seen::of(self.write(), &[""], &Limits::default())
    }

    /// As a folder, a tar, a compressed tar and a zip, which must all give the same writers and text.
    fn discover_in_every_packing(&self) -> Seen {
        let folder = self.discover();
        for packed in [self.tar(), gzip(self.tar()), self.zip()] {
            let archive = named("bundle", packed);
            assert_eq!(archive.contents(), folder.contents());
            assert_eq!(archive.faults(), folder.faults());
        }
        folder
    }
}

/// One file, named on the command line.
fn named(name: &str, content: impl AsRef<[u8]>) -> Seen {
    Seen::of(Tree::of(name, content).write(), &[name], &Limits::default())
}

struct Seen {
    folder: TempDir,
    discovery: Discovery,
}

impl Seen {
    fn of(folder: TempDir, inputs: &[&str], limits: &Limits) -> Seen {
        let inputs: Vec<PathBuf> = inputs.iter().map(|name| folder.path().join(name)).collect();
        Seen { discovery: discover(&inputs, limits), folder }
    }

    fn short(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.folder.path().display()), "")
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.discovery.logs.iter().flat_map(|log| &log.parts)
    }

    fn names(&self) -> Vec<String> {
        self.parts().map(|part| self.short(&part.origin.name)).collect()
    }

    /// `host namespace pod container` of each part, sorted, with `-` for what is not known.
    fn writers(&self) -> Vec<String> {
        self.contents().into_iter().map(|(writer, _)| writer).collect()
    }

    fn contents(&self) -> Vec<(String, Vec<u8>)> {
        let mut contents: Vec<_> = self.parts().map(|part| (writer(part), read(part).0)).collect();
        contents.sort();
        contents
    }

    fn text(&self) -> String {
        self.parts().map(|part| String::from_utf8_lossy(&read(part).0).into_owned()).collect()
    }

    /// `name: reason` of the files that were left out without fault.
    fn left_out(&self) -> Vec<String> {
        self.skipped(false)
    }

    /// `name: reason` of all that went wrong, in discovering or in reading.
    fn faults(&self) -> Vec<String> {
        let in_reading = self.parts().filter_map(|part| Some(format!("{}: {}", part.origin.name, read(part).1?)));
        self.skipped(true).into_iter().chain(in_reading.map(|fault| self.short(&fault))).collect()
    }

    fn skipped(&self, is_fault: bool) -> Vec<String> {
        let skipped = self.discovery.skipped.iter().filter(|skipped| skipped.is_fault == is_fault);
        skipped.map(|skipped| self.short(&format!("{}: {}", skipped.source, skipped.reason))).collect()
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn writer(Part { origin, .. }: &Part) -> String {
    [&origin.host, &origin.namespace, &origin.pod, &origin.container]
        .map(|name| name.as_deref().unwrap_or("-"))
        .join(" ")
}

/// A part's text, or its records' messages, and what stopped the reading.
fn read(part: &Part) -> (Vec<u8>, Option<std::io::Error>) {
    let mut text = Vec::new();
    let error = match &part.content {
        Content::Text(open) => open().and_then(|mut reader| reader.read_to_end(&mut text)).err(),
        Content::Records(read) => read(&mut |record| writeln!(text, "{}", record.message).unwrap()).err(),
    };
    (text, error)
}

const NONE: [&str; 0] = [];
