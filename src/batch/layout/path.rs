//! Follows a dotted path, such as `choices.0.message.content`, into a cell.

use crate::batch::Limits;
use crate::batch::printed::unpack;
use crate::batch::tape::{Node, Tape};

/// A value on the way may be printed as text, so each step has a tape in `scratch` to unpack it on.
pub(super) fn follow<'a>(node: Node<'a>, path: &str, limits: &Limits, scratch: &'a mut [Tape]) -> Option<Node<'a>> {
    let (tape, scratch) = scratch.split_first_mut()?;
    let (length, inner) = match unpack(node, limits, tape) {
        // A key that has a dot itself wins.
        Node::Object(members) => members
            .filter(|(key, _)| path.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
            .map(|(key, inner)| (key.len(), inner))
            .max_by_key(|&(length, _)| length)?,
        Node::List(mut items) => {
            let index = path.split('.').next()?;
            (index.len(), items.nth(index.parse().ok()?)?)
        }
        _ => return None,
    };
    path.get(length + 1..).map_or(Some(inner), |rest| follow(inner, rest, limits, scratch))
}
