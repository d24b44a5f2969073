//! JSON and JSON Lines: the frame around the documents is followed here, and each value in it parsed by `serde_json`.

mod recorder;
mod repair;
mod scanner;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::{Map, Value};

pub(super) use self::recorder::record;
use self::scanner::Scanner;
use super::error::quoted;
use super::feed::{Feed, List, Place};
use super::parameters::check_field_name;
use super::tape::{Node, Tape};
use super::{Error, ErrorKind, Limits};

/// The members of a request that are not lists of documents.
pub(super) type RequestFields = Map<String, Value>;

/// A bare list of documents, or a line for each, belongs to `list`.
pub(super) fn parse_stream(
    body: impl Read,
    is_lines: bool,
    list: List,
    limits: &Limits,
    feed: &mut Feed,
) -> Result<RequestFields, Error> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(body);
    let mut scanner = Scanner::over_stream(&mut text, limits);
    if is_lines && scanner.peek()? != Some(b'[') {
        lines(&mut scanner, feed).map(|()| RequestFields::new())
    } else {
        request(&mut scanner, list, feed)
    }
}

pub(super) fn parse_bytes(json: &[u8], limits: &Limits, feed: &mut Feed) -> Result<RequestFields, Error> {
    limits.check_body(json.len() as u64)?;
    request(&mut Scanner::over_bytes(json, limits), List::Documents, feed)
}

/// Whether the first object of `head` is a document rather than a request.
pub(super) fn starts_with_document(head: &[u8]) -> bool {
    let (limits, mut tape) = (Limits::default(), Tape::default());
    let mut scanner = Scanner::over_bytes(head, &limits);
    let first_key = scanner.eat(b'{').and_then(|_| scanner.value(0, &mut tape));
    if !first_key.is_ok_and(|key| tape.node(key).text().is_some_and(|name| check_field_name(&name).is_ok())) {
        return true;
    }
    // A document may begin with a field that a request has too, such as `metadata`.
    let whole = Scanner::over_bytes(head, &limits).value(0, &mut tape);
    matches!(whole.map(|mark| tape.node(mark)), Ok(Node::Object(members)) if { members }.all(|(key, _)| key != "documents"))
}

fn lines(scanner: &mut Scanner, feed: &mut Feed) -> Result<(), Error> {
    while scanner.peek()?.is_some() {
        let place = Place::Line(scanner.line() as u32);
        let placed = |error: Error| if error.kind == ErrorKind::Malformed { error } else { error.at(place) };
        let document = scanner.value(0, feed.tape()).map_err(placed)?;
        feed.commit(place, document)?;
    }
    Ok(())
}

fn request(scanner: &mut Scanner, bare_list: List, feed: &mut Feed) -> Result<RequestFields, Error> {
    let mut fields = RequestFields::new();
    if scanner.eat(b'[')? {
        documents(scanner, bare_list, feed)?;
    } else if scanner.eat(b'{')? {
        members(scanner, &mut fields, feed)?;
    } else if scanner.peek()?.is_none() {
        return Err(Error::malformed_json("the input is empty; send an object with `documents`"));
    } else {
        return Err(scanner.expected("an object with `documents`; for another format, say which it is"));
    }
    match scanner.peek()? {
        Some(_) => Err(scanner.expected("nothing more after the request")),
        None => Ok(fields),
    }
}

fn members(scanner: &mut Scanner, fields: &mut RequestFields, feed: &mut Feed) -> Result<(), Error> {
    let (mut tape, mut seen) = (Tape::default(), Vec::new());
    sequence(scanner, b'}', |scanner| {
        if scanner.peek()? != Some(b'"') {
            return Err(scanner.expected("a field's name in double quotes"));
        }
        let key = scanner.value(1, &mut tape)?;
        let name = tape.node(key).text().unwrap_or_default().into_owned();
        if !scanner.eat(b':')? {
            return Err(scanner.expected("`:`"));
        }
        check_field_name(&name)?;
        if seen.contains(&name) {
            return Err(Error::invalid_request(format!("the field {} is given twice; keep one", quoted(&name))));
        }
        seen.push(name.clone());
        let list = List::ALL.into_iter().find(|list| list.name() == name);
        if let Some(list) = list
            && scanner.eat(b'[')?
        {
            return documents(scanner, list, feed);
        }
        let value = scanner.value(1, &mut tape).map_err(|error| error.at(format_args!("`{name}`")))?;
        match (tape.node(value), list) {
            (Node::Null, _) => {}
            (other, Some(_)) => {
                return Err(Error::invalid_request(format!("`{name}` must be a list, not {}", other.describe())));
            }
            (value, None) => drop(fields.insert(name, serde_json::to_value(value).expect("a node is a JSON value"))),
        }
        Ok(())
    })
}

fn documents(scanner: &mut Scanner, list: List, feed: &mut Feed) -> Result<(), Error> {
    let mut index = 0;
    sequence(scanner, b']', |scanner| {
        let place = Place::Index(list, index);
        index += 1;
        let document = scanner.value(2, feed.tape()).map_err(|error| error.at(place))?;
        feed.commit(place, document)
    })
}

/// Reads elements with commas between them, up to and including `closer`.
fn sequence(
    scanner: &mut Scanner,
    closer: u8,
    mut element: impl FnMut(&mut Scanner) -> Result<(), Error>,
) -> Result<(), Error> {
    if scanner.eat(closer)? {
        return Ok(());
    }
    loop {
        element(scanner)?;
        if !scanner.eat(b',')? {
            let closed = scanner.eat(closer)?;
            return if closed { Ok(()) } else { Err(scanner.expected(&format!("`,` or `{}`", closer as char))) };
        }
    }
}
