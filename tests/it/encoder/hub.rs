//! The download on first use, from a hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use relabel::adapt;
use relabel::encoders::{Encoders, Error, Home};
use relabel::features::encoder::ModelFile;
use relabel::progress::{Progress, Unwatched};
use relabel::settings::Settings;
use sha1::Sha1;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::{batch, documents, request, tiny_model};

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Honest,
    CutsWeightsShort,
    FlipsAWeight,
    ChangesASmallFile,
    SendsLoginPage,
    HasAnotherArchitecture,
    Refuses,
    Silent,
}

/// Like Hugging Face, it sends whoever asks for the weights to another server, with their hash.
struct Hub {
    url: String,
    /// How it answers, and the head of each request that it or its storage has had.
    state: Arc<Mutex<(Mood, Vec<String>)>>,
    cache: TempDir,
}

impl Hub {
    fn start(mood: Mood) -> Self {
        let state = Arc::new(Mutex::new((mood, Vec::new())));
        let storage = listen(state.clone(), None);
        Self { url: listen(state.clone(), Some(storage)), state, cache: tempfile::tempdir().unwrap() }
    }

    /// As a process that has just started has them.
    fn encoders(&self) -> Encoders {
        let mut settings = Settings::default();
        (settings.encoders.hub_url, settings.server.data_dir) = (self.url.parse().unwrap(), self.cache.path().into());
        Encoders::new(&settings, Home::DataFolder)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = crate::defaults::relabel();
        command.args(arguments).current_dir(self.cache.path());
        command.env("XDG_CACHE_HOME", self.cache.path()).env("HF_ENDPOINT", &self.url);
        command
    }

    fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().1.clone()
    }
}

fn listen(state: Arc<Mutex<(Mood, Vec<String>)>>, storage: Option<String>) -> String {
    let (listener, model) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    tiny_model::write(model.path(), 1);
    let (url, mut held) = (format!("http://{}", listener.local_addr().unwrap()), Vec::new());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let target = head[0].split(' ').nth(1).unwrap();
            let path = target.split_once("/resolve/").unwrap().1.split_once('/').unwrap().1;
            let mut state = state.lock().unwrap();
            state.1.push(head.join("\n"));
            let (mut status, mut body) =
                std::fs::read(model.path().join(path)).map_or((404, vec![]), |body| (200, body));
            let (is_weights, mut missing, mut headers) = (path == "model.safetensors", 0, String::new());
            if path == "modules.json" {
                let as_git_has_it = [format!("blob {}\0", body.len()).as_bytes(), &body].concat();
                headers = format!("ETag: \"{}\"\r\n", hexadecimal(&Sha1::digest(as_git_has_it)));
            }
            match (state.0, &storage) {
                (_, Some(storage)) if is_weights => {
                    let hash = hexadecimal(&Sha256::digest(&body));
                    headers = format!("Location: {storage}{target}\r\nX-Linked-Etag: \"{hash}\"\r\n");
                    (status, body) = (302, vec![]);
                }
                (Mood::CutsWeightsShort, _) if is_weights => missing = body.split_off(1000).len(),
                (Mood::FlipsAWeight, _) if is_weights => *body.last_mut().unwrap() ^= 1,
                (Mood::ChangesASmallFile, _) if path == "modules.json" => body = b"[]".to_vec(),
                (Mood::SendsLoginPage, _) => body = b"<html>".to_vec(),
                (Mood::HasAnotherArchitecture, _) if path == "config.json" => {
                    body = br#"{"model_type": "t5"}"#.to_vec()
                }
                (Mood::Refuses, _) => status = 403,
                (Mood::Silent, _) => {
                    held.push(stream);
                    continue;
                }
                _ => {}
            }
            let length = body.len() + missing;
            let head = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n");
            stream.write_all(&[head.as_bytes(), &body].concat()).ok();
        }
    });
    url
}

fn hexadecimal(hash: &[u8]) -> String {
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_model_is_fetched_once_and_only_when_it_is_named() {
    let hub = Hub::start(Mood::Honest);
    hub.encoders().run(&batch(None), &Unwatched).unwrap();
    assert!(hub.requests().is_empty());
    let run = || hub.encoders().run(&batch(Some("minilm")), &Unwatched).unwrap();
    std::thread::scope(|scope| drop([scope.spawn(run), scope.spawn(run)]));
    run();
    assert_eq!(hub.requests().len(), ModelFile::ALL.len() + 1);
}

#[test]
fn an_unsupported_model_is_refused_without_its_weights_and_not_fetched_again() {
    let hub = Hub::start(Mood::HasAnotherArchitecture);
    let refused = || {
        let error = hub.encoders().run(&batch(Some("minilm")), &Unwatched).err().unwrap();
        assert!(error.to_string().contains("`t5`"), "{error}");
        hub.requests()
    };
    assert_eq!(refused(), refused());
    assert!(!hub.requests().concat().contains("safetensors"));
}

#[test]
fn the_default_model_must_have_its_recorded_hash() {
    let (hub, encoders) = (Hub::start(Mood::Honest), Hub::encoders);
    let error = encoders(&hub).install("e5", &Unwatched).unwrap_err();
    assert!(error.to_string().contains("recorded"), "{error}");
    assert!(encoders(&hub).installed().is_empty());

    tiny_model::write(&hub.cache.path().join("models/intfloat--e5-small-v2@main"), 1);
    let error = encoders(&hub).run(&batch(None), &Unwatched).err().unwrap();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[test]
fn the_token_goes_to_the_hub_alone_and_offline_nothing_goes() {
    let hub = Hub::start(Mood::Honest);
    let install = || hub.command(&["encoders", "install", "minilm"]);
    assert!(printed(install().env("HF_HUB_OFFLINE", "1")).contains("HF_HUB_OFFLINE"));
    assert!(hub.requests().is_empty());
    assert!(install().env("HF_TOKEN", "secret").output().unwrap().status.success());
    let requests = hub.requests();
    let (to_storage, to_hub) = requests.split_last().unwrap();
    assert!(to_hub.iter().all(|request| request.contains("Bearer secret")) && !to_storage.contains("secret"));
}

#[test]
fn install_mends_a_model_and_list_says_where_it_is() {
    let hub = Hub::start(Mood::Honest);
    let row = |flags: &[&str]| {
        let list = printed(hub.command(&["encoders", "list"]).args(flags));
        list.lines().find(|row| row.starts_with("minilm")).unwrap().to_owned()
    };
    assert!(row(&[]).ends_with("not installed"));
    let install = || printed(&mut hub.command(&["encoders", "install", "minilm", "--data-dir", "data"]));
    let folder = "data/models/sentence-transformers--all-MiniLM-L6-v2@main";
    assert!(install().contains(folder));
    assert!(row(&["--data-dir", "data"]).ends_with(folder) && row(&[]).ends_with("not installed"));

    let weights = hub.cache.path().join(folder).join("model.safetensors");
    let whole = std::fs::read(&weights).unwrap();
    std::fs::write(&weights, &whole[..1000]).unwrap();
    install();
    assert_eq!(std::fs::read(&weights).unwrap(), whole);
}

#[test]
fn a_failed_download_says_why_and_leaves_nothing_that_spoils_the_next() {
    for (mood, named) in [
        (Mood::Refuses, "403"),
        (Mood::CutsWeightsShort, "encoders.models.minilm.folder"),
        (Mood::FlipsAWeight, "model.safetensors does not have the hash"),
        (Mood::ChangesASmallFile, "modules.json does not have the hash"),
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
        hub.command(&["adapt"]).arg(file).output().unwrap()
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
        let output = hub.command(arguments).arg(file).output().unwrap();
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
