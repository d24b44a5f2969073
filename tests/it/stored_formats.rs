//! What a release stored opens whole in every later one.
//!
//! Each folder of `tests/stored` is the data folder of a release, with the answers that the release gave from it. They
//! are never changed. A release with a new format adds its own: see `tests/stored/record.py`.

mod damage;
mod migration;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use relabel::batch::stored;
use relabel::features::Content;
use relabel::settings::{ModelSource, Settings};
use serde_json::{Map, Value, json};

use crate::back_end::BackEnd;
use crate::methods::read;
use crate::server::{TestServer, example_documents, expect, json_of, path_of, refused, succeeded};

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored")
}

/// Between them they fill every section of a batch.
fn requests() -> Vec<Value> {
    let reviews = example_documents();
    let (target, other) = (&reviews[..90], &reviews[90..130]);
    let features = |review: &Value| -> Map<_, _> {
        review["text"].as_str().unwrap().split(' ').map(|word| (word.to_owned(), json!(1))).collect()
    };
    let with_everything = |(index, review): (usize, &Value)| {
        let positive = f64::from(review["truth"] == "positive");
        json!({
            "id": index, "text": review["text"], "vector": [positive, 1.0 - positive, (index as f64).sin() / 4.0],
            "sources": {"first": review["scores"], "second": reviews[index + 1]["scores"]},
            "known_label": (index % 10 == 9).then_some(&review["truth"]),
        })
    };
    let each = |reviews: &[Value], make: &dyn Fn(&Value) -> Value| reviews.iter().map(make).collect::<Value>();
    vec![
        json!({"documents": target, "method": "tpa", "options": {"protected_classes": ["negative"]}}),
        json!({"documents": target.iter().enumerate().map(with_everything).collect::<Value>(), "metadata": {"a": 1}}),
        json!({
            "method": "mda-tr", "options": {"min_df": 4},
            "documents": each(&target[..30], &|review| json!({"features": features(review)})),
            "unlabeled_documents": each(&target[30..], &|review| json!({"features": features(review)})),
            "source_documents": each(other, &|review| json!({"features": features(review), "label": review["truth"]})),
        }),
        json!({
            "options": {"min_df": 4},
            "documents": each(target, &|review| json!({"text": review["text"]})),
            "source_documents": each(other, &|review| json!({"text": review["text"], "label": review["truth"]})),
        }),
    ]
}

/// Everything that the service can tell of a stored job.
async fn answers(server: &TestServer, path: &str, later: &Value, rows_kept: usize) -> Value {
    let rows = server.rows(path, "").await;
    let labels: String = rows.iter().map(|row| row["label"].as_str().unwrap()).collect();
    let first = rows[0]["id"].to_string().replace('"', "");
    json!({
        "job": json_of(server.get(path), 200).await,
        "rows": rows[..rows_kept], "labels": labels,
        "report": json_of(server.get(&format!("{path}/report")), 200).await,
        "first": json_of(server.get(&format!("{path}/results/{first}")), 200).await,
        "predicted": json_of(server.post(&format!("{path}/predict")).json(later), 200).await,
    })
}

/// A later release may add fields, and another processor may round differently.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{place}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place));
        }
        (Value::Number(now), Value::Number(then)) => {
            assert!((now.as_f64().unwrap() - then.as_f64().unwrap()).abs() < 1e-3, "{place}: {now}, was {then}");
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}

fn jobs_of(release: &Path) -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(release.join("jobs.json")).unwrap()).unwrap()
}

fn each_release() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(releases()).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = folders.filter(|folder| folder.join("jobs.json").exists()).collect();
    assert!(!releases.is_empty());
    releases
}

/// A copy of the release's data: on PostgreSQL if there is a server for the tests, or else on SQLite.
async fn store_of(release: &Path) -> BackEnd {
    let store = BackEnd::new().await;
    copy(&release.join("data"), store.folder.path());
    if let Some(url) = &store.settings.database.url {
        migration::move_to_postgres(store.folder.path(), url).await;
    }
    store
}

async fn start_on(release: &Path) -> TestServer {
    serve(store_of(release).await).await
}

async fn serve(BackEnd { settings: Settings { database, .. }, folder }: BackEnd) -> TestServer {
    TestServer::start_with(|settings| {
        copy(folder.path(), &settings.server.data_dir);
        settings.database = database;
        settings.encoders.models.get_mut("minilm").unwrap().source = ModelSource::Folder(releases().join("encoder"));
    })
    .await
}

async fn check_answers(server: &TestServer, release: &Path) {
    for job in jobs_of(release).iter().filter(|job| job["answers"].is_object()) {
        let (path, then) = (job["path"].as_str().unwrap(), &job["answers"]);
        let now = answers(server, path, &job["later"], then["rows"].as_array().unwrap().len()).await;
        assert_holds(&now, then, job["name"].as_str().unwrap_or(path));
        for exchange in job["exchanges"].as_array().into_iter().flatten() {
            let [method, path] = ["method", "path"].map(|field| exchange[field].as_str().unwrap());
            let request = server.request(method.parse().unwrap(), path).header("accept", "application/x-ndjson");
            let request = if exchange["body"].is_null() { request } else { request.json(&exchange["body"]) };
            let reply = expect(request, 200).await.text().await.unwrap();
            let lines = reply.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            assert_holds(&lines.collect(), &exchange["lines"], path);
        }
        let first = &server.rows(path, "?columns=all").await[0];
        assert_eq!((&first["text"], &first["label"]), (&then["first"]["text"], &then["first"]["label"]));
    }
}

#[tokio::test]
async fn the_data_folder_of_every_release_gives_the_same_answers() {
    for release in each_release() {
        let server = start_on(&release).await;
        check_answers(&server, &release).await;
        // A rerun reads the whole stored batch.
        for job in jobs_of(&release).iter().filter(|job| job["answers"].is_object()) {
            let (path, then) = (job["path"].as_str().unwrap(), &job["answers"]);
            let answer = json!({"answers": [{"id": then["rows"][0]["id"], "label": then["job"]["classes"][1]}]});
            let rerun = succeeded(server.post(&format!("{path}/rerun")).json(&answer)).await;
            assert_eq!(server.rows(&rerun, "").await.len(), then["job"]["document_count"]);
            // So does learning from an answer.
            let answers = server.post(&format!("{path}/answers")).header("prefer", "wait=60").json(&answer);
            assert_eq!(json_of(answers, 200).await["revision"], then["job"]["revision"].as_u64().unwrap_or(0) + 1);
            assert_eq!(server.rows(path, "").await[0]["label"], then["job"]["classes"][1]);
        }
    }
}

#[tokio::test]
async fn a_job_that_a_release_left_queued_runs() {
    for release in each_release() {
        let server = start_on(&release).await;
        let job = jobs_of(&release).into_iter().find(|job| job["answers"].is_null()).unwrap();
        let path = succeeded(server.get(job["path"].as_str().unwrap())).await;
        assert_eq!(server.rows(&path, "").await, server.rows(&server.run(&job["request"]).await, "").await);
    }
}

#[tokio::test]
async fn a_key_from_an_earlier_release_gives_its_job_for_the_same_request_only() {
    for release in each_release() {
        let server = start_on(&release).await;
        let keyed: Vec<_> = jobs_of(&release).into_iter().filter(|job| job["key"].is_string()).collect();
        assert_eq!(keyed.len(), 2);
        for job in keyed {
            let send = |request: &Value| {
                let key = job["key"].as_str().unwrap();
                server.post("/v1/jobs").header("idempotency-key", key).header("prefer", "wait=60").json(request)
            };
            assert_eq!(path_of(&json_of(send(&job["request"]), 200).await), job["path"]);
            let changes = [
                ("/documents/3", "text", json!("another")),
                ("/documents/3", "known_label", json!("a")),
                ("/documents/3", "scores", json!([0.2, 0.3, 0.5])),
                ("", "options", json!({"min_df": 5})),
                ("", "metadata", json!({"run": 8})),
            ];
            for (place, field, value) in changes {
                let mut request = job["request"].clone();
                request.pointer_mut(place).unwrap()[field] = value;
                if field == "scores" {
                    request["documents"][3].as_object_mut().unwrap().remove("confidence");
                }
                refused(send(&request), 422, "idempotency_key_reused").await;
            }
        }
    }
}

#[test]
fn a_batch_comes_back_as_it_was_stored() {
    for request in requests() {
        let batch = Arc::new(read(&request));
        assert_eq!(stored::decode_batch(&stored::encode_batch(batch.clone()).concat()).unwrap(), *batch);
    }
}

#[test]
fn a_flipped_bit_or_a_cut_is_damage_wherever_it_is() {
    let request = json!({"documents": example_documents()[..40]});
    let batch = Arc::new(read(&request));
    let outcome = relabel::adapt::run(&batch, &relabel::progress::Unwatched).unwrap();
    type Decode = fn(&[u8]) -> Option<stored::Error>;
    let files: [(_, Decode); 4] = [
        (stored::encode_batch(batch), |file| stored::decode_batch(file).err()),
        (stored::encode_results(outcome.results.into()), |file| stored::decode_results(file).err()),
        (stored::encode_report(&outcome.report), |file| stored::decode_report(file).err()),
        (stored::encode_model(&outcome.model), |file| stored::decode_model(file).err()),
    ];
    for (pieces, decode) in files {
        let file = pieces.concat();
        assert_eq!(decode(&file), None);
        for place in (0..40).chain((40..file.len()).step_by(file.len() / 150)).chain([file.len() - 1]) {
            let mut flipped = file.clone();
            flipped[place] ^= 1 << (place % 8);
            for damaged in [&flipped[..], &file[..place]] {
                assert!(matches!(decode(damaged), Some(stored::Error::Damaged(_))), "byte {place}");
            }
        }
    }
}

#[tokio::test]
async fn a_ranged_read_gives_the_texts_or_finds_the_damage() {
    let texts: Vec<String> = (0..700).map(|row| format!("text {row} ").repeat(row % 9 + 1)).collect();
    let document = |(row, text)| json!({"text": text, "predicted": (["a", "b"][row % 2])});
    let batch = read(&json!({"documents": texts.iter().enumerate().map(document).collect::<Value>()}));
    let file = stored::encode_batch(Arc::new(batch)).concat();
    let positions = [699, 0, 1, 511, 512, 513, 90, 90];
    let fetch = async |file: &[u8]| {
        let part = |range: Range<u64>| {
            let [start, end] = [range.start, range.end].map(|place| file.len().min(place as usize));
            std::future::ready(Ok::<_, stored::Error>(file[start..end].to_vec().into()))
        };
        stored::read_content(part, &positions).await
    };
    let whole = positions.map(|position| Content::from_texts([&texts[position]]));
    assert_eq!(fetch(&file).await.unwrap(), whole);
    let mut found = 0;
    for place in (0..file.len()).step_by(97) {
        let mut flipped = file.clone();
        flipped[place] ^= 1;
        for damaged in [&flipped[..], &file[..place]] {
            match fetch(damaged).await {
                Ok(contents) => assert_eq!(contents, whole, "byte {place}"),
                Err(error) => found += usize::from(matches!(error, stored::Error::Damaged(_))),
            }
        }
    }
    assert!(found > 100, "{found}");
}

#[test]
fn a_file_from_a_later_release_is_told_from_a_damaged_one() {
    let mut file = stored::encode_batch(Arc::new(read(&requests()[0]))).concat();
    file[8] = 200;
    assert!(matches!(stored::decode_batch(&file), Err(stored::Error::Damaged(_))));
    let table = &file[24..][..u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize];
    let checksum = xxhash_rust::xxh3::xxh3_64_with_seed(table, 200);
    file[16..24].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(stored::decode_batch(&file).unwrap_err(), stored::Error::TooNew(200));
}
