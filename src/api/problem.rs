//! Every error as RFC 9457 problem details, from one table of codes.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{batch, jobs};

pub const MEDIA_TYPE: &str = "application/problem+json";

macro_rules! codes {
    ($($variant:ident $name:literal $status:ident,)*) => {
        #[derive(Debug, Clone, Copy)]
        pub enum Code { $($variant,)* }

        const CODES: &[(&str, StatusCode)] = &[$(($name, StatusCode::$status),)*];
    };
}

// Clients match on these names: add to them, and never rename one.
codes! {
    InvalidParameter      "invalid_parameter"        BAD_REQUEST,
    MalformedMultipart    "malformed_multipart"      BAD_REQUEST,
    MalformedJson         "malformed_json"           BAD_REQUEST,
    UnreadableBody        "unreadable_body"          BAD_REQUEST,
    Unauthorized          "unauthorized"             UNAUTHORIZED,
    ForbiddenHost         "forbidden_host"           FORBIDDEN,
    ForbiddenOrigin       "forbidden_origin"         FORBIDDEN,
    RouteNotFound         "route_not_found"          NOT_FOUND,
    JobNotFound           "job_not_found"            NOT_FOUND,
    DocumentNotFound      "document_not_found"       NOT_FOUND,
    AnswerNotFound        "answer_not_found"         NOT_FOUND,
    UploadNotFound        "upload_not_found"         NOT_FOUND,
    AdapterNotFound       "adapter_not_found"        NOT_FOUND,
    MethodNotAllowed      "method_not_allowed"       METHOD_NOT_ALLOWED,
    NotAcceptable         "not_acceptable"           NOT_ACCEPTABLE,
    BodyTimeout           "body_timeout"             REQUEST_TIMEOUT,
    JobNotSucceeded       "job_not_succeeded"        CONFLICT,
    JobNotRetryable       "job_not_retryable"        CONFLICT,
    JobAlreadyFinished    "job_already_finished"     CONFLICT,
    JobDamaged            "job_damaged"              CONFLICT,
    JobErasing            "job_erasing"              CONFLICT,
    AdapterNotReady       "adapter_not_ready"        CONFLICT,
    EncoderReplaced       "encoder_replaced"         CONFLICT,
    BodyTooLarge          "body_too_large"           PAYLOAD_TOO_LARGE,
    JobTooLarge           "job_too_large"            PAYLOAD_TOO_LARGE,
    UnsupportedMediaType  "unsupported_media_type"   UNSUPPORTED_MEDIA_TYPE,
    IdempotencyMismatch   "idempotency_key_reused"   UNPROCESSABLE_ENTITY,
    InvalidWebhook        "invalid_webhook_url"      UNPROCESSABLE_ENTITY,
    UnknownEncoder        "unknown_encoder"          UNPROCESSABLE_ENTITY,
    InvalidAnswer         "invalid_answer"           UNPROCESSABLE_ENTITY,
    AdapterMismatch       "adapter_mismatch"         UNPROCESSABLE_ENTITY,
    NotAVersion           "not_a_version"            UNPROCESSABLE_ENTITY,
    Unsolvable            "unsolvable"               UNPROCESSABLE_ENTITY,
    QueueFull             "queue_full"               TOO_MANY_REQUESTS,
    TooManyUploads        "too_many_uploads"         TOO_MANY_REQUESTS,
    Busy                  "busy"                     TOO_MANY_REQUESTS,
    Internal              "internal"                 INTERNAL_SERVER_ERROR,
    Unavailable           "unavailable"              SERVICE_UNAVAILABLE,
    EncoderUnavailable    "encoder_unavailable"      SERVICE_UNAVAILABLE,
    StorageFull           "storage_full"             INSUFFICIENT_STORAGE,
    QuotaExceeded         "quota_exceeded"           INSUFFICIENT_STORAGE,
}

/// Every `code` that a problem can have: the service's own, and those of the batch reader.
pub fn error_codes() -> impl Iterator<Item = &'static str> {
    let own = CODES.iter().map(|&(name, _)| name).filter(|name| !batch::ERROR_CODES.contains(name));
    own.chain(batch::ERROR_CODES.iter().copied())
}

/// An error, as RFC 9457 describes it.
#[derive(Debug, Serialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// The name of the HTTP status.
    title: &'static str,
    status: u16,
    /// A stable name for the error, for programs to match on.
    pub(super) code: &'static str,
    /// What is wrong, where, and what to do.
    detail: String,
    /// A table's header, when the error is about its columns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
    /// With `validate_only`: the file's beginning, as far as it could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    preview: Option<Box<batch::Preview>>,
    /// The same, until it is asked for.
    #[serde(skip)]
    withheld: Option<Box<batch::Preview>>,
}

/// Left on a response for the request's log line. The detail may quote a document, so only the code is logged.
#[derive(Clone, Copy)]
pub struct LoggedCode(pub &'static str);

impl Code {
    pub fn because(self, detail: impl Into<String>) -> Problem {
        let (code, status) = CODES[self as usize];
        Problem::new(status, code, detail.into())
    }
}

impl Problem {
    fn new(status: StatusCode, code: &'static str, detail: String) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self { title, status: status.as_u16(), code, detail, columns: Vec::new(), preview: None, withheld: None }
    }

    pub fn with_preview(mut self) -> Self {
        self.preview = self.withheld.take();
        self
    }

    pub fn internal() -> Self {
        Code::Internal.because("the service failed; its log has the cause, under this response's X-Request-Id")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).expect("the number came from a status");
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], axum::Json(&self)).into_response();
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "5")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response.extensions_mut().insert(LoggedCode(self.code));
        response
    }
}

impl From<batch::Error> for Problem {
    fn from(error: batch::Error) -> Self {
        let status = match error.kind {
            batch::ErrorKind::Malformed => StatusCode::BAD_REQUEST,
            batch::ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            batch::ErrorKind::Unsupported => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            batch::ErrorKind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self { columns: error.columns, withheld: error.preview, ..Self::new(status, error.code, error.detail) }
    }
}

impl From<jobs::Error> for Problem {
    fn from(error: jobs::Error) -> Self {
        use jobs::Error;
        let code = match &error {
            Error::NotFound => Code::JobNotFound,
            Error::UploadNotFound => Code::UploadNotFound,
            Error::NotSucceeded(_) => Code::JobNotSucceeded,
            Error::NotRetryable(_) => Code::JobNotRetryable,
            Error::AlreadyFinished(_) => Code::JobAlreadyFinished,
            Error::Damaged(_) => Code::JobDamaged,
            Error::NoRevision { .. } => Code::InvalidParameter,
            Error::NoAnswer => Code::AnswerNotFound,
            Error::InvalidAnswers(cause) => return cause.clone().into(),
            Error::TooManyAnswers(_) => Code::InvalidAnswer,
            Error::NoDocument => Code::DocumentNotFound,
            Error::Erasing => Code::JobErasing,
            Error::NoAdapter => Code::AdapterNotFound,
            Error::NoVersion => Code::AdapterNotReady,
            Error::NotAVersion => Code::NotAVersion,
            Error::AdapterMismatch { .. } => Code::AdapterMismatch,
            Error::RefitFailed(_) => Code::Unavailable,
            Error::QueueFull => Code::QueueFull,
            Error::IdempotencyMismatch => Code::IdempotencyMismatch,
            Error::InvalidWebhook(_) => Code::InvalidWebhook,
            Error::Unsolvable(_) => Code::Unsolvable,
            Error::UnknownEncoder(_) => Code::UnknownEncoder,
            Error::EncoderUnavailable(_) => Code::EncoderUnavailable,
            Error::EncoderReplaced(_) => Code::EncoderReplaced,
            Error::InvalidCursor | Error::InvalidTenant(_) => Code::InvalidParameter,
            Error::TooLarge { .. } => Code::JobTooLarge,
            Error::Busy => Code::Busy,
            Error::OverQuota { .. } => Code::QuotaExceeded,
            Error::StorageFull => Code::StorageFull,
            Error::Unavailable(cause) | Error::Open(cause) => {
                tracing::error!(%cause, "the store is unavailable");
                Code::Unavailable
            }
            Error::Internal(cause) => {
                tracing::error!(cause, "a request failed");
                return Self::internal();
            }
        };
        code.because(error.to_string())
    }
}

impl From<tokio::task::JoinError> for Problem {
    fn from(_panic: tokio::task::JoinError) -> Self {
        Self::internal()
    }
}
