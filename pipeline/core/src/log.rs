//! What a run reads: logs, each made of the files that it was rotated into.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use logweir_parsers::Record;
use logweir_parsers::nanos::Time;

/// What is known about a source apart from its lines. What a line says of its writer wins over this.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The `source` column: the path as given, `bundle.tgz!dir/file.log` for a member.
    pub name: String,
    /// The `source_id` column.
    pub id: String,
    pub host: Option<String>,
    pub app: Option<String>,
    pub namespace: Option<String>,
    pub pod: Option<String>,
    pub container: Option<String>,
    /// The `component` of a record that has neither a container nor an app.
    pub component: String,
    /// The modification time in nanoseconds since 1970: the last resort for a year or a time.
    pub modified: Time,
}

/// One writer's output, oldest part first. A record may begin in one part and end in the next.
#[derive(Clone)]
pub struct Log {
    pub parts: Vec<Part>,
}

/// One file, or one piece of a file.
#[derive(Clone)]
pub struct Part {
    pub origin: Origin,
    /// The number, in its file, of the first line of `content`.
    pub first_line: i64,
    /// The time of the record before `first_line`, when an earlier run read that far.
    pub resumes_after: Option<Time>,
    pub content: Content,
}

/// Opens a part's text, unpacked and in UTF-8 or close to it, from its start; it may be called again.
pub type TextOpener = Arc<dyn Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync>;

/// Hands over the records of a part that is not made of lines, such as a list of Events; it may be called again.
pub type RecordReader = Arc<dyn Fn(&mut dyn FnMut(&Record<'_>)) -> io::Result<()> + Send + Sync>;

#[derive(Clone)]
pub enum Content {
    Text(TextOpener),
    Records(RecordReader),
}

/// What a run found in one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PartStats {
    /// Bytes of text that were parsed.
    pub bytes: u64,
    /// Newlines among those bytes.
    pub newlines: u64,
    pub records: u64,
    /// Records by format.
    pub formats: BTreeMap<&'static str, u64>,
    /// Records that had neither a known envelope nor a known body, or were JSON without a message and a level.
    pub unparsed: u64,
    /// Records with `ts_inferred`.
    pub inferred: u64,
    /// The earliest and the latest `ts`.
    pub span: Option<(Time, Time)>,
    /// Why the part was not read in full. All that came before the fault was kept.
    pub fault: Option<String>,
}
