//! Why a batch was refused, in words that name the place, the field and the remedy.

use std::fmt::Display;
use std::io;

use super::preview::Preview;

/// A refusal lists this many faulty documents, and counts the others until there are so many that reading stops.
const FAULTS_SHOWN: usize = 5;
const FAULTS_COUNTED: usize = 10_000;
/// The most characters of a user's value, and the most names, that a message repeats.
const QUOTED_CHARACTERS: usize = 60;
const NAMES_SHOWN: usize = 30;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub kind: ErrorKind,
    /// One of [`ERROR_CODES`].
    pub code: &'static str,
    pub detail: String,
    /// A table's header, if a choice of columns would mend the error.
    pub columns: Vec<String>,
    /// The file's beginning, if reading got so far. It holds documents' texts.
    pub preview: Option<Box<Preview>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Past one of the [`super::Limits`].
    TooLarge,
    /// In a format or compression that there is no reader for.
    Unsupported,
    /// Not the format that it claims to be.
    Malformed,
    /// Well formed, but not a batch that can be adapted.
    Invalid,
}

macro_rules! codes {
    ($($kind:ident: $($code:ident),+;)+) => {
        pub const ERROR_CODES: &[&str] = &[$($(stringify!($code)),+),+];

        impl Error {
            $($(pub(super) fn $code(detail: impl Into<String>) -> Self {
                let (kind, code) = (ErrorKind::$kind, stringify!($code));
                Self { kind, code, detail: detail.into(), columns: Vec::new(), preview: None }
            })+)+
        }
    };
}

codes! {
    TooLarge: body_too_large, too_many_documents, document_too_large, too_many_classes, too_many_scores,
        nesting_too_deep;
    Unsupported: unsupported_media_type, unsupported_encoding;
    Malformed: unreadable_body, malformed_json, malformed_table;
    Invalid: invalid_request, unknown_field, invalid_option, invalid_document, invalid_columns, invalid_answer;
}

impl Error {
    pub(super) fn at(mut self, place: impl Display) -> Self {
        self.detail = format!("{place}: {}", self.detail);
        self
    }
}

/// Readers that enforce a limit pass their refusal up through the libraries that read from them.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|cause| {
            Self::unreadable_body(format!("the input is cut off or corrupt ({cause}); send it again, whole"))
        })
    }
}

/// The first few faulty documents, and how many more are like each.
#[derive(Debug, Clone, Default)]
pub(super) struct Faults {
    kinds: Vec<FaultKind>,
    count: usize,
}

#[derive(Debug, Clone)]
struct FaultKind {
    /// The message without the user's values.
    pattern: String,
    places_by_message: Vec<(String, Vec<String>)>,
    count: usize,
}

impl Faults {
    /// Fails once there are too many to count, or at once if `error` is more than one document's fault.
    pub fn add(&mut self, place: String, error: Error) -> Result<(), Error> {
        if error.kind != ErrorKind::Invalid {
            return Err(error.at(place));
        }
        let unquoted = error.detail.replace("\\\"", "");
        let pattern: String =
            unquoted.split('"').step_by(2).flat_map(str::chars).filter(|letter| letter.is_alphabetic()).collect();
        self.count += 1;
        let is_shown = self.count <= FAULTS_SHOWN;
        if is_shown && self.kinds.iter().all(|kind| kind.pattern != pattern) {
            self.kinds.push(FaultKind { pattern: pattern.clone(), places_by_message: Vec::new(), count: 0 });
        }
        if let Some(kind) = self.kinds.iter_mut().find(|kind| kind.pattern == pattern) {
            kind.count += 1;
            match kind.places_by_message.iter_mut().find(|(message, _)| *message == error.detail) {
                _ if !is_shown => {}
                Some((_, places)) => places.push(place),
                None => kind.places_by_message.push((error.detail, vec![place])),
            }
        }
        if self.count < FAULTS_COUNTED { Ok(()) } else { self.check() }
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.count == 0 {
            return Ok(());
        }
        let mut sentences = Vec::new();
        for FaultKind { places_by_message, count, .. } in &self.kinds {
            sentences
                .extend(places_by_message.iter().map(|(message, places)| format!("{}: {message}.", places.join(", "))));
            sentences.extend((*count > 1).then(|| format!("{count} documents have this fault.")));
        }
        let others = self.count - self.kinds.iter().map(|kind| kind.count).sum::<usize>();
        sentences.extend((others > 0).then(|| format!("Other faults are in {others} more.")));
        sentences.extend((self.count >= FAULTS_COUNTED).then(|| "Later documents were not checked.".to_owned()));
        Err(Error::invalid_document(sentences.join(" ")))
    }
}

pub(super) fn cut_short(value: &str) -> String {
    let mut shown: String = value.chars().take(QUOTED_CHARACTERS).collect();
    if shown.len() < value.len() {
        shown.push('…');
    }
    shown
}

/// A user's value, cut short and with its control characters escaped.
pub(super) fn quoted(value: &str) -> String {
    serde_json::Value::String(cut_short(value)).to_string()
}

pub(super) fn quoted_list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(NAMES_SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(super) fn nearest<'a>(name: &str, known: &'a [impl AsRef<str>]) -> &'a str {
    let typed: String = name.to_lowercase().chars().take(QUOTED_CHARACTERS).collect();
    let likeness = |known: &str| strsim::jaro_winkler(&typed, &known.to_lowercase());
    known.iter().map(AsRef::as_ref).max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or("")
}

/// Refuses `name`, pointing to the nearest of the `known` names.
pub(super) fn unknown_name(what: &str, name: &str, known: &[&str]) -> Error {
    let nearest = nearest(name, known);
    Error::unknown_field(format!(
        "unknown {what} {}; did you mean `{nearest}`? The known ones are {}",
        quoted(name),
        known.join(", ")
    ))
}
