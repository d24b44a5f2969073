//! The download on first use, from a hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use relabel::adapt;
use relabel::encoders::{Encoders, Error};
use relabel::progress::{Progress, Unwatched};
use relabel::settings::Settings;
use tempfile::TempDir;

use super::{batch, documents, request, tiny_model};

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Honest,
    CutsWeightsShort,
    SendsLoginPage,
    Refuses,
    Silent,
}

struct Hub {
    url: String,
    /// How it answers, and how many requests it has had.
    state: Arc<Mutex<(Mood, usize)>>,
    cache: TempDir,
}

impl Hub {
    fn start(mood: Mood) -> Self {
        let (listener, model) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
        tiny_model::write(model.path(), 1);
        let (url, state) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new((mood, 0))));
        let (shared, mut held) = (state.clone(), Vec::new());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let (_, path) = head[0].split(' ').nth(1).unwrap().split_once("MiniLM-L6-v2/resolve/main/").unwrap();
                let mut state = shared.lock().unwrap();
                state.1 += 1;
                let mut body = std::fs::read(model.path().join(path)).unwrap();
                let (mut status, mut length) = (200, body.len());
                match state.0 {
                    Mood::CutsWeightsShort if path == "model.safetensors" => body.truncate(length / 2),
                    Mood::SendsLoginPage => (body, length) = (b"<html>".to_vec(), 6),
                    Mood::Refuses => status = 403,
                    Mood::Silent => {
                        held.push(stream);
                        continue;
                    }
                    _ => {}
                }
                let head = format!("HTTP/1.1 {status} -\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
                stream.write_all(&[head.as_bytes(), &body].concat()).ok();
            }
        });
        Self { url, state, cache: tempfile::tempdir().unwrap() }
    }

    /// As a process that has just started has them.
    fn encoders(&self) -> Encoders {
        let mut settings = Settings::default().encoders;
        settings.hub_url = self.url.parse().unwrap();
        Encoders::new(&settings, self.cache.path())
    }

    fn requests(&self) -> usize {
        self.state.lock().unwrap().1
    }
}

#[test]
fn a_model_is_fetched_once_and_only_when_it_is_named() {
    let hub = Hub::start(Mood::Honest);
    hub.encoders().run(&batch(None), &Unwatched).unwrap();
    assert_eq!(hub.requests(), 0);
    let run = || hub.encoders().run(&batch(Some("minilm")), &Unwatched).unwrap();
    std::thread::scope(|scope| drop([scope.spawn(run), scope.spawn(run)]));
    run();
    assert_eq!(hub.requests(), 6);
}

#[test]
fn a_failed_download_says_why_and_leaves_nothing_that_spoils_the_next() {
    for (mood, named) in [
        (Mood::Refuses, "403"),
        (Mood::CutsWeightsShort, "encoders.models.minilm.folder"),
        (Mood::SendsLoginPage, "config.json"),
    ] {
        let hub = Hub::start(mood);
        let (encoders, batch) = (hub.encoders(), batch(Some("minilm")));
        let error = encoders.run(&batch, &Unwatched).err().unwrap();
        assert!(matches!(&error, Error::Unavailable { reason, .. } if reason.contains(named)), "{error}");
        hub.state.lock().unwrap().0 = Mood::Honest;
        encoders.run(&batch, &Unwatched).unwrap();
    }
}

#[test]
fn a_download_that_hangs_can_be_canceled() {
    struct Deadline(Instant);
    impl Progress for Deadline {
        fn step(&self, _name: &'static str, _fraction: f32) {}

        fn is_canceled(&self) -> bool {
            Instant::now() > self.0
        }
    }
    let deadline = Deadline(Instant::now() + Duration::from_millis(300));
    let outcome = Hub::start(Mood::Silent).encoders().run(&batch(Some("minilm")), &deadline);
    assert_eq!(outcome.err(), Some(Error::Adapt(adapt::Error::Canceled)));
}

#[test]
fn the_command_line_keeps_models_in_the_users_cache() {
    let hub = Hub::start(Mood::Honest);
    let adapt = |encoder| {
        let file = hub.cache.path().join("batch.json");
        std::fs::write(&file, request(Some(encoder))).unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_relabel"));
        command.arg("adapt").arg(file).env("XDG_CACHE_HOME", hub.cache.path());
        command.env("RELABEL_ENCODERS__HUB_URL", &hub.url).output().unwrap()
    };
    let refused = adapt("minilmm");
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("minilm, multilingual"));
    assert_eq!(adapt("minilm").stdout.lines().count(), 200);
    assert!(hub.cache.path().join("relabel/models/sentence-transformers--all-MiniLM-L6-v2@main").is_dir());
}

#[test]
fn vectors_from_encode_give_the_labels_that_the_option_gives() {
    let hub = Hub::start(Mood::Honest);
    let relabel = |arguments: &[&str], input: String| {
        let file = hub.cache.path().join("documents.jsonl");
        std::fs::write(&file, input).unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_relabel"));
        command.args(arguments).arg(file).env("XDG_CACHE_HOME", hub.cache.path());
        let output = command.env("RELABEL_ENCODERS__HUB_URL", &hub.url).output().unwrap();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let labels = |results: String| -> Vec<_> {
        results.lines().map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap()["label"].take()).collect()
    };
    let plain: String = documents(200).iter().map(|document| format!("{document}\n")).collect();
    let (encoded, _) = relabel(&["encode"], plain.clone());
    let by_vectors = labels(relabel(&["adapt", "--classes=even,odd"], encoded).0);
    assert_eq!(by_vectors.len(), 200);
    assert_eq!(by_vectors, labels(relabel(&["adapt", "--classes=even,odd", "--option=encoder=minilm"], plain).0));
    assert!(relabel(&["encode"], "{\"text\": \"w1\"}\n{}".into()).1.contains("document 2"));
}
