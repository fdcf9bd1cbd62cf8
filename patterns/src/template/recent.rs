//! Remembers the templates of texts that keep coming, which most of a log's do.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use logweir_parsers::Record;

use super::{TemplateId, error_of};

/// Few enough to stay in the second-level cache.
const SLOTS: usize = 1 << 11;
/// A longer message and error seldom come twice.
const LONGEST: usize = 400;

/// A record's message, and its error or nothing.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    pub(super) message: &'a str,
    pub(super) error: &'a str,
}

impl<'a> Words<'a> {
    #[inline]
    pub(super) fn of(record: &Record<'a>) -> Self {
        Words { message: record.message, error: error_of(record).unwrap_or_default() }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Recent {
    /// Empty until the first use.
    slots: Vec<Slot>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Slot {
    /// Of the words that are kept.
    hash: u32,
    /// Of the words that were last missed here. Words are kept when they come again, so that those that never do
    /// cost no copy and push nothing out.
    missed: u32,
    /// The message, the error and the template, back to back.
    text: String,
    message_end: usize,
    error_end: usize,
    id: Option<TemplateId>,
}

impl Recent {
    /// The one slot that `words` can be in, and their hash.
    #[inline]
    pub(super) fn slot(&mut self, words: Words<'_>) -> Option<(&mut Slot, u32)> {
        if words.message.len() + words.error.len() > LONGEST {
            return None;
        }
        if self.slots.is_empty() {
            self.slots.resize_with(SLOTS, Slot::default);
        }
        let hash = FixedState::default().hash_one((words.message, words.error));
        Some((&mut self.slots[hash as usize % SLOTS], (hash >> 32) as u32))
    }
}

impl Slot {
    /// The id of the template of `words`, if they are the ones that are kept.
    #[inline]
    pub(super) fn id_of(&self, words: Words<'_>, hash: u32) -> Option<TemplateId> {
        let text = self.text.as_bytes();
        let is_kept = self.hash == hash
            && text[..self.message_end] == *words.message.as_bytes()
            && self.error_end - self.message_end == words.error.len()
            && (words.error.is_empty() || text[self.message_end..self.error_end] == *words.error.as_bytes());
        self.id.filter(|_| is_kept)
    }

    #[inline]
    pub(super) fn template(&self) -> &str {
        &self.text[self.error_end..]
    }

    pub(super) fn offer(&mut self, words: Words<'_>, hash: u32, template: &str, id: TemplateId) {
        if std::mem::replace(&mut self.missed, hash) == hash {
            self.text.clear();
            self.text.extend([words.message, words.error, template]);
            (self.message_end, self.error_end) = (words.message.len(), words.message.len() + words.error.len());
            (self.hash, self.id) = (hash, Some(id));
        }
    }
}
