//! The known failures: the built-in ones and the user's own.

mod load;
mod precision;
mod verify;
mod write;

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::matcher::{Matcher, Rule};
pub use load::CatalogueError;
use precision::Precision;
pub use precision::Sequence;
pub use verify::Problem;

/// The name of each file in `catalogue/`, and its signatures as `build.rs` gives them.
const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/areas.rs"));

/// One kind of failure, and how logs word it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Signature {
    /// Lower-case letters, digits and hyphens.
    pub id: String,
    pub title: String,
    /// Who writes it, for the reader; it does not limit what matches. May be empty.
    pub component: String,
    /// What usually lies behind it. May be empty.
    pub cause: String,
    /// What to look at first. May be empty.
    pub check: String,
    /// A record matches if it holds one of these, and none of `unless`.
    pub wordings: Vec<String>,
    pub unless: Vec<String>,
    /// It needs no action, unless it floods.
    pub harmless: bool,
    /// One record of it is enough for a finding.
    pub decisive: bool,
    /// The kind of object that a person must fix, where that is always the same.
    pub subject: Option<SubjectKind>,
    /// The ids of the signatures that it can follow from directly, likeliest first. Some may be missing from the
    /// catalogue. The built-in relations form no cycle, but a user's may.
    pub symptom_of: Vec<String>,
    /// The ids of more general signatures. A record that has both is reported under this one alone.
    pub refines: Vec<String>,
    pub sequence: Option<Sequence>,
    pub references: Vec<String>,
    /// Log lines that must match.
    pub examples: Vec<String>,
    /// Log lines that must not match.
    pub counter_examples: Vec<String>,
    /// The name of the file that defines it, and the line of its id there.
    pub file: String,
    pub line: usize,
    pub builtin: bool,
    #[serde(skip)]
    precision: Precision,
}

/// Whose trouble a signature tells of. Such trouble stays with that object, so it explains none elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SubjectKind {
    /// The pod that the record names.
    Pod,
    /// The node on which it was written.
    Node,
    /// The program that wrote it.
    Writer,
}

/// A set of signatures with distinct ids.
#[derive(Clone, Default)]
pub struct Catalogue {
    signatures: Vec<Signature>,
    /// Built at the first use, and dropped when a signature is added.
    matcher: OnceLock<Matcher>,
}

impl Catalogue {
    pub fn empty() -> Self {
        Catalogue::default()
    }

    /// The signatures that are compiled in.
    pub fn builtin() -> Self {
        let signatures = BUILTIN.iter().flat_map(|(file_name, json)| load::builtin(file_name, json)).collect();
        Catalogue { signatures, ..Catalogue::empty() }
    }

    /// Adds the signatures of a user's file. One with the id of a built-in signature takes its place.
    /// After an error the catalogue is as it was.
    pub fn add_toml(&mut self, file_name: &str, text: &str) -> Result<(), CatalogueError> {
        // The same file may be named twice, as by itself and through its folder.
        let is_taken = |old: &&Signature| !old.builtin && old.file != file_name;
        for signature in load::load(file_name, text, |id| self.get(id).filter(is_taken))? {
            match self.signatures.iter().position(|old| old.id == signature.id) {
                Some(at) => self.signatures[at] = signature,
                None => self.signatures.push(signature),
            }
        }
        self.matcher.take();
        Ok(())
    }

    pub fn get(&self, id: &str) -> Option<&Signature> {
        self.signatures.iter().find(|signature| signature.id == id)
    }

    /// Of the signatures with these ids that count, those that none of the others refines.
    pub fn most_precise(&self, ids: &[String], counts: impl Fn(&Signature) -> bool) -> Vec<&Signature> {
        let all: Vec<_> = ids.iter().filter_map(|id| self.get(id)).filter(|it| counts(it)).collect();
        let is_refined =
            |it: &Signature| all.iter().any(|other| other.refines.contains(&it.id) && !it.refines.contains(&other.id));
        all.iter().copied().filter(|signature| !is_refined(signature)).collect()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Signature> {
        self.signatures.iter()
    }

    pub fn len(&self) -> usize {
        self.signatures.len()
    }

    pub fn is_empty(&self) -> bool {
        self.signatures.is_empty()
    }

    /// The id that `mistyped` was most likely meant to be.
    pub fn nearest_id(&self, mistyped: &str) -> Option<&str> {
        nearest(mistyped, self.iter().map(|signature| signature.id.as_str()))
    }

    /// 16 hex digits that change whenever a record could get other tags: with an id, a wording or the template
    /// rules, but not with a title or the order of the files.
    pub fn fingerprint(&self) -> String {
        let mut sorted: Vec<_> = self.iter().collect();
        sorted.sort_by_key(|signature| &signature.id);
        let mut hash = Xxh3::new();
        hash.update(&crate::template::RULES_VERSION.to_le_bytes());
        for signature in sorted {
            for list in [std::slice::from_ref(&signature.id), &signature.wordings, &signature.unless] {
                // Neither separator occurs in UTF-8.
                for text in list {
                    hash.update(text.as_bytes());
                    hash.update(&[0xfe]);
                }
                hash.update(&[0xff]);
            }
            let when = signature.precision.when.as_ref().and_then(|when| toml::to_string(when).ok());
            hash.update(when.unwrap_or_default().as_bytes());
        }
        format!("{:016x}", hash.digest())
    }

    pub(crate) fn matcher(&self) -> &Matcher {
        let rule = |it: &Signature| Rule::new(&it.wordings, &it.unless, it.precision.when.clone());
        self.matcher.get_or_init(|| Matcher::new(self.iter().map(rule).collect()))
    }
}

impl fmt::Debug for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|signature| &signature.id)).finish()
    }
}

fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.map(|candidate| (strsim::jaro_winkler(word, candidate), candidate));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one(id: &str, title: &str, wording: &str) -> String {
        format!("[[signature]]\nid = '{id}'\ntitle = '{title}'\nwordings = ['{wording}']\n")
    }

    fn fingerprint(files: &[String]) -> String {
        let mut catalogue = Catalogue::empty();
        catalogue.add_toml("mine.toml", &files.concat()).unwrap();
        catalogue.fingerprint()
    }

    #[test]
    fn the_built_in_signatures_are_what_their_files_give_with_every_check() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("catalogue");
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), BUILTIN.len());
        let (mut read, builtin) = (Catalogue::empty(), Catalogue::builtin());
        for (name, _) in BUILTIN {
            read.add_toml(name, &std::fs::read_to_string(folder.join(name)).unwrap()).unwrap();
        }
        assert_eq!(read.len(), builtin.len());
        for (read, builtin) in read.iter().zip(builtin.iter()) {
            assert_eq!(&Signature { builtin: true, ..read.clone() }, builtin);
        }
    }

    /// One wording without such a piece makes every record pass through a second, slower filter.
    #[test]
    fn each_built_in_wording_has_a_piece_of_11_bytes() {
        for wording in Catalogue::builtin().iter().flat_map(|signature| &signature.wordings) {
            assert!(wording.trim_matches(['^', '$']).split("...").any(|piece| piece.trim().len() >= 11), "{wording}");
        }
    }

    #[test]
    fn the_fingerprint_follows_only_what_decides_tags() {
        let usual = fingerprint(&[one("a", "A", "x"), one("b", "B", "y")]);
        assert_eq!(usual, fingerprint(&[one("b", "Other", "y"), one("a", "A", "x")]));
        assert_ne!(usual, fingerprint(&[one("a", "A", "x"), one("b", "B", "z")]));
        assert_ne!(usual, fingerprint(&[one("a", "A", "x"), one("c", "B", "y")]));
        assert_ne!(usual, fingerprint(&[one("a", "A", "x"), one("b", "B", "y") + "unless = ['z']"]));
    }

    #[test]
    fn a_users_signature_replaces_a_built_in_one_but_not_another_users() {
        let mut catalogue = Catalogue::builtin();
        let count = catalogue.len();
        catalogue.add_toml("a.toml", &one("cidr-exhausted", "Mine", "x")).unwrap();
        assert_eq!((catalogue.len(), catalogue.get("cidr-exhausted").unwrap().title.as_str()), (count, "Mine"));

        let second = one("fresh", "Fresh", "y") + &one("cidr-exhausted", "Theirs", "y");
        let error = catalogue.add_toml("b.toml", &second).unwrap_err();
        assert_eq!(error.to_string(), "b.toml:6:6: `cidr-exhausted` is already defined at a.toml:2");
        assert_eq!(catalogue.get("fresh"), None);
    }
}
