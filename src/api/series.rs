//! The process's metrics. Each has its `HELP` and is there from the start, since a rate misses a series' first step.

use std::sync::LazyLock;

use metrics::{Label, counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};

const SECONDS_BUCKETS: &[f64] = &[0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0, 3600.0];

const COUNTERS: &[(&str, &str)] = &[
    ("relabel_jobs_submitted_total", "Jobs that this process accepted."),
    ("relabel_documents_submitted_total", "Documents in the jobs that this process accepted."),
    ("relabel_jobs_leases_expired_total", "Jobs that this process took from a dead or frozen worker."),
    ("relabel_texts_encoded_total", "Texts that this process's jobs gave to a sentence encoder."),
    ("relabel_damaged_reads_total", "Reads that found a job's file damaged."),
    ("relabel_log_lines_dropped_total", "Log lines that standard error did not take."),
];
/// With a label, and its values.
const LABELLED_COUNTERS: &[(&str, &str, &str, [&str; 3])] = &[
    ("relabel_jobs_finished_total", "Jobs that this process ended.", "status", ["succeeded", "failed", "canceled"]),
    ("relabel_webhook_attempts_total", "Attempts to send a webhook.", "result", ["delivered", "retried", "failed"]),
];
const GAUGES: &[(&str, &str)] = &[
    ("relabel_jobs_queued", "Jobs that wait, in the whole queue."),
    ("relabel_jobs_oldest_queued_seconds", "The age of the oldest job that waits."),
    ("relabel_jobs_running", "Jobs that this process runs."),
    ("relabel_memory_reserved_bytes", "Memory that this process's jobs, uploads and requests have reserved."),
];
const HISTOGRAMS: &[(&str, &str)] = &[
    ("relabel_job_wait_seconds", "Time from a job's acceptance to its first start."),
    ("relabel_job_run_seconds", "Time from a job's start to its end."),
];

/// The process's one recorder, installed on first use.
pub static METRICS: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let builder = PrometheusBuilder::new().set_buckets_for_metric(Matcher::Suffix("_seconds".into()), SECONDS_BUCKETS);
    let handle =
        builder.and_then(PrometheusBuilder::install_recorder).expect("there are buckets, and no other recorder");
    declare();
    handle
});

fn declare() {
    for &(name, help) in COUNTERS {
        describe_counter!(name, help);
        counter!(name).increment(0);
    }
    for &(name, help, label, values) in LABELLED_COUNTERS {
        describe_counter!(name, help);
        values.into_iter().for_each(|value| counter!(name, vec![Label::new(label, value)]).increment(0));
    }
    for &(name, help) in GAUGES {
        describe_gauge!(name, help);
        gauge!(name).increment(0);
    }
    for &(name, help) in HISTOGRAMS {
        describe_histogram!(name, help);
        drop(histogram!(name));
    }
}

/// A series for each status that the OpenAPI document gives a route.
pub fn declare_requests(document: &'static serde_json::Value) {
    describe_counter!("relabel_http_requests_total", "Requests that this process answered.");
    describe_histogram!("relabel_http_request_seconds", "Time from a request's headers to its answer's.");
    let fields = |value: &'static serde_json::Value| value.as_object().into_iter().flatten();
    for (route, operations) in fields(&document["paths"]) {
        for (method, operation) in fields(operations) {
            let method = method.to_uppercase();
            drop(request_seconds(&method, route));
            fields(&operation["responses"]).for_each(|(status, _)| requests(&method, route, status).increment(0));
        }
    }
}

pub fn requests(method: &str, route: &str, status: &str) -> metrics::Counter {
    let (method, route, status) = (method.to_owned(), route.to_owned(), status.to_owned());
    counter!("relabel_http_requests_total", "method" => method, "route" => route, "status" => status)
}

pub fn request_seconds(method: &str, route: &str) -> metrics::Histogram {
    histogram!("relabel_http_request_seconds", "method" => method.to_owned(), "route" => route.to_owned())
}
