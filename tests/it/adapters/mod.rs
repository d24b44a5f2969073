//! Adapters and erasure through the API, on either back end.

mod erasure;
mod learning;
mod versions;

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use relabel::settings::Settings;
use relabel::store::Database;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::back_end::BackEnd;
use crate::server::{TestServer, expect, json_of, refused, succeeded};

const ADAPTER: &str = "/v1/adapters/tickets";
const CLASSES: [&str; 2] = ["billing", "delivery"];

/// Each class has 150 words of its own in each domain. The black box is unsure, and wrong about every fourth document.
fn day(domain: &str, number: u64, count: usize) -> Vec<Value> {
    let mut random = Pcg32::seed_from_u64(number);
    let document = |index: usize| {
        let class = index % 2;
        let words = Vec::from_iter((0..6).map(|_| format!("{domain}{}", 2 * random.random_range(0..150) + class)));
        let sure = random.random_range(0.55..0.7);
        let first = if (class == 0) == (index % 8 < 6) { sure } else { 1.0 - sure };
        let scores = json!({CLASSES[0]: first, CLASSES[1]: 1.0 - first});
        json!({"id": format!("{number}-{index}"), "text": words.join(" "), "scores": scores})
    };
    (0..count).map(document).collect()
}

/// How many of the rows of a [`day`] have their true label.
fn right(rows: &[Value]) -> usize {
    rows.iter().enumerate().filter(|(index, row)| row["label"] == CLASSES[index % 2]).count()
}

fn id(job_path: &str) -> &str {
    job_path.trim_start_matches("/v1/jobs/")
}

fn waiting(request: RequestBuilder) -> RequestBuilder {
    request.header("prefer", "wait=60")
}

async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), poll).await.unwrap_or_else(|_| panic!("never happened: {what}"));
}

struct Desk(TestServer);

impl std::ops::Deref for Desk {
    type Target = TestServer;

    fn deref(&self) -> &TestServer {
        &self.0
    }
}

impl Desk {
    async fn on(back_end: &BackEnd) -> Self {
        Self::with(back_end, |_| {}).await
    }

    async fn with(back_end: &BackEnd, adjust: impl FnOnce(&mut Settings)) -> Self {
        let on_back_end = |settings: &mut Settings| {
            let listen = settings.server.listen;
            *settings = back_end.settings.clone();
            settings.server.listen = listen;
            adjust(settings);
        };
        Self(TestServer::start_with(on_back_end).await)
    }

    fn submit(&self, documents: &[Value]) -> RequestBuilder {
        self.post("/v1/jobs").json(&json!({"adapter": "tickets", "documents": documents}))
    }

    /// The path of the job, once it has succeeded.
    async fn send(&self, documents: &[Value]) -> String {
        succeeded(self.submit(documents)).await
    }

    async fn send_days(&self, days: std::ops::Range<u64>) -> Vec<String> {
        let mut jobs = Vec::new();
        for number in days {
            jobs.push(self.send(&day("w", number, 40)).await);
        }
        jobs
    }

    async fn adapter(&self) -> Value {
        json_of(waiting(self.get(ADAPTER)), 200).await
    }

    async fn predict(&self, documents: &[Value]) -> Value {
        json_of(self.post(&format!("{ADAPTER}/predict")).json(&json!({"documents": documents})), 200).await
    }

    async fn answer(&self, job: &str, body: Value) -> Value {
        json_of(waiting(self.post(&format!("{job}/answers")).json(&body)), 200).await
    }

    fn pin(&self, job: Option<&str>) -> RequestBuilder {
        waiting(self.request(Method::PATCH, ADAPTER).json(&json!({"pinned": job.map(id)})))
    }

    fn delete(&self, path: &str) -> RequestBuilder {
        waiting(self.request(Method::DELETE, path))
    }

    async fn stored_models(&self) -> usize {
        let database = Database::open(&self.settings).await.unwrap();
        let adapter = database.adapter("default", "tickets").await.unwrap().unwrap();
        database.adapter_models(&adapter.id).await.unwrap().len()
    }
}
