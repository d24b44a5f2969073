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
    pub fn intern(&mut self, string: &str) -> u32 {
        let Self { strings, numbers, hasher } = self;
        let entry = numbers.entry(
            hasher.hash_one(string),
            |&number| strings.get(number as usize) == string,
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
        self.numbers.find(self.hasher.hash_one(string), |&number| self.strings.get(number as usize) == string).copied()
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
        let mut interner = Self::default();
        for string in strings {
            interner.intern(string.as_ref());
        }
        interner
    }
}
