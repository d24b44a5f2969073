//! Numbers distinct strings in the order they are first seen.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Strings;

#[derive(Debug, Clone, Default)]
pub struct Interner {
    strings: Strings,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl Interner {
    pub fn with_capacity(strings: usize) -> Self {
        Self { numbers: HashTable::with_capacity(strings), ..Self::default() }
    }

    pub fn intern(&mut self, string: &str) -> u32 {
        let Self { strings, numbers, hasher } = self;
        let entry = numbers.entry(
            hasher.hash_one(string),
            |&number| strings.bytes(number as usize) == string.as_bytes(),
            |&number| hasher.hash_one(strings.get(number as usize)),
        );
        *entry
            .or_insert_with(|| {
                strings.push(string);
                strings.len() as u32 - 1
            })
            .get()
    }

    pub fn find(&self, string: &str) -> Option<u32> {
        self.numbers
            .find(self.hasher.hash_one(string), |&number| self.strings.bytes(number as usize) == string.as_bytes())
            .copied()
    }

    pub fn strings(&self) -> &Strings {
        &self.strings
    }

    pub fn into_strings(self) -> Strings {
        self.strings
    }
}

impl<S: AsRef<str>> FromIterator<S> for Interner {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let strings = strings.into_iter();
        let mut interner = Self::with_capacity(strings.size_hint().0);
        for string in strings {
            interner.intern(string.as_ref());
        }
        interner
    }
}
