//! Writes a line in its program's format and its file's envelope.

use std::fmt::{self, Write};

use fastrand::Rng;
use jiff::Timestamp;
use logweir_parsers::Level;

use super::line::Line;
use super::values::Values;
use super::writers::{Format, Writer};

pub(super) struct Renderer {
    values: Values,
    value: String,
    body: String,
    text: String,
}

impl Renderer {
    pub(super) fn new(rng: Rng) -> Self {
        Renderer { values: Values::new(rng), value: String::new(), body: String::new(), text: String::new() }
    }

    /// The record's lines, each with its line end. `ts` is not before 1970.
    pub(super) fn render(&mut self, writer: &Writer, in_envelope: bool, ts: i64, line: &Line) -> &str {
        let time = Timestamp::from_nanosecond(ts.into()).unwrap_or_default();
        self.values.next_line();
        self.body.clear();
        self.text.clear();
        // Writing to a string cannot fail.
        let _ = self.write_body(writer.format, time, line);
        for body in self.body.lines() {
            let _ = match writer.namespace {
                None => writeln!(self.text, "{time:.6} node-1 {}[812]: {body}", writer.name),
                Some(_) if in_envelope => writeln!(self.text, "{time:.9} stderr F {body}"),
                Some(_) => writeln!(self.text, "{body}"),
            };
        }
        &self.text
    }

    fn write_body(&mut self, format: Format, time: Timestamp, line: &Line) -> fmt::Result {
        let Line { level, caller, .. } = line;
        match format {
            Format::Klog => {
                let letter = level.as_str()[..1].to_ascii_uppercase();
                write!(self.body, "{letter}{}       1 {caller}] ", time.strftime("%m%d %H:%M:%S.%6f"))?;
                if line.fields.is_empty() {
                    self.values.fill(&line.message, &mut self.body);
                    return Ok(());
                }
            }
            Format::Zap => write!(self.body, r#"{{"level":"{level}","ts":"{time:.6}","caller":"{caller}","msg":"#)?,
            Format::KubernetesJson => {
                let (millis, micros) = (time.as_millisecond(), time.subsec_microsecond() % 1000);
                let verbosity = if *level < Level::Error { r#""v":3,"# } else { "" };
                write!(self.body, r#"{{"ts":{millis}.{micros:03},"caller":"{caller}",{verbosity}"msg":"#)?;
            }
            Format::Logfmt => write!(self.body, r#"time="{time:.6}" level={level} msg="#)?,
        }
        self.write_quoted(&line.message);
        let is_json = matches!(format, Format::Zap | Format::KubernetesJson);
        for (key, value) in line.fields {
            if is_json { write!(self.body, r#","{key}":"#) } else { write!(self.body, " {key}=") }?;
            self.write_value(format, value);
        }
        if is_json {
            self.body.push('}');
        }
        Ok(())
    }

    fn write_value(&mut self, format: Format, pattern: &str) {
        if matches!(pattern, "$n" | "$revision") || pattern.starts_with("{\"") {
            self.values.fill(pattern, &mut self.body);
        } else if format == Format::Klog && pattern.contains('\n') {
            self.values.fill(&format!("<\n\t{}\n >", pattern.replace('\n', "\n\t")), &mut self.body);
        } else {
            self.write_quoted(pattern);
        }
    }

    fn write_quoted(&mut self, pattern: &str) {
        self.value.clear();
        self.values.fill(pattern, &mut self.value);
        // Go quotes these texts as JSON does.
        self.body.push_str(&serde_json::to_string(&self.value).unwrap_or_default());
    }
}
