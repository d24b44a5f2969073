//! Clients that are slow, cut off, or still sending when they are answered.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::server::{EXAMPLE, TestServer, read_to_close};

fn head(length: usize, more_headers: &str) -> String {
    let line = "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-ndjson";
    format!("{line}\r\nContent-Length: {length}\r\n{more_headers}\r\n")
}

#[tokio::test]
async fn a_refusal_reaches_a_client_that_sends_everything_before_it_reads() {
    let server = TestServer::start_with(|settings| settings.limits.body_bytes = 1000).await;
    let body = vec![b' '; 64 << 20];
    let answer = read_to_close(server.send_raw([head(body.len(), "").as_bytes(), &body].concat()).await).await;
    assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("connection: close"), "{answer}");
}

#[tokio::test]
async fn a_fault_early_in_a_body_is_answered_before_the_rest_is_sent() {
    let server = TestServer::start().await;
    let start = format!("{}{}", head(1 << 30, ""), EXAMPLE.repeat(200));
    let answer = read_to_close(server.send_raw(start).await).await;
    assert!(answer.starts_with("HTTP/1.1 422") && answer.contains("duplicate"), "{answer}");
}

#[tokio::test]
async fn an_upload_cut_off_after_a_whole_line_makes_no_job() {
    let server = TestServer::start().await;
    let mut socket = server.send_raw(head(EXAMPLE.len() + 100, "") + EXAMPLE).await;
    socket.shutdown().await.unwrap();
    let answer = read_to_close(socket).await;
    assert!(answer.starts_with("HTTP/1.1 400") && answer.contains("cut off"), "{answer}");
    assert_eq!(server.job_count().await, 0);
}

#[tokio::test]
async fn slow_clients_are_dropped() {
    let server = TestServer::start_with(|settings| {
        settings.server.header_timeout = Duration::from_millis(300);
        settings.server.body_timeout = Duration::from_millis(300);
    })
    .await;
    assert!(!read_to_close(server.send_raw("GET /healthz HTTP/1.1\r\nHost: loc").await).await.contains("200"));
    assert!(read_to_close(server.send_raw(head(1000, "") + "{").await).await.starts_with("HTTP/1.1 408"));

    let (mut answer, mut trickle) = server.send_raw(head(100_000, "")).await.into_split();
    tokio::spawn(async move {
        while trickle.write_all(b" ").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
    });
    let mut status_line = [0; 12];
    answer.read_exact(&mut status_line).await.unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 408");
}

#[tokio::test]
async fn an_upload_under_way_at_shutdown_is_still_accepted() {
    let server = TestServer::start().await;
    let mut socket = server.send_raw(head(EXAMPLE.len(), "Expect: 100-continue\r\n")).await;
    // Once the server asks for the body, the request is in flight.
    socket.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();
    let address = server.settings.server.listen;
    let finish = async {
        while tokio::net::TcpStream::connect(address).await.is_ok() {
            tokio::task::yield_now().await;
        }
        socket.write_all(EXAMPLE.as_bytes()).await.unwrap();
        read_to_close(socket).await
    };
    let (server, answer) = tokio::join!(server.restart(), finish);
    assert!(answer.starts_with("HTTP/1.1 202"), "{answer}");
    assert_eq!(server.job_count().await, 1);
}
