//! Parsed values laid flat in two reusable buffers. Every format is parsed onto a tape, so that one piece of code
//! interprets them all, and no document costs an allocation.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use unicode_normalization::UnicodeNormalization;

use super::error::quoted;

/// Nobody types a longer one, and texts are tried as numbers too.
const LONGEST_NUMBER: usize = 100;

#[derive(Debug, Clone, Default)]
pub(super) struct Tape {
    entries: Vec<Entry>,
    strings: String,
}

/// A string is a range of `strings`. A list or an object is followed by its contents, up to the entry it names.
#[derive(Debug, Clone, Copy)]
enum Entry {
    Null,
    Bool(bool),
    Integer(i64),
    Number(f64),
    Numeral(u32, u32),
    Text(u32, u32),
    Date(u32, u32),
    List(usize),
    Object(usize),
}

/// A value on a tape.
#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Number(f64),
    /// A JSON number, kept as it was written so that no digit is lost.
    Numeral(&'a str),
    Text(&'a str),
    /// A date or a time from a typed table, in ISO 8601.
    Date(&'a str),
    List(Items<'a>),
    Object(Members<'a>),
}

/// A place on a tape, to read from or to go back to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mark {
    entries: usize,
    strings: usize,
}

impl Tape {
    pub fn mark(&self) -> Mark {
        Mark { entries: self.entries.len(), strings: self.strings.len() }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.entries.truncate(mark.entries);
        self.strings.truncate(mark.strings);
    }

    /// About how long the values since `mark` would be in a text file.
    pub fn bytes_since(&self, mark: Mark) -> usize {
        self.strings.len() - mark.strings + self.entries.len() - mark.entries
    }

    pub fn memory(&self) -> usize {
        self.memory_since(Mark::default())
    }

    pub fn memory_since(&self, mark: Mark) -> usize {
        self.strings.len() - mark.strings + size_of_val(&self.entries[mark.entries..])
    }

    #[inline]
    pub fn push(&mut self, node: Node) {
        let entry = match node {
            Node::Null => Entry::Null,
            Node::Bool(value) => Entry::Bool(value),
            Node::Integer(value) => Entry::Integer(value),
            Node::Number(value) => Entry::Number(value),
            Node::Numeral(text) => self.store(text, Entry::Numeral),
            Node::Text(text) => self.store(text, Entry::Text),
            Node::Date(text) => self.store(text, Entry::Date),
            Node::List(_) | Node::Object(_) => unreachable!("lists and objects are opened and closed"),
        };
        self.entries.push(entry);
    }

    #[inline]
    fn store(&mut self, text: &str, entry: fn(u32, u32) -> Entry) -> Entry {
        let start = self.strings.len() as u32;
        self.strings.push_str(text);
        entry(start, self.strings.len() as u32)
    }

    /// Begins a list, or an object whose keys and values are pushed in turn.
    pub fn open(&mut self) -> Mark {
        let mark = self.mark();
        self.entries.push(Entry::Null);
        mark
    }

    pub fn close_list(&mut self, opened: Mark) {
        self.entries[opened.entries] = Entry::List(self.entries.len());
    }

    pub fn close_object(&mut self, opened: Mark) {
        self.entries[opened.entries] = Entry::Object(self.entries.len());
    }

    /// The value that was pushed at `mark`.
    pub fn node(&self, mark: Mark) -> Node<'_> {
        Items { tape: self, next: mark.entries, end: self.entries.len() }.next().unwrap_or(Node::Null)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    tape: &'a Tape,
    next: usize,
    end: usize,
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        if self.next >= self.end {
            return None;
        }
        let tape = self.tape;
        let string = |start: u32, end: u32| &tape.strings[start as usize..end as usize];
        let entry = tape.entries[self.next];
        self.next += 1;
        let mut contents = |end| Self { tape, next: std::mem::replace(&mut self.next, end), end };
        Some(match entry {
            Entry::Null => Node::Null,
            Entry::Bool(value) => Node::Bool(value),
            Entry::Integer(value) => Node::Integer(value),
            Entry::Number(value) => Node::Number(value),
            Entry::Numeral(start, end) => Node::Numeral(string(start, end)),
            Entry::Text(start, end) => Node::Text(string(start, end)),
            Entry::Date(start, end) => Node::Date(string(start, end)),
            Entry::List(end) => Node::List(contents(end)),
            Entry::Object(end) => Node::Object(Members(contents(end))),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Members<'a>(Items<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Node<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match (self.0.next()?, self.0.next()?) {
            (Node::Text(key), value) => Some((key, value)),
            _ => unreachable!("keys are pushed as text"),
        }
    }
}

impl<'a> Node<'a> {
    /// Null, or an empty cell.
    pub fn is_blank(self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => text.trim_start().is_empty(),
            _ => false,
        }
    }

    /// A string, or a number or boolean as its text.
    #[inline]
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) | Self::Numeral(text) | Self::Date(text) => Some(text.into()),
            Self::Bool(value) => Some(if value { "true" } else { "false" }.into()),
            Self::Integer(value) => Some(value.to_string().into()),
            Self::Number(value) => Some(value.to_string().into()),
            Self::Null | Self::List(_) | Self::Object(_) => None,
        }
    }

    /// As a table shows it: a list or an object as JSON.
    pub fn shown(self) -> Cow<'a, str> {
        match self {
            Self::Null => "".into(),
            _ => self.text().unwrap_or_else(|| self.to_json().into()),
        }
    }

    /// A number, also as people type one in a table: `0,8`, `80%`.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            Self::Integer(value) => Some(value as f64),
            Self::Text(text) | Self::Numeral(text) => text.parse().ok().or_else(|| typed_number(text)),
            _ => None,
        }
        .filter(|value| !value.is_nan())
    }

    /// For a message that says what was found.
    pub fn describe(self) -> String {
        match self {
            Self::Null => "null or empty".to_owned(),
            Self::Text("") => "empty or NaN".to_owned(),
            Self::Text(text) | Self::Numeral(text) | Self::Date(text) => quoted(text),
            Self::List(_) => "a list".to_owned(),
            Self::Object(_) => "an object".to_owned(),
            Self::Bool(_) | Self::Integer(_) | Self::Number(_) => self.to_json(),
        }
    }

    pub fn to_json(self) -> String {
        serde_json::to_string(&self).expect("a node is a JSON value")
    }
}

fn typed_number(text: &str) -> Option<f64> {
    let text = text.trim();
    if text.len() > LONGEST_NUMBER || text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_digit()) {
        return None;
    }
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits.trim_end(), 100.0));
    let plain: String = (digits.nfkc())
        .map(|character| match character {
            ',' => '.',
            '−' => '-',
            other => other,
        })
        .collect();
    plain.parse().ok().map(|value: f64| value / scale)
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Integer(value) => serializer.serialize_i64(value),
            Self::Number(value) => serializer.serialize_f64(value),
            Self::Numeral(text) => match text.parse::<serde_json::Number>() {
                Ok(number) => number.serialize(serializer),
                Err(_) => serializer.serialize_str(text),
            },
            Self::Text(text) | Self::Date(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(members) => serializer.collect_map(members),
        }
    }
}
