//! Memory for the text that does not stand in the input as a record needs it.

use std::collections::HashSet;

use bumpalo::Bump;
use bumpalo::collections::String as BumpString;

use crate::{Defaults, Field};

/// Holds unescaped values and field lists for the records of one chunk. Reuse one for each thread.
#[derive(Default)]
pub struct Scratch(Bump);

impl Scratch {
    /// Forgets the last chunk and keeps the memory.
    pub fn reset(&mut self) {
        self.0.reset();
    }
}

/// What every scanner works with.
pub(crate) struct Context<'a> {
    arena: &'a Bump,
    /// The fields of the body or envelope that is being read. Whoever begins to fill it clears it first.
    pub(crate) fields: Vec<Field<'a>>,
    pub(crate) max_json_depth: usize,
    /// Set when JSON was refused for its depth.
    pub(crate) too_deep: bool,
}

/// Up to this many fields, comparing every pair of keys is faster than hashing them.
const FEW_FIELDS: usize = 48;

impl<'a> Context<'a> {
    pub(crate) fn new(scratch: &'a Scratch, defaults: &Defaults) -> Self {
        Context { arena: &scratch.0, fields: Vec::new(), max_json_depth: defaults.max_json_depth, too_deep: false }
    }

    pub(crate) fn string(&self, capacity: usize) -> BumpString<'a> {
        BumpString::with_capacity_in(capacity, self.arena)
    }

    pub(crate) fn concat(&self, pieces: &[&str]) -> &'a str {
        let mut text = self.string(pieces.iter().map(|piece| piece.len()).sum());
        pieces.iter().for_each(|piece| text.push_str(piece));
        text.into_bump_str()
    }

    pub(crate) fn keep<T: Copy>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    pub(crate) fn keep_bytes(&self, bytes: &[u8]) -> &'a [u8] {
        self.arena.alloc_slice_copy(bytes)
    }

    pub(crate) fn push_field(&mut self, key: &'a str, value: &'a str) {
        self.fields.push(Field { key, value });
    }

    /// The value of the first collected field called `key`.
    pub(crate) fn field(&self, key: &str) -> Option<&'a str> {
        self.fields.iter().find(|field| field.key == key).map(|field| field.value)
    }

    /// Removes the first collected field called `key`.
    pub(crate) fn remove_field(&mut self, key: &str) -> Option<&'a str> {
        let at = self.fields.iter().position(|field| field.key == key)?;
        Some(self.fields.remove(at).value)
    }

    /// The collected fields; of a repeated key, the first.
    pub(crate) fn take_fields(&mut self) -> &'a [Field<'a>] {
        if self.fields.len() > FEW_FIELDS || keys_may_repeat(&self.fields) {
            self.drop_repeated_keys();
        }
        let fields = self.arena.alloc_slice_copy(&self.fields);
        self.fields.clear();
        fields
    }

    /// The fields of `first`, then those of `second` that have other keys.
    pub(crate) fn merge_fields(&mut self, first: &'a [Field<'a>], second: &[Field<'a>]) -> &'a [Field<'a>] {
        if second.is_empty() {
            return first;
        }
        self.fields.clear();
        self.fields.extend_from_slice(first);
        self.fields.extend_from_slice(second);
        self.take_fields()
    }

    #[cold]
    fn drop_repeated_keys(&mut self) {
        let mut seen = HashSet::with_capacity_and_hasher(self.fields.len(), foldhash::fast::RandomState::default());
        self.fields.retain(|field| seen.insert(field.key));
    }
}

fn keys_may_repeat(fields: &[Field<'_>]) -> bool {
    // One bit for each key's length and last byte settles most records without a comparison.
    let mut seen = 0u64;
    fields.iter().enumerate().any(|(at, field)| {
        let last = field.key.as_bytes().last().copied().unwrap_or(0);
        let bit = 1 << ((field.key.len() * 7 + usize::from(last)) % 64);
        let suspect = seen & bit != 0;
        seen |= bit;
        suspect && fields[..at].iter().any(|earlier| earlier.key == field.key)
    })
}
