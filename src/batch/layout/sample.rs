//! What the first rows show of a column's content.

use foldhash::HashSet;

use crate::batch::Limits;
use crate::batch::classes::is_no_answer;
use crate::batch::printed::unpack;
use crate::batch::tape::{Node, Tape};

/// Names and addresses of two words are no texts.
const WORDS_OF_A_TEXT: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub rows: &'a [Vec<Node<'a>>],
    pub limits: &'a Limits,
}

impl<'a> Sample<'a> {
    /// Those that are not blank.
    pub fn cells(self, column: usize) -> impl Iterator<Item = Node<'a>> + Clone {
        self.rows.iter().filter_map(move |row| row.get(column).copied()).filter(|cell| !cell.is_blank())
    }

    pub fn numbers(self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.cells(column).filter_map(Node::number)
    }

    /// Whether most of the cells that say anything are numbers, as they are or as NumPy prints them.
    pub fn is_numeric(self, column: usize) -> bool {
        let is_failure =
            |cell: &Node| matches!(cell, Node::Text(text) if cell.number().is_none() && is_no_answer(text));
        let cells = self.cells(column).filter(|cell| !is_failure(cell));
        let is_number = |&cell: &Node| unpack(cell, self.limits, &mut Tape::default()).number().is_some();
        2 * cells.clone().filter(is_number).count() > cells.count()
    }

    /// Whether it holds lists or objects.
    pub fn is_packed(self, column: usize) -> bool {
        let is_packed =
            |&cell: &Node| matches!(unpack(cell, self.limits, &mut Tape::default()), Node::List(_) | Node::Object(_));
        2 * self.cells(column).filter(is_packed).count() > self.cells(column).count()
    }

    /// Whether it holds names with fractions, which no person's label does.
    pub fn has_named_scores(self, column: usize) -> bool {
        fn is_scored(node: Node, is_named: bool) -> bool {
            match node {
                Node::List(mut items) => items.any(|item| is_scored(item, is_named)),
                Node::Object(mut members) => members.any(|(_, value)| is_scored(value, true)),
                Node::Number(number) => is_named && number.fract() != 0.0,
                _ => false,
            }
        }
        let is_scored = |&cell: &Node| is_scored(unpack(cell, self.limits, &mut Tape::default()), false);
        2 * self.cells(column).filter(is_scored).count() > self.cells(column).count()
    }

    /// Whole numbers, too low to be percentages.
    pub fn is_rating(self, column: usize) -> bool {
        let mut numbers = self.numbers(column);
        numbers.clone().any(|number| number > 1.0)
            && numbers.all(|number| number.fract() == 0.0 && (0.0..=10.0).contains(&number))
    }

    /// Several words to a cell, and seldom the same twice.
    pub fn is_free_text(self, column: usize) -> bool {
        let text = |cell| if let Node::Text(text) = cell { Some(text) } else { None };
        let texts: Vec<_> = self.cells(column).filter_map(text).collect();
        // In scripts without spaces, a word is about two characters.
        let words = |text: &&str| {
            let unspaced =
                text.chars().filter(|letter| matches!(letter, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}'));
            unspaced.count() / 2 + text.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic)).count()
        };
        !texts.is_empty()
            && texts.iter().map(words).sum::<usize>() >= WORDS_OF_A_TEXT * texts.len()
            && 3 * texts.iter().collect::<HashSet<_>>().len() > texts.len()
            && !self.is_packed(column)
    }
}
