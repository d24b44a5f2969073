//! Records what `serde_json` parses on a tape.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::batch::tape::{Node, Tape};

/// Parses the value that `json` begins with, and returns its length. The only error of the data category is a value
/// with more than `levels` of nesting.
pub(in crate::batch) fn record(json: &[u8], levels: usize, tape: &mut Tape) -> serde_json::Result<usize> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    Recorder { tape, levels, outermost: true }.deserialize(&mut deserializer)?;
    Ok(deserializer.into_iter::<()>().byte_offset())
}

struct Recorder<'a> {
    tape: &'a mut Tape,
    levels: usize,
    outermost: bool,
}

impl Recorder<'_> {
    fn inner(&mut self) -> Recorder<'_> {
        Recorder { tape: self.tape, levels: self.levels - 1, outermost: false }
    }

    #[inline]
    fn scalar<E>(self, node: Node) -> Result<bool, E> {
        self.tape.push(node);
        Ok(matches!(node, Node::Text("id")))
    }

    /// An id goes back as it was sent, so a number is not rounded to fit a machine's.
    fn id(&mut self, json: &str) {
        match json.as_bytes() {
            [b'-' | b'0'..=b'9', ..] => self.tape.push(Node::Numeral(json)),
            [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => self.tape.push(Node::Text(&json[1..json.len() - 1])),
            _ => {
                let start = self.tape.mark();
                if self.inner().deserialize(&mut serde_json::Deserializer::from_str(json)).is_err() {
                    // Whatever it is, it is no id, and is refused as a boolean would be.
                    self.tape.rewind(start);
                    self.tape.push(Node::Bool(false));
                }
            }
        }
    }
}

impl<'de> DeserializeSeed<'de> for Recorder<'_> {
    /// Whether the value is the string `id`.
    type Value = bool;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Recorder<'_> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<bool, E> {
        self.scalar(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<bool, E> {
        self.scalar(Node::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<bool, E> {
        self.scalar(Node::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<bool, E> {
        match i64::try_from(value) {
            Ok(value) => self.scalar(Node::Integer(value)),
            Err(_) => self.scalar(Node::Numeral(itoa::Buffer::new().format(value))),
        }
    }

    fn visit_f64<E>(self, value: f64) -> Result<bool, E> {
        self.scalar(Node::Number(value))
    }

    #[inline]
    fn visit_str<E>(self, value: &str) -> Result<bool, E> {
        self.scalar(Node::Text(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<bool, A::Error> {
        if self.levels == 0 {
            return Err(A::Error::custom("nested too deeply"));
        }
        let list = self.tape.open();
        while items.next_element_seed(self.inner())?.is_some() {}
        self.tape.close_list(list);
        Ok(false)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<bool, A::Error> {
        if self.levels == 0 {
            return Err(A::Error::custom("nested too deeply"));
        }
        let object = self.tape.open();
        while let Some(is_id) = members.next_key_seed(self.inner())? {
            if is_id && self.outermost {
                self.id(members.next_value::<&RawValue>()?.get());
            } else {
                members.next_value_seed(self.inner())?;
            }
        }
        self.tape.close_object(object);
        Ok(false)
    }
}
