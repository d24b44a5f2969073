//! The names that documents use for classes, numbered as they come, because `classes` may come last.

use crate::batch::tape::Node;
use crate::batch::{Error, Limits};
use crate::features::Interner;

/// Names are collected before they are matched with classes, so a few spellings of each must fit.
pub(super) const SPELLINGS_PER_CLASS: usize = 4;

#[derive(Debug, Clone, Default)]
pub(in crate::batch) struct Names {
    spellings: Interner,
    /// For each name, how often it has each [`Use`].
    counts: Vec<[u32; 4]>,
    /// How many of the names look like classes of their own.
    likely_classes: usize,
}

/// A person's label is none of these: it may be a slip of the pen, and so never makes a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::batch) enum Use {
    /// What a classifier said, which may be anything.
    Answer,
    /// One of the names in a row of scores.
    Scored,
    /// A language model's likeliest token.
    Token,
    /// The label of a source document.
    Source,
}

impl Names {
    pub fn number(&mut self, name: &str) -> u32 {
        let number = self.spellings.intern(name);
        self.counts.resize(self.spellings.strings().len(), [0; 4]);
        number
    }

    /// The number of the label in `field`.
    pub fn label(&mut self, field: &str, node: Node) -> Result<u32, Error> {
        let refusal = || Error::invalid_document(format!("`{field}` must be one label, not {}", node.describe()));
        Ok(self.number(&node.text().ok_or_else(refusal)?))
    }

    #[inline]
    pub fn count(&mut self, number: u32, used_as: Use, limits: &Limits) -> Result<(), Error> {
        let count = &mut self.counts[number as usize][used_as as usize];
        *count = count.saturating_add(1);
        if *count > 1 || used_as == Use::Token {
            return Ok(());
        }
        // Every sentence and every probability may differ from the others.
        let name = self.get(number);
        let is_free = used_as == Use::Answer && (name.trim().contains(' ') || Node::Text(name).number().is_some());
        self.likely_classes += usize::from(!is_free);
        limits.check_classes(self.likely_classes.div_ceil(SPELLINGS_PER_CLASS))
    }

    /// Leaves only the source's labels to make classes.
    pub fn forget_black_boxes(&mut self) {
        self.counts.iter_mut().for_each(|counts| counts[..Use::Source as usize].fill(0));
    }

    pub fn get(&self, number: u32) -> &str {
        self.spellings.strings().get(number as usize)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.spellings.strings().iter()
    }

    /// The number, the spelling and the count of each.
    pub fn used_as(&self, wanted: Use) -> impl Iterator<Item = (u32, &str, u64)> + Clone {
        let names = (0..).zip(self.spellings.strings().iter().zip(&self.counts));
        names
            .map(move |(number, (name, counts))| (number, name, counts[wanted as usize].into()))
            .filter(|name| name.2 > 0)
    }
}
