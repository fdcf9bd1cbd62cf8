//! `logweir_patterns`

use std::borrow::Cow;
use std::fmt;
use std::fmt::Debug;
use std::hash::Hash;
use std::str::FromStr;
use std::sync::Arc;

use logweir_parsers::Record;
use logweir_patterns::{
    Catalogue, CatalogueError, MASK, Problem, Signature, Signatures, Tagger, Tags, TemplateId, Templater, error_of,
    innermost_error, printable, redact,
};
use serde::Serialize;

implements!(CatalogueError: Clone + Debug + PartialEq + Eq);
fields!(CatalogueError { file: String, line: usize, column: usize, message: String, .. });

implements!(Signature: Clone + Debug + PartialEq + Eq + Serialize);
fields!(Signature { id: String, title: String, component: String, cause: String, check: String, wordings: Vec<String>, unless: Vec<String>, harmless: bool, decisive: bool, symptom_of: Vec<String>, references: Vec<String>, examples: Vec<String>, counter_examples: Vec<String>, file: String, line: usize, builtin: bool, .. });
implements!(Catalogue: Clone + Default);
fn catalogue_empty() -> Catalogue {
    Catalogue::empty()
}
fn catalogue_builtin() -> Catalogue {
    Catalogue::builtin()
}
fn catalogue_add_toml(it: &mut Catalogue, file_name: &str, text: &str) -> Result<(), CatalogueError> {
    Catalogue::add_toml(it, file_name, text)
}
fn catalogue_get<'s>(it: &'s Catalogue, id: &str) -> Option<&'s Signature> {
    Catalogue::get(it, id)
}
fn catalogue_iter(it: &Catalogue) -> std::slice::Iter<'_, Signature> {
    Catalogue::iter(it)
}
fn catalogue_len(it: &Catalogue) -> usize {
    Catalogue::len(it)
}
fn catalogue_is_empty(it: &Catalogue) -> bool {
    Catalogue::is_empty(it)
}
fn catalogue_nearest_id<'s>(it: &'s Catalogue, mistyped: &str) -> Option<&'s str> {
    Catalogue::nearest_id(it, mistyped)
}
fn catalogue_fingerprint(it: &Catalogue) -> String {
    Catalogue::fingerprint(it)
}
implements!(Catalogue: fmt::Debug);

implements!(Problem<'static>: Clone + Debug + PartialEq + Eq);
fn problem(it: Problem<'_>) {
    match it {
        Problem::ExampleMissed { .. } | Problem::CounterExampleMatched { .. } | Problem::UnknownCause { .. } => {}
        _ => {}
    }
}
fn catalogue_verify<'a>(it: &'a Catalogue, signature: &'a Signature) -> Vec<Problem<'a>> {
    Catalogue::verify(it, signature)
}
implements!(Problem<'_>: fmt::Display);

fn signature_to_toml(it: &Signature) -> String {
    Signature::to_toml(it)
}

fn call_innermost_error(text: &str) -> &str {
    innermost_error(text)
}

fn call_printable(text: &str) -> Cow<'_, str> {
    printable(text)
}

fn call_redact(text: &str) -> Cow<'_, str> {
    redact(text)
}

implements!(Tagger: Clone + Debug);
implements!(Tags<'static>: Clone + Debug);
fields!(Tags as Tags<'a> { template: &'a str, template_id: TemplateId, signatures: Signatures<'a>, .. });
implements!(Signatures<'static>: Clone + Debug);
fn tagger_new(catalogue: &Arc<Catalogue>) -> Tagger {
    Tagger::new(catalogue)
}
fn tagger_tag<'s>(it: &'s mut Tagger, record: &Record<'_>) -> Tags<'s> {
    Tagger::tag(it, record)
}
fn tagger_signatures<'s>(it: &'s mut Tagger, record: &Record<'_>) -> Signatures<'s> {
    Tagger::signatures(it, record)
}
fn tagger_template<'s>(it: &'s mut Tagger, record: &Record<'_>) -> (&'s str, TemplateId) {
    Tagger::template(it, record)
}
fn signatures_is_empty<'a>(it: &Signatures<'a>) -> bool {
    Signatures::is_empty(it)
}
fn signatures_iter<'a>(it: &Signatures<'a>) -> Signatures<'a> {
    Signatures::iter(it)
}
fn signatures_ids<'a>(it: &Signatures<'a>) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
    Signatures::ids(it)
}
fn signatures_indices<'a>(it: &Signatures<'a>) -> &'a [usize] {
    Signatures::indices(it)
}

const _: &str = MASK;
implements!(TemplateId: Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash);
fn template_id_of(template: &str) -> TemplateId {
    TemplateId::of(template)
}
fn template_id_to_hex(it: TemplateId) -> [u8; 16] {
    TemplateId::to_hex(it)
}
implements!(TemplateId: fmt::Display);
implements!(TemplateId: FromStr);
implements!(Templater: Clone + Debug + Default);
fn templater_template<'s>(it: &'s mut Templater, record: &Record<'_>) -> (&'s str, TemplateId) {
    Templater::template(it, record)
}
fn call_error_of<'a>(record: &Record<'a>) -> Option<&'a str> {
    error_of(record)
}
