//! Files that hold no batch that we can read: what each is, and what to do about it.

use super::Error;

/// Enough for every mark.
pub(super) const MARK_BYTES: u64 = 128;
const ZIP: &[u8] = b"PK\x03\x04";
const SAVE: &str = "save it as .xlsx or .csv";
const TABULATE: &str = "put each document's text in a row of a table, beside its label, and send that as .xlsx or .csv";

struct Kind {
    /// How it begins, in either letter case.
    marks: &'static [&'static [u8]],
    /// Extensions and media types.
    names: &'static [&'static str],
    /// How the name of an entry begins, if it is a zip archive.
    entries: &'static [&'static str],
    what: &'static str,
    remedy: &'static str,
}

const fn kind(
    what: &'static str,
    marks: &'static [&'static [u8]],
    names: &'static [&'static str],
    entries: &'static [&'static str],
    remedy: &'static str,
) -> Kind {
    Kind { marks, names, entries, what, remedy }
}

const KINDS: [Kind; 11] = [
    kind("a PDF", &[b"%PDF-"], &["pdf", "application/pdf"], &[], TABULATE),
    kind(
        "an old Excel workbook (.xls), one with a password, or another old Office file",
        &[b"\xd0\xcf\x11\xe0"],
        &["xls", "application/vnd.ms-excel"],
        &[],
        "save it as .xlsx without a password, or as .csv (text/csv)",
    ),
    kind("a binary Excel workbook (.xlsb)", &[], &["xlsb"], &["xl/workbook.bin"], SAVE),
    kind(
        "an OpenDocument file, such as .ods",
        &[b"mimetypeapplication/vnd.oasis"],
        &["ods", "odt", "application/vnd.oasis.opendocument.spreadsheet"],
        &["content.xml"],
        SAVE,
    ),
    kind("a Numbers or Pages file", &[], &["numbers"], &["index/document.iwa"], "export it as Excel or CSV"),
    kind("a Word or PowerPoint file", &[b"{\\rtf"], &["doc", "docx", "rtf", "pptx"], &["word/", "ppt/"], TABULATE),
    kind(
        "a web page or XML, whatever its name",
        &[b"<!doctype", b"<html", b"<?xml", b"<table"],
        &["html", "htm", "xml", "text/html"],
        &[],
        "open it in a spreadsheet program, and save it as .xlsx or .csv",
    ),
    kind("a picture", &[b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"], &["png", "jpg", "jpeg", "gif"], &[], TABULATE),
    kind("an SQLite database", &[b"SQLite format 3\0"], &["sqlite", "db"], &[], "export its table as CSV"),
    kind(
        "a pickle or an Arrow file",
        &[b"\x80\x04\x95", b"\x80\x05\x95", b"ARROW1\0"],
        &["pkl", "pickle", "feather", "arrow"],
        &[],
        "write the table as Parquet, as pandas does with `to_parquet`",
    ),
    kind(
        "an archive",
        &[b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"BZh91AY"],
        &["zip", "7z", "rar", "xz", "bz2", "application/zip"],
        &[""],
        "unpack it and send the table itself, plain or compressed with gzip or zstd",
    ),
];

fn refusal(is_it: impl Fn(&Kind) -> bool) -> Option<Error> {
    let Kind { what, remedy, .. } = KINDS.iter().find(|kind| is_it(kind))?;
    Some(Error::unsupported_media_type(format!("this is {what}, which cannot be read as a batch; {remedy}")))
}

pub(super) fn check_content(head: &[u8]) -> Result<(), Error> {
    // An archive's first entry has its name after 30 bytes.
    let head = if head.starts_with(ZIP) { head.get(30..).unwrap_or_default() } else { head };
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let begins = |mark: &&[u8]| head.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
    refusal(|kind| kind.marks.iter().any(begins)).map_or(Ok(()), Err)
}

/// `name` is a file's, or a media type.
pub(super) fn by_name(name: &str) -> Option<Error> {
    let name = name.to_ascii_lowercase();
    refusal(|kind| kind.names.iter().any(|&known| name == known || name.rsplit('.').next() == Some(known)))
}

/// Refuses a zip archive that is no workbook.
pub(super) fn check_entries(entries: &[String]) -> Result<(), Error> {
    let has = |start: &&str| entries.iter().any(|entry| entry.to_ascii_lowercase().starts_with(start));
    let is_workbook = has(&"xl/") && !has(&"xl/workbook.bin");
    refusal(|kind| !is_workbook && kind.entries.iter().any(has)).map_or(Ok(()), Err)
}
