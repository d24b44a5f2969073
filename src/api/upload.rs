//! A request's body as a checked submission, whether it is a file or a form.

use axum::body::{Body, HttpBody};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};

use super::extract::header;
use super::intake::parse;
pub use super::intake::{Upload, with_fields};
use super::problem::Problem;
use super::{Service, body, multipart};
use crate::batch::{Compression, Format, Request, Submission};
use crate::jobs::Reservation;

/// Reads and checks a whole submission, with `fields` from the query, and gives the memory that it takes.
pub async fn read(
    service: &Service,
    tenant: &str,
    headers: &HeaderMap,
    fields: &[(String, String)],
    body: Body,
) -> Result<(Submission, Reservation), Problem> {
    let content_type = header(headers, CONTENT_TYPE);
    let compression = Compression::from_content_encoding(header(headers, CONTENT_ENCODING))?;
    let mut request = with_fields(Request::default(), fields)?;
    request.body_length = body.size_hint().exact();
    let chunks = body::of_batch(service, body)?;
    let upload = Upload::admit(service, tenant).await?;
    let chunks = upload.metered(chunks);
    let submission = if multipart::is_form(content_type) {
        multipart::read(chunks, content_type, compression, fields, &upload).await?
    } else {
        parse(chunks, Format::from_media_type(content_type)?, compression, request, &upload).await?
    };
    Ok((submission, upload.intake.memory.clone()))
}
