//! The real service on a real store, in this process and on a loopback port of its own.

use relabel::api::Server;
use relabel::jobs::Keys;
use relabel::settings::Settings;
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub const EXAMPLE: &str = include_str!("../../examples/reviews.jsonl");

pub struct TestServer {
    pub settings: Settings,
    client: Client,
    stop: CancellationToken,
    running: JoinHandle<()>,
    directory: TempDir,
}

impl TestServer {
    pub async fn start() -> Self {
        Self::start_with(|_| {}).await
    }

    pub async fn start_with(adjust: impl FnOnce(&mut Settings)) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), adjust).await
    }

    async fn start_in(directory: TempDir, adjust: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = crate::defaults::settings();
        settings.server.listen = "127.0.0.1:0".parse().unwrap();
        settings.server.data_dir = directory.path().into();
        adjust(&mut settings);
        let server = Server::bind(settings.clone()).await.unwrap();
        settings.server.listen = server.address();
        let stop = CancellationToken::new();
        let running = tokio::spawn(server.run(stop.clone().cancelled_owned()));
        Self { settings, client: Client::builder().no_proxy().build().unwrap(), stop, running, directory }
    }

    /// Stops as on SIGTERM, and gives the data folder.
    pub async fn stop(self) -> TempDir {
        self.stop.cancel();
        self.running.await.unwrap();
        self.directory
    }

    /// Starts again on the same data, with the default settings.
    pub async fn restart(self) -> Self {
        Self::start_in(self.stop().await, |_| {}).await
    }

    pub async fn keys(&self) -> Keys {
        Keys::open(&self.settings).await.unwrap()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("http://{}{path}", self.settings.server.listen))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    pub fn upload(&self, query: &str, media_type: &str, body: impl Into<reqwest::Body>) -> RequestBuilder {
        self.post(&format!("/v1/jobs{query}")).header("content-type", media_type).body(body)
    }

    /// Runs a JSON request to its success, and gives the job's path.
    pub async fn run(&self, request: &Value) -> String {
        succeeded(self.post("/v1/jobs").json(request)).await
    }

    /// Every row of the job at `path`, with `query` as the filter.
    pub async fn rows(&self, path: &str, query: &str) -> Vec<Value> {
        let request = self.get(&format!("{path}/results{query}")).header("accept", "application/x-ndjson");
        let lines = expect(request, 200).await.text().await.unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub async fn job_count(&self) -> usize {
        json_of(self.get("/v1/jobs"), 200).await["jobs"].as_array().unwrap().len()
    }

    /// A connection on which `bytes` have been sent, for what an HTTP client will not do.
    pub async fn send_raw(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut socket = TcpStream::connect(self.settings.server.listen).await.unwrap();
        socket.write_all(bytes.as_ref()).await.unwrap();
        socket
    }
}

/// All that the server sends before it closes the connection.
pub async fn read_to_close(mut socket: TcpStream) -> String {
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    answer
}

pub fn example_documents() -> Vec<Value> {
    EXAMPLE.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn example_request() -> Value {
    json!({"documents": example_documents()})
}

pub async fn expect(request: RequestBuilder, status: u16) -> Response {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), status, "{}", response.text().await.unwrap());
    response
}

pub async fn json_of(request: RequestBuilder, status: u16) -> Value {
    expect(request, status).await.json().await.unwrap()
}

pub fn path_of(job: &Value) -> String {
    format!("/v1/jobs/{}", job["id"].as_str().unwrap())
}

/// Sends a request that makes a job, waits for the job to succeed, and gives its path.
pub async fn succeeded(request: RequestBuilder) -> String {
    let job = json_of(request.header("prefer", "wait=60"), 200).await;
    assert_eq!(job["status"], "succeeded", "{job}");
    path_of(&job)
}

/// Checks that the answer is this problem, and gives its detail.
pub async fn refused(request: RequestBuilder, status: u16, code: &str) -> String {
    let response = expect(request, status).await;
    assert_eq!(response.headers()["content-type"], "application/problem+json");
    let problem: Value = response.json().await.unwrap();
    assert_eq!((&problem["status"], &problem["code"]), (&json!(status), &json!(code)), "{problem}");
    problem["detail"].as_str().unwrap().to_owned()
}
