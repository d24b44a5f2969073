//! What Python's and JavaScript's own JSON writers emit although JSON forbids it, rewritten in place at the same
//! length. It runs only on input that has failed to parse.

/// `NaN` is how pandas says "missing", as an empty cell does; `-Infinity` is the logarithm of a zero probability.
const NUMBERS: [(&[u8], &[u8]); 3] = [(b"NaN", b"\"\" "), (b"-Infinity", b"-1e30    "), (b"Infinity", b"\"inf\"   ")];
const ESCAPE_LENGTH: usize = 6;

/// `json` starts outside a string. Returns whether anything changed.
pub(super) fn repair(json: &mut [u8]) -> bool {
    let (mut position, mut in_string, mut changed) = (0, false, false);
    while position < json.len() {
        let rest = &mut json[position..];
        let (length, replacement) = match (rest[0], in_string) {
            (b'"', _) => {
                in_string = !in_string;
                (1, None)
            }
            (b'\\', true) => escape(rest),
            (b'N' | b'-' | b'I', false) => (NUMBERS.iter().find(|(token, _)| rest.starts_with(token)))
                .map_or((1, None), |(token, replacement)| (token.len(), Some(*replacement))),
            _ => (1, None),
        };
        if let Some(replacement) = replacement {
            rest[..length].copy_from_slice(replacement);
            changed = true;
        }
        position += length;
    }
    changed
}

/// A text that was cut in the middle of an emoji ends in half a surrogate pair.
fn escape(json: &[u8]) -> (usize, Option<&'static [u8]>) {
    let unit = |start: usize| {
        let digits = json.get(start..start + ESCAPE_LENGTH)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let partner_may_follow = json.len() < 2 * ESCAPE_LENGTH && matches!(json.get(ESCAPE_LENGTH), None | Some(b'\\'));
    match (unit(0), unit(ESCAPE_LENGTH)) {
        (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (2 * ESCAPE_LENGTH, None),
        (Some(0xd800..=0xdbff), _) if partner_may_follow => (2, None),
        (Some(0xd800..=0xdfff), _) => (ESCAPE_LENGTH, Some(b"\\ufffd")),
        _ => (2, None),
    }
}
