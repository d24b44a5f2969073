//! Cells as CSV, in which text stays text.

use super::tape::Node;

/// Scores are written in millionths.
pub(super) const WHOLE: u32 = 1_000_000;

pub(super) fn write_csv_row(cells: &[Node], delimiter: u8, out: &mut Vec<u8>) {
    for &cell in cells {
        match cell {
            Node::Null => {}
            Node::Number(number) => write_number(number, delimiter, out),
            Node::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            _ => write_csv_text(&cell.shown(), delimiter, out),
        }
        out.push(delimiter);
    }
    out.pop();
    out.push(b'\n');
}

#[inline]
fn write_number(number: f64, delimiter: u8, out: &mut Vec<u8>) {
    let (start, millionths) = (out.len(), (number * f64::from(WHOLE) + 0.5) as u32);
    if millionths <= WHOLE && from_millionths(millionths) == number {
        write_score(millionths, out);
    } else {
        out.extend_from_slice(zmij::Buffer::new().format(number).as_bytes());
    }
    // Where a semicolon separates the cells, it is because a comma marks the decimals.
    if delimiter == b';' {
        out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b',');
    }
}

pub(super) fn from_millionths(score: u32) -> f64 {
    f64::from(score) / f64::from(WHOLE)
}

#[inline]
pub(super) fn write_score(millionths: u32, out: &mut Vec<u8>) {
    static THREE_DIGITS: [[u8; 3]; 1000] = {
        let (mut table, mut number) = ([[0; 3]; 1000], 0);
        while number < table.len() {
            table[number] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
            number += 1;
        }
        table
    };
    let ([a, b, c], [d, e, f]) =
        (THREE_DIGITS[(millionths / 1000 % 1000) as usize], THREE_DIGITS[(millionths % 1000) as usize]);
    let digits = [b'0' + (millionths / WHOLE) as u8, b'.', a, b, c, d, e, f];
    // One digit stays after the point.
    let zeros = ((u64::from_be_bytes(digits) ^ u64::from_be_bytes([b'0'; 8])).trailing_zeros() as usize / 8).min(5);
    out.extend_from_slice(&digits);
    out.truncate(out.len() - zeros);
}

/// Writes one cell. A spreadsheet runs what begins like a formula, unless an apostrophe marks it as text.
fn write_csv_text(text: &str, delimiter: u8, out: &mut Vec<u8>) {
    let begins_like_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    // An id such as `-NxQ1` can call nothing.
    let is_word = || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
    let is_formula = begins_like_formula && !is_word() && !Node::Text(text).number().is_some_and(f64::is_finite);
    // A spreadsheet may split at any of these, whichever the file uses, and find a formula after it.
    let needs_quotes = is_formula
        || memchr::memchr3(b'"', b'\n', b'\r', text.as_bytes()).is_some()
        || memchr::memchr3(delimiter, b';', b'\t', text.as_bytes()).is_some();
    if !needs_quotes {
        return out.extend_from_slice(text.as_bytes());
    }
    out.extend_from_slice(if is_formula { b"\"'" } else { b"\"" });
    for piece in text.split_inclusive('"') {
        out.extend_from_slice(piece.as_bytes());
        out.extend(piece.ends_with('"').then_some(b'"'));
    }
    out.push(b'"');
}
