//! A file's format and compression, from its first bytes and whatever it is called.

use std::io::Read;

use super::{Compression, Error, Format, Limits, foreign};

/// Enough of a file to tell its format, even if it is compressed.
pub const HEAD_BYTES: usize = 256 << 10;

/// `named` is the format that its name or its media type gives.
pub fn identify(head: &[u8], named: Option<Format>, limits: &Limits) -> Result<(Format, Compression), Error> {
    if head.is_empty() {
        return Err(Error::invalid_request("the file is empty; send one that has documents"));
    }
    let (compression, mut plain) = (Compression::from_content(head), Vec::new());
    // The head ends in the middle of the stream, and any other fault is met again when the file is read.
    let _ = compression.decompress(head, limits)?.take(HEAD_BYTES as u64).read_to_end(&mut plain);
    foreign::check_content(&plain)?;
    let format = match (named, Format::from_content(&plain)) {
        // These cannot be mistaken, and `.json` is also what people call JSON Lines.
        (_, found @ (Format::Xlsx | Format::Parquet)) | (Some(Format::Json), found @ Format::JsonLines) => found,
        (named, found) => named.unwrap_or(found),
    };
    Ok((format, compression))
}
