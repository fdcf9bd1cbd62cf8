//! An opened line: all its text, its fields and its neighbours.

use anyhow::{Context, Result};
use askama::Template;
use logweir_queries::investigation::{Investigation, Position, Record, RecordKind};

use super::address::{Address, View};

const NEIGHBOURS: usize = 3;
/// A longer value makes no useful filter.
const LONGEST_VALUE: usize = 200;

#[derive(Template)]
#[template(path = "record.html")]
struct Details<'a> {
    /// Of the lines that it stands among.
    address: Address,
    record: &'a Record,
    neighbours: &'a [Record],
}

struct Fact {
    name: String,
    value: String,
    /// The lines with this value, and those without it.
    filters: Option<(Address, Address)>,
}

pub(super) async fn part(investigation: Investigation, address: Address) -> Result<String> {
    let neighbours = investigation.neighbours(&address.around()?.context("no record is named")?, NEIGHBOURS).await?;
    let record = neighbours.iter().find(|it| it.is_marked).context("the record is no longer in the store")?;
    Ok(Details { address: address.in_view(View::Lines), record, neighbours: &neighbours }.render()?)
}

impl Details<'_> {
    fn facts(&self) -> Vec<Fact> {
        let it = self.record;
        let (component, time) = (Some(it.component.clone()), it.time().map(|time| time.to_string()));
        let columns = [
            ("ts", &time),
            ("cluster", &it.cluster),
            ("namespace", &it.namespace),
            ("pod", &it.pod),
            ("component", &component),
            ("host", &it.host),
        ];
        let columns = columns.into_iter().filter_map(|(name, value)| Some(self.fact(name, name, value.as_ref()?)));
        let signatures = it.signatures.iter().map(|id| self.fact("signature", "signature", id));
        let fields = it.fields.iter().map(|(key, value)| self.fact(key, &format!("fields.{key}"), value));
        columns.chain(signatures).chain(fields).collect()
    }

    fn fact(&self, name: &str, key: &str, value: &str) -> Fact {
        let is_filter = (1..=LONGEST_VALUE).contains(&value.len())
            && !value.contains("[redacted]")
            && !key.contains(['=', '!'])
            && key != "ts";
        let filter = |sign: &str| self.address.toggled("where", &format!("{key}{sign}{value}"));
        Fact { name: name.to_owned(), value: value.to_owned(), filters: is_filter.then(|| (filter("="), filter("!="))) }
    }

    fn in_its_log(&self) -> Address {
        self.address.all_lines().at_any_time().with("at", Position::of(self.record))
    }

    /// The pod that wrote it or that its Event is about, else its node.
    fn object(&self) -> Option<(String, Address)> {
        let it = self.record;
        let field = |name: &str| it.fields.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
        let (kind, name) = match (it.kind, &it.pod) {
            (RecordKind::Event, _) => field("kind").zip(field("name"))?,
            (_, Some(pod)) => ("Pod", pod.as_str()),
            (_, None) => ("Node", it.host.as_deref()?),
        };
        let id = logweir_diagnosis::ObjectRef::new(kind, it.namespace.as_deref(), name);
        Some((id.to_string(), self.address.all_lines().with("about", logweir_queries::investigation::address(&id))))
    }
}
