//! The address of a view, which holds all that it shows.

use std::fmt;

use anyhow::{Context, Error, Result, ensure};
use axum::http::Uri;
use logweir_diagnosis::{Finding, ObjectRef};
use logweir_parsers::Level;
use logweir_queries::Filter;
use logweir_queries::investigation::{self, Around, Investigation, Selection};
use logweir_render::html::Links;
use url::form_urlencoded;

use super::search;
use crate::times;

const TIME: [&str; 2] = ["since", "until"];
/// The keys that choose records, beside the time.
pub(super) const CHOICES: [&str; 7] = ["finding", "about", "q", "level", "where", "template", "hide"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Problems,
    Lines,
    Cluster,
    Templates,
    Sql,
}

impl View {
    pub(super) const ALL: [View; 5] = [View::Problems, View::Lines, View::Cluster, View::Templates, View::Sql];

    pub(super) fn path(self) -> &'static str {
        ["/", "/lines", "/cluster", "/templates", "/sql"][self as usize]
    }

    pub(super) fn name(self) -> &'static str {
        ["Problems", "Lines", "Cluster", "Templates", "SQL"][self as usize]
    }

    /// Whether it is of the records that a search chooses. The others are narrowed only by time.
    pub(super) fn is_of_records(self) -> bool {
        matches!(self, View::Lines | View::Templates)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Address {
    pub(super) view: View,
    /// None has an empty value.
    pub(super) pairs: Vec<(String, String)>,
}

impl Address {
    pub(super) fn new(view: View, uri: &Uri) -> Address {
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned();
        Address { view, pairs: pairs.filter(|(_, value)| !value.trim().is_empty()).collect() }
    }

    /// A part's address names the view that it is for.
    pub(super) fn of_part(uri: &Uri) -> Address {
        let address = Address::new(View::Lines, uri);
        let view = View::ALL.into_iter().find(|view| Some(view.name()) == address.get("view")).unwrap_or(View::Lines);
        Address { view, ..address.without("view") }
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.pairs.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    fn all(&self, key: &str) -> Vec<String> {
        self.pairs.iter().filter(|(own, _)| own == key).map(|(_, value)| value.clone()).collect()
    }

    pub(super) fn has(&self, key: &str, value: &str) -> bool {
        self.pairs.iter().any(|pair| pair.0 == key && pair.1 == value)
    }

    fn keeping(&self, is_kept: impl Fn(&str, &str) -> bool) -> Address {
        Address {
            view: self.view,
            pairs: self.pairs.iter().filter(|(key, value)| is_kept(key, value)).cloned().collect(),
        }
    }

    pub(super) fn without(&self, key: &str) -> Address {
        self.keeping(|own, _| own != key)
    }

    pub(super) fn with(&self, key: &str, value: impl fmt::Display) -> Address {
        self.without(key).toggled(key, &value.to_string())
    }

    /// Without this pair if it has it, and else with it. Either way it is of the first page.
    pub(super) fn toggled(&self, key: &str, value: &str) -> Address {
        let mut address = self.keeping(|own_key, own| (own_key, own) != (key, value) && own_key != "after");
        address.pairs.extend((!self.has(key, value)).then(|| (key.to_owned(), value.to_owned())));
        address
    }

    pub(super) fn at_any_time(&self) -> Address {
        self.keeping(|key, _| !TIME.contains(&key) && key != "after")
    }

    pub(super) fn between(&self, since: i64, until: i64) -> Address {
        self.with("since", times::timestamp(since)).with("until", times::timestamp(until))
    }

    /// `view`, with as much of this one's choice as applies there.
    pub(super) fn in_view(&self, view: View) -> Address {
        Address { view, ..self.keeping(|key, _| TIME.contains(&key) || view.is_of_records() && CHOICES.contains(&key)) }
    }

    /// All lines of the same time.
    pub(super) fn all_lines(&self) -> Address {
        self.in_view(View::Problems).in_view(View::Lines)
    }

    pub(super) fn part(&self, name: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        format!("/part/{name}?{}", query.append_pair("view", self.view.name()).extend_pairs(&self.pairs).finish())
    }

    pub(super) fn period(&self) -> Result<Filter> {
        let mut filter = Filter::default();
        let [since, until] = TIME.map(|key| self.get(key).map(times::parse).transpose());
        (filter.since, filter.until) = (since?, until?);
        ensure!(
            filter.since.zip(filter.until).is_none_or(|(since, until)| since < until),
            "the time ends before it begins"
        );
        Ok(filter)
    }

    /// What it asks for, apart from a finding and an object.
    pub(super) fn search(&self, investigation: &Investigation) -> Result<Selection> {
        let mut filter = self.period()?;
        filter.level = self
            .get("level")
            .map(|name| Level::from_name(name).with_context(|| format!("{name} is no level")))
            .transpose()?;
        filter.conditions = self.all("where").iter().map(|it| it.parse().map_err(Error::msg)).collect::<Result<_>>()?;
        let mut selection = investigation.selection(filter);
        (selection.template, selection.hidden_templates) = (self.get("template").map(str::to_owned), self.all("hide"));
        search::apply(self.get("q").unwrap_or_default(), &mut selection)?;
        Ok(selection)
    }

    pub(super) async fn selection(&self, investigation: &Investigation) -> Result<Selection> {
        let mut selection = self.search(investigation)?;
        if let Some(name) = self.get("about") {
            investigation.overview().await?.keep_to_object(&mut selection, name)?;
        }
        if let Some(name) = self.get("finding") {
            let overview = investigation.overview().await?;
            overview.keep_to_finding(&mut selection, overview.finding(name)?.0);
        }
        Ok(selection)
    }

    /// The line in whose log the view is, if it is in one.
    pub(super) fn around(&self) -> Result<Option<Around>> {
        match (self.get("at"), self.get("around")) {
            (Some(position), _) => Ok(Some(Around::Record(position.parse()?))),
            (None, Some(line)) => Around::line(line).map(Some).with_context(|| format!("{line} is not FILE:LINE")),
            (None, None) => Ok(None),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.pairs).finish();
        // A query may have these as they are, and reads better so.
        let query = query.replace("%3A", ":").replace("%2F", "/");
        write!(f, "{}{}{query}", self.view.path(), if query.is_empty() { "" } else { "?" })
    }
}

impl Links for Address {
    fn finding(&self, finding: &Finding) -> String {
        self.all_lines().with("finding", &finding.id).to_string()
    }

    fn object(&self, object: &ObjectRef, cluster: Option<&str>) -> String {
        let about = self.all_lines().with("about", investigation::address(object));
        cluster.map_or_else(|| about.clone(), |name| about.with("where", format!("cluster={name}"))).to_string()
    }

    fn line(&self, source: &str, line: i64) -> String {
        self.all_lines().at_any_time().with("around", format!("{source}:{line}")).to_string()
    }
}
