//! `logweir_queries::questions`

use std::fmt;
use std::fmt::Debug;
use std::io::Write;
use std::str::FromStr;
use std::time::Duration;

use anyhow::Result;
use logweir_queries::questions::{First, Key, Places, Query, Rate, Selection, Show};
use logweir_queries::{Filter, Rows, Session};

fn first_new(selection: Selection, by: Key) -> First {
    First::new(selection, by)
}
fn first_query(it: &First) -> Query {
    First::query(it)
}
async fn first_print(it: &First, session: &Session, width: Option<usize>, out: &mut dyn Write) -> Result<bool> {
    First::print(it, session, width, out).await
}

implements!(Key: Clone + Debug + PartialEq + Eq);
fn key(it: Key) {
    match it {
        Key::Signature | Key::Column { .. } | Key::Field { .. } => {}
        _ => {}
    }
}
implements!(Key: FromStr);
async fn key_check(it: &Key, session: &Session) -> Result<()> {
    Key::check(it, session).await
}

implements!(Query: Clone + Debug);
async fn query_run(it: &Query, session: &Session) -> Result<Rows> {
    Query::run(it, session).await
}
implements!(Query: fmt::Display);

async fn rate_plan(session: &Session, selection: Selection, by: Option<Key>, every: Option<Duration>) -> Result<Rate> {
    Rate::plan(session, selection, by, every).await
}
fn rate_query(it: &Rate, top: Option<u32>) -> Query {
    Rate::query(it, top)
}
async fn rate_print(
    it: &Rate,
    session: &Session,
    top: Option<u32>,
    width: Option<usize>,
    out: &mut dyn Write,
) -> Result<bool> {
    Rate::print(it, session, top, width, out).await
}

implements!(Selection: Clone + Debug + Default);
fields!(Selection { filter: Filter, signature: Option<String>, template: Option<String>, text: Option<String>, ignore_case: bool, .. });

implements!(Show: Clone + Debug);
fields!(Show { selection: Selection, context: u32, places: Places, colour: bool, verbatim: bool, .. });
implements!(Places: Clone + Copy + Debug + PartialEq + Eq);
fn places(it: Places) {
    match it {
        Places::Nowhere | Places::Headings | Places::Prefixes => {}
        _ => {}
    }
}
fn show_new(selection: Selection) -> Show {
    Show::new(selection)
}
fn show_query(it: &Show) -> Query {
    Show::query(it)
}
async fn show_print(it: &Show, session: &Session, out: &mut dyn Write) -> Result<bool> {
    Show::print(it, session, out).await
}
