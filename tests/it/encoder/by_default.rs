//! The encoder of a job that names none.

use std::path::Path;
use std::time::Duration;

use bytesize::ByteSize;
use relabel::adapt::Batch;
use relabel::encoders::{Encoders, Home};
use relabel::jobs::{DEFAULT_TENANT, Job, Jobs, Status};
use relabel::progress::Unwatched;
use relabel::settings::{ModelSource, Role, Settings};
use serde_json::{Value, json};

use super::jobs::{finish, start};
use super::{batch, documents, read, request, texts, tiny_model};

/// Each encoder is a folder of its name in `machine`, and those that are `installed` hold the tiny model.
pub fn settings(directory: &Path, machine: &str, installed: &[&str]) -> Settings {
    let mut settings = Settings::default();
    settings.server.data_dir = directory.join("data");
    for (name, model) in &mut settings.encoders.models {
        model.source = ModelSource::Folder(directory.join(machine).join(name));
    }
    installed.iter().for_each(|name| tiny_model::write(&directory.join(machine).join(name), 1));
    settings
}

fn edited(edit: impl Fn(&mut Value)) -> Batch {
    let mut documents = documents(20);
    documents.iter_mut().for_each(edit);
    read(&json!({"classes": ["even", "odd"], "documents": documents}).to_string())
}

fn encoder_of(job: &Job) -> Option<&str> {
    job.summary.as_ref().unwrap().encoder.as_deref()
}

#[test]
fn the_default_is_what_is_installed_for_the_batchs_language() {
    let directory = tempfile::tempdir().unwrap();
    let mut settings = settings(directory.path(), "machine", &[]);
    let encoders = Encoders::new(&settings, Home::DataFolder);
    let (english, german) = (batch(None), edited(|document| document["text"] = "Das ist nicht für mich".into()));
    let both = ["e5", "multilingual"].map(String::from);
    assert_eq!(encoders.choose(&english, &both).encoder.unwrap(), "e5");
    assert_eq!(encoders.choose(&german, &both).encoder.unwrap(), "multilingual");
    assert_eq!(encoders.choose(&batch(Some("minilm")), &both).encoder.unwrap(), "minilm");

    let warning = |batch, installed| encoders.choose(batch, installed).warning.unwrap();
    assert!(warning(&english, &both[1..]).contains("`relabel encoders install e5`"));
    assert!(warning(&german, &both[..1]).contains("`relabel encoders install multilingual`"));

    let tpa = |options| {
        read(
            &json!({"classes": ["a", "b"], "documents": documents(20), "method": "tpa", "options": options})
                .to_string(),
        )
    };
    let with_vectors = edited(|document| document["vector"] = json!([1, 2]));
    for batch in [batch(Some("none")), tpa(json!({})), tpa(json!({"encoder": "none"})), with_vectors] {
        assert_eq!([&both[..], &[]].map(|installed| encoders.choose(&batch, installed)), <[_; 2]>::default());
    }
    settings.encoders.default = "none".into();
    assert_eq!(Encoders::new(&settings, Home::DataFolder).choose(&german, &both), Default::default());
}

#[test]
fn the_command_line_and_the_service_find_each_others_models() {
    let directory = tempfile::tempdir().unwrap();
    let mut settings = Settings::default();
    (settings.server.data_dir, settings.encoders.user_cache) =
        (directory.path().into(), Some(directory.path().join("user")));
    tiny_model::write(&directory.path().join("user/intfloat--e5-small-v2@main"), 1);
    tiny_model::write(&directory.path().join("models/sentence-transformers--all-MiniLM-L6-v2@main"), 1);
    for home in [Home::UserCache, Home::DataFolder] {
        assert_eq!(Encoders::new(&settings, home).installed(), ["e5", "minilm"]);
    }
    settings.encoders.cache_dir = Some(directory.path().join("user"));
    assert_eq!(Encoders::new(&settings, Home::DataFolder).installed(), ["e5"]);
}

#[test]
fn the_command_line_says_what_to_install_until_it_is_there() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("batch.json"), request(None)).unwrap();
    let adapt = |flags: &[&str]| {
        let mut command = crate::defaults::relabel();
        command.args(["adapt", "batch.json"]).args(flags).current_dir(directory.path());
        command.env_remove("RELABEL_ENCODERS__DEFAULT").env("RELABEL_ENCODERS__MODELS__E5__FOLDER", "model");
        let output = command.output().unwrap();
        (output.stdout, String::from_utf8(output.stderr).unwrap().contains("relabel encoders install e5"))
    };
    let (words, _) = adapt(&["--option=encoder=none"]);
    assert_eq!(adapt(&[]), (words.clone(), true));
    tiny_model::write(&directory.path().join("model"), 1);
    let (meaning, _) = adapt(&["--option=encoder=e5"]);
    assert_ne!(meaning, words);
    assert_eq!(adapt(&[]), (meaning, false));
}

#[test]
fn past_the_budget_a_job_encodes_part_and_says_so() {
    let directory = tempfile::tempdir().unwrap();
    let mut settings = settings(directory.path(), "machine", &["e5"]);
    settings.encoders.token_budget = 1500.try_into().unwrap();
    let outcome = Encoders::new(&settings, Home::DataFolder).run(&batch(None), &Unwatched).unwrap();
    let vectors = outcome.embeddings.unwrap().vectors;
    let encoded = || texts(200).into_iter().zip(vectors.rows()).filter(|(_, vector)| vector.sum() != 0.0);
    // Each word is a token, and the prefix and the marks at both ends are four more.
    let tokens: usize = encoded().map(|(text, _)| text.split(' ').count() + 4).sum();
    assert!((1475..=1500).contains(&tokens), "{tokens}");
    assert!(outcome.warnings.concat().contains(&format!("Only {} of 200 different texts", encoded().count())));
}

#[tokio::test]
async fn the_choice_is_made_at_submit_and_kept() {
    let directory = tempfile::tempdir().unwrap();
    let jobs = Jobs::open(&settings(directory.path(), "machine", &[])).await.unwrap();
    let early = jobs.submit(DEFAULT_TENANT, batch(None).into()).await;
    tiny_model::write(&directory.path().join("machine/e5"), 1);
    let late = jobs.submit(DEFAULT_TENANT, batch(None).into()).await;
    jobs.start();
    let (early, late) = (finish(&jobs, early).await, finish(&jobs, late).await);
    assert!(encoder_of(&early).is_none() && early.warnings.concat().contains("encoders install"));
    assert!(encoder_of(&late).unwrap() == "e5" && !late.warnings.concat().contains("encoders install"));
    jobs.shutdown().await;
}

#[tokio::test]
async fn an_api_process_chooses_among_what_its_workers_have() {
    for (at_api, at_worker, expected) in [(&[][..], &["e5"][..], Some("e5")), (&["e5"], &[], None)] {
        let directory = tempfile::tempdir().unwrap();
        let mut api = settings(directory.path(), "api", at_api);
        api.server.role = Role::Api;
        let (api, worker) = (start(&api).await, start(&settings(directory.path(), "worker", at_worker)).await);
        // Until the worker has been heard, the API process goes by its own models.
        let heard = async {
            loop {
                let job = finish(&api, api.submit(DEFAULT_TENANT, edited(|_| ()).into()).await).await;
                if job.status == Status::Succeeded && encoder_of(&job) == expected {
                    break;
                }
            }
        };
        tokio::time::timeout(Duration::from_secs(60), heard).await.unwrap();
        worker.shutdown().await;
    }
}

#[tokio::test]
async fn a_batch_whose_vectors_would_not_fit_is_judged_by_its_words() {
    let directory = tempfile::tempdir().unwrap();
    let mut settings = settings(directory.path(), "machine", &["e5"]);
    settings.jobs.memory = Some(ByteSize::mib(100));
    let weights = std::fs::File::options().write(true).open(directory.path().join("machine/e5/model.safetensors"));
    weights.unwrap().set_len(100 << 20).unwrap();
    let jobs = start(&settings).await;
    let job = finish(&jobs, jobs.submit(DEFAULT_TENANT, batch(None).into()).await).await;
    assert!(job.status == Status::Succeeded && job.warnings.concat().contains("jobs.memory"), "{job:?}");
    jobs.shutdown().await;
}
