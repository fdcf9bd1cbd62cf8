//! Decides which keys of a collector's record are the log text, which the envelope, and which a decoded body.

use std::borrow::Cow;

use logweir_parsers::{Level, journal_keys};

use super::value::{Members, Value, write_json_string};
use crate::reject::Rejection;

type Text<'a> = Cow<'a, [u8]>;

/// One record from a collector, sorted out but not yet parsed.
#[derive(Debug, Default)]
pub(super) struct Event<'a> {
    pub(super) text: Text<'a>,
    /// The event's own time.
    pub(super) received: Option<i64>,
    /// `received` is when the record was written, and not just when it was read.
    pub(super) is_exact: bool,
    pub(super) is_partial: bool,
    pub(super) time: Option<Text<'a>>,
    pub(super) stream: Option<Text<'a>>,
    pub(super) host: Option<Text<'a>>,
    pub(super) app: Option<Text<'a>>,
    pub(super) pid: Option<i64>,
    pub(super) level: Option<Level>,
    pub(super) kubernetes: Option<Value<'a>>,
    pub(super) fields: Members<'a>,
}

impl<'a> Event<'a> {
    pub(super) fn new(received: Option<i64>, members: Members<'a>) -> Result<Event<'a>, Rejection> {
        let mut event = Event { received, fields: members, ..Event::default() };
        event.kubernetes = event.take(b"kubernetes", |value| value.is_map().then_some(value));
        event.stream = event.take(b"stream", |value| one_of(value, &[b"stdout", b"stderr"]));
        let joined = event.take(b"_p", |value| one_of(value, &[b"P", b"F"]));
        let piece = event.take(b"logtag", Value::string);
        // `_p` tells nothing: a line that fluent-bit has joined keeps the mark of its first piece.
        event.is_partial = piece.as_ref().is_some_and(|mark| mark.starts_with(b"P"));

        // fluent-bit's own container parsers always write `log`, so without it `message` is a key of the body.
        let is_spread = joined.is_some() || (piece.is_none() && event.has_body_keys());
        let is_lowercase_journal = joined.is_none() && event.kubernetes.is_none() && event.has_lowercase_journal_keys();
        let text = event
            .take(b"log", Value::string)
            .or_else(|| if is_lowercase_journal { event.take_journal(b"message") } else { None })
            .or_else(|| if is_spread { None } else { event.take(b"message", Value::string) })
            .or_else(|| event.take_journal(b"MESSAGE"));
        if text.is_some() || event.stream.is_some() || event.kubernetes.is_some() {
            event.time = event.take(b"time", |value| value.string().filter(|text| starts_with_date(text)));
        }
        event.text = match text {
            Some(text) => event.keep_text(text),
            None => Cow::Owned(event.take_body()?),
        };
        Ok(event)
    }

    /// Removes the first member called `name`, if `read` accepts its value.
    fn take<T>(&mut self, name: &[u8], read: impl FnOnce(Value<'a>) -> Option<T>) -> Option<T> {
        let index = self.fields.iter().position(|(key, _)| **key == *name)?;
        self.take_at(index, read)
    }

    fn take_at<T>(&mut self, index: usize, read: impl FnOnce(Value<'a>) -> Option<T>) -> Option<T> {
        let taken = read(self.fields[index].1)?;
        self.fields.remove(index);
        Some(taken)
    }

    fn take_any<T>(&mut self, names: &[&[u8]], read: impl Fn(Value<'a>) -> Option<T>) -> Option<T> {
        names.iter().find_map(|name| self.take(name, &read))
    }

    /// As [`Self::take_any`], in capitals or not.
    fn take_any_case<T>(&mut self, names: &[&[u8]], read: impl Fn(Value<'a>) -> Option<T>) -> Option<T> {
        names.iter().find_map(|name| {
            let index = self.fields.iter().position(|(key, _)| key.eq_ignore_ascii_case(name))?;
            self.take_at(index, &read)
        })
    }

    /// Whether it has keys that only the journal has, as `Lowercase On` leaves them. Any program may write `priority`.
    fn has_lowercase_journal_keys(&self) -> bool {
        let has = |name: &str| self.fields.iter().any(|(key, _)| **key == *name.as_bytes());
        let is_telling = |key: &[u8]| {
            matches!(
                key,
                b"syslog_identifier" | b"_systemd_unit" | b"systemd_unit" | b"_hostname" | b"_transport" | b"_comm"
            )
        };
        self.fields.iter().any(|(key, _)| is_telling(key))
            || (has("priority") && (has("comm") || has("boot_id") || has("syslog_facility")))
    }

    fn has_body_keys(&self) -> bool {
        self.fields.iter().any(|(key, _)| is_body_key(key))
    }

    /// Under any of `keys`, or what fluent-bit's `Strip_Underscores` leaves of one.
    fn take_journal_field<T>(&mut self, keys: &[&str], read: impl Fn(Value<'a>) -> Option<T> + Copy) -> Option<T> {
        keys.iter()
            .find_map(|key| self.take_any_case(&[key, key.strip_prefix('_').unwrap_or(key)].map(str::as_bytes), read))
    }

    fn take_journal(&mut self, message: &[u8]) -> Option<Text<'a>> {
        let text = self.take(message, Value::string)?;
        self.host = self.take_journal_field(&[journal_keys::HOST], Value::string);
        self.app = self.take_journal_field(&journal_keys::APP, Value::string);
        self.pid = self.take_journal_field(&journal_keys::PID, number);
        self.level = self.take_journal_field(&[journal_keys::PRIORITY], |value| Level::from_syslog(number(value)?));
        let stated = self.take_journal_field(&[journal_keys::TIME], |value| number::<i64>(value)?.checked_mul(1000));
        self.received = stated.or(self.received);
        self.is_exact = self.received.is_some();
        Some(text)
    }

    /// Leaves as fields the keys that the collector added, but not those that it copied out of `text`.
    fn keep_text(&mut self, text: Text<'a>) -> Text<'a> {
        if self.fields.is_empty() {
            return text;
        }
        if let Some(body) = str::from_utf8(&text).ok().map(|text| Value::Json(text.trim_ascii_start()))
            && body.is_map()
            && let Ok(copied) = body.members()
        {
            let copied: foldhash::HashSet<&[u8]> = copied.iter().map(|(key, _)| &**key).collect();
            // A collector copies all keys or none, and adds these itself whatever the program means by them.
            let is_added = |key: &[u8]| matches!(key, b"cluster" | b"cluster_name" | b"host");
            let has_copies = self.fields.iter().any(|(key, _)| copied.contains(&**key) && !is_added(key));
            self.fields.retain(|(key, _)| !(**key == *b"log_processed" || (has_copies && copied.contains(&**key))));
        }
        // What fluent-bit's syslog parsers make of a header.
        if let Some(app) = self.take(b"ident", Value::string) {
            self.app = Some(app);
            self.pid = self.take(b"pid", number);
            self.level = self.take(b"pri", |value| Level::from_syslog(number::<u8>(value)? % 8));
        }
        if self.host.is_none() && self.kubernetes.is_none() {
            self.host = self.take_any(&[b"host", b"hostname"], Value::string);
        }
        text
    }

    /// The decoded body, as JSON again.
    fn take_body(&mut self) -> Result<Vec<u8>, Rejection> {
        let mut json = Vec::new();
        if let Some(body) = self.take(b"log_processed", |value| value.is_map().then_some(value)) {
            return body.write_json(&mut json).map(|()| json);
        }
        json.push(b'{');
        for (index, (key, value)) in self.fields.drain(..).enumerate() {
            json.extend((index > 0).then_some(b','));
            write_json_string(&key, &mut json);
            json.push(b':');
            value.write_json(&mut json)?;
        }
        json.push(b'}');
        Ok(json)
    }
}

/// Whether programs write `key`, and collectors do not.
pub(super) fn is_body_key(key: &[u8]) -> bool {
    matches!(key, b"level" | b"lvl" | b"severity" | b"log.level" | b"levelname" | b"msg" | b"ts" | b"logger")
}

fn one_of<'a>(value: Value<'a>, choices: &[&[u8]]) -> Option<Text<'a>> {
    value.string().filter(|text| choices.contains(&&**text))
}

fn number<T: std::str::FromStr>(value: Value<'_>) -> Option<T> {
    str::from_utf8(&value.text().ok()?).ok()?.parse().ok()
}

fn starts_with_date(text: &[u8]) -> bool {
    matches!(text, [b'1' | b'2', _, _, _, b'-', _, _, b'-', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text, then the names of the fields.
    fn sorted(record: &str) -> (String, Vec<String>) {
        let event = Event::new(None, Value::Json(record).members().unwrap()).unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        (text(&event.text), event.fields.iter().map(|(key, _)| text(key)).collect())
    }

    #[test]
    fn message_is_the_text_unless_it_belongs_to_a_decoded_body() {
        assert_eq!(sorted(r#"{"logtag":"F","message":"hello","level":"x"}"#), ("hello".into(), vec!["level".into()]));
        assert_eq!(sorted(r#"{"message":"hello","zone":"a"}"#), ("hello".into(), vec!["zone".into()]));
        assert_eq!(sorted(r#"{"_p":"F","message":"hello","n":1.50}"#).0, r#"{"message":"hello","n":1.50}"#);
        assert_eq!(sorted(r#"{"level":"warn","message":"hello"}"#).0, r#"{"level":"warn","message":"hello"}"#);
    }

    #[test]
    fn keys_copied_out_of_the_text_are_not_fields_twice() {
        let record = r#"{"log":"{\"msg\":\"hi\",\"host\":\"db\"}","msg":"hi","host":"db","cluster":"east"}"#;
        assert_eq!(sorted(record).1, ["cluster"]);
    }

    #[test]
    fn the_collectors_cluster_is_told_from_the_one_that_the_program_writes() {
        let log = r#""log":"{\"msg\":\"hi\",\"cluster\":\"backend\"}""#;
        assert_eq!(sorted(&format!(r#"{{{log},"cluster":"east"}}"#)).1, ["cluster"]);
        assert!(sorted(&format!(r#"{{{log},"msg":"hi","cluster":"backend"}}"#)).1.is_empty());
    }

    #[test]
    fn a_body_keeps_its_own_time_and_stream() {
        let body = r#"{"time":"2026-03-14T09:26:11Z","stream":"orders","msg":"hi"}"#;
        assert_eq!(sorted(body).0, body);
        let wrapped = format!(r#"{{"time":"2026-03-14T09:26:12Z","stream":"stdout",{}"#, &body[1..]);
        assert_eq!(sorted(&wrapped).0, body);
    }

    #[test]
    fn the_journals_keys_are_known_in_lower_case_and_without_underscores() {
        let record = r#"{"PRIORITY":"3","_HOSTNAME":"node","SYSLOG_IDENTIFIER":"sshd","_PID":"7","MESSAGE":"no"}"#;
        let stripped = record.replace("\"_", "\"");
        let by_command = stripped.to_lowercase().replace("syslog_identifier", "comm");
        for record in [record.to_owned(), record.to_lowercase(), stripped.to_lowercase(), stripped, by_command] {
            let event = Event::new(None, Value::Json(&record).members().unwrap()).unwrap();
            assert_eq!((event.level, event.pid), (Some(Level::Error), Some(7)), "{record}");
            let texts = [Some(&*event.text), event.host.as_deref(), event.app.as_deref()];
            assert_eq!(texts.map(|text| str::from_utf8(text.unwrap()).unwrap()), ["no", "node", "sshd"], "{record}");
        }
        assert_eq!(sorted(r#"{"message":"ticket opened","priority":"1"}"#).1, ["priority"]);
    }
}
