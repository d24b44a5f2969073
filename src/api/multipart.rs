//! A form upload: a `file` part and an optional JSON `request` part, in either order.

use bytes::Bytes;
use futures::{TryStreamExt, stream};
use multer::{Constraints, Field, Multipart, SizeLimit};

use super::body::Chunks;
use super::intake::{Upload, parse, with_fields};
use super::problem::{Code, Problem};
use crate::batch::{Compression, Format, Request, Submission};

/// Room for the largest `vocabulary` that a black box is likely to have.
const REQUEST_PART_BYTES: u64 = 64 << 20;
const PARTS: &str = "send one `file` part and, if needed, one JSON `request` part";

pub fn is_form(content_type: &str) -> bool {
    content_type.split(';').next().is_some_and(|essence| essence.trim().eq_ignore_ascii_case("multipart/form-data"))
}

pub async fn read(
    chunks: Chunks,
    content_type: &str,
    compression: Compression,
    fields: &[(String, String)],
    upload: &Upload,
) -> Result<Submission, Problem> {
    if compression != Compression::None {
        let advice = "a form takes no Content-Encoding; compress the file itself, and end its name in .gz or .zst";
        return Err(Code::UnsupportedMediaType.because(advice));
    }
    let sizes = SizeLimit::new().for_field("request", REQUEST_PART_BYTES);
    let constraints = Constraints::new().allowed_fields(vec!["file", "request"]).size_limit(sizes);
    let mut form = Multipart::with_constraints(chunks, multer::parse_boundary(content_type)?, constraints);

    let first = form.next_field().await?.ok_or_else(wrong_parts)?;
    if first.name() == Some("request") {
        let request = with_fields(upload.request(first.err_into()).await?, fields)?;
        let file = form.next_field().await?.filter(|part| part.name() == Some("file")).ok_or_else(wrong_parts)?;
        let (format, compression) = file_kind(&file)?;
        let submission = parse(file.err_into(), format, compression, request, upload).await?;
        return expect_end(form).await.map(|()| submission);
    }
    // A request that follows would say how to read the file, so the file waits. Each chunk is freed once it is read.
    let (format, compression) = file_kind(&first)?;
    let file = upload.hold(first.err_into()).await?;
    let request = match form.next_field().await? {
        Some(part) if part.name() == Some("request") => upload.request(part.err_into()).await?,
        Some(_) => return Err(wrong_parts()),
        None => Request::default(),
    };
    expect_end(form).await?;
    let chunks = file.into_iter().inspect(|chunk| upload.intake.memory.shrink(chunk.len() as u64));
    parse(stream::iter(chunks.map(Ok)), format, compression, with_fields(request, fields)?, upload).await
}

/// The only part of a form, and the format that it is named as.
pub async fn only_file(
    chunks: Chunks,
    content_type: &str,
    upload: &Upload,
) -> Result<(Vec<Bytes>, Option<Format>), Problem> {
    let mut form = Multipart::new(chunks, multer::parse_boundary(content_type)?);
    let wrong_parts = || Code::MalformedMultipart.because("send one `file` part, and no other");
    let file = form.next_field().await?.filter(|part| part.name() == Some("file")).ok_or_else(wrong_parts)?;
    let named = file_kind(&file).ok().map(|(format, _)| format);
    let file = upload.hold(file.err_into()).await?;
    form.next_field().await?.map_or(Ok((file, named)), |_| Err(wrong_parts()))
}

/// The name decides before the media type, because browsers call a CSV file an Excel workbook.
fn file_kind(file: &Field<'_>) -> Result<(Format, Compression), Problem> {
    let name = file.file_name().unwrap_or_default();
    let by_media_type = || Format::from_media_type(file.content_type()?.as_ref()).ok();
    let format = Format::from_file_name(name).or_else(by_media_type).ok_or_else(|| Format::refusal_of_name(name))?;
    Ok((format, Compression::from_file_name(name)))
}

async fn expect_end(mut form: Multipart<'_>) -> Result<(), Problem> {
    form.next_field().await?.map_or(Ok(()), |_| Err(wrong_parts()))
}

fn wrong_parts() -> Problem {
    Code::MalformedMultipart.because(PARTS)
}

impl From<multer::Error> for Problem {
    fn from(error: multer::Error) -> Self {
        match error {
            multer::Error::StreamReadFailed(cause) => cause.downcast().map_or_else(|_| Self::internal(), |own| *own),
            multer::Error::FieldSizeExceeded { limit, .. } => {
                Code::BodyTooLarge.because(format!("the `request` part is over {limit} bytes"))
            }
            error => Code::MalformedMultipart.because(format!("{error}; {PARTS}")),
        }
    }
}
