//! What a bundle of `logweir collect` says that it lacks.

use logweir_kube::Gap;

use super::found::Found;
use crate::place::{Place, split_last};

/// `None` for any other file. The gaps are told of the bundle as a whole.
pub(super) fn stated(place: &Place, text: &[u8]) -> Option<Vec<Found>> {
    let text = str::from_utf8(text).ok().filter(|_| place.file_name() == Gap::FILE)?;
    let folder = Some(split_last(&place.name).0).filter(|folder| !folder.is_empty());
    let bundle = Place { name: folder.unwrap_or(&place.name).to_owned(), ..place.clone() };
    let found = |line: &str| {
        let Gap { is_fault, text } = Gap::parse(line)?;
        Some(if is_fault { bundle.clone().fault(text) } else { bundle.clone().left_out(text) })
    };
    text.lines().map(found).collect::<Option<Vec<_>>>().filter(|found| !found.is_empty())
}
