//! One client's connection: its time-outs, and a close that does not swallow the last answer.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::middleware::Next;
use axum::response::Response;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

/// The most that one read takes from the socket, and so the size of an upload's chunks.
const READ_BUFFER_BYTES: usize = 1 << 20;
const HEADER_BYTES: usize = 128 << 10;

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// For a request's headers, which on an idle connection means for the next request.
    pub header: Duration,
    /// For a client to take more of an answer.
    pub body: Duration,
}

pub async fn serve(mut socket: TcpStream, router: Router, timeouts: Timeouts, stopping: CancellationToken) {
    // Without it the end of a streamed answer waits some 40 ms for an acknowledgement. Failing costs only that.
    socket.set_nodelay(true).ok();
    let outcome = {
        let mut transport = TimeoutWriter::new(&mut socket);
        transport.set_timeout(Some(timeouts.body));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(timeouts.header)
            .max_header_size(HEADER_BYTES)
            .max_buf_size(READ_BUFFER_BYTES)
            .serve_connection(TokioIo::new(Box::pin(transport)), TowerToHyperService::new(router));
        let mut connection = pin!(connection);
        match stopping.run_until_cancelled(&mut connection).await {
            Some(outcome) => outcome,
            None => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    match outcome {
        Ok(()) => drop(stopping.run_until_cancelled(linger(socket, timeouts.body)).await),
        Err(error) => tracing::debug!(%error, "a connection ended early"),
    }
}

/// Most clients send the whole body before they read. Closing on them resets the connection, and they would see a
/// broken pipe instead of the refusal; so the rest of their upload is read and dropped.
async fn linger(socket: TcpStream, patience: Duration) {
    let mut rest = BufReader::with_capacity(64 << 10, socket);
    tokio::time::timeout(patience, tokio::io::copy_buf(&mut rest, &mut tokio::io::sink())).await.ok();
}

/// A refusal may leave its request's body unread, which ends the connection: the client must know not to reuse it.
pub async fn close_after_refusal(request: Request, next: Next) -> Response {
    let has_body = !request.body().is_end_stream();
    let mut response = next.run(request).await;
    if has_body && !response.status().is_success() {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}
