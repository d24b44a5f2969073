//! What a release stored opens whole in every later one.
//!
//! Each folder of `tests/stored` is the data folder of a release, with the answers that the release gave from it. They
//! are never changed. A release with a new format adds its own: `STORE_AS=v2 cargo test --test it stored_formats`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use relabel::batch::stored;
use serde_json::{Map, Value, json};

use crate::methods::read;
use crate::server::{TestServer, example_documents, json_of, succeeded};

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored")
}

/// Between them they fill every section of a batch, and make every kind of model.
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
async fn answers(server: &TestServer, path: &str, later: &Value) -> Value {
    let rows = server.rows(path, "").await;
    let first = rows[0]["id"].to_string().replace('"', "");
    json!({
        "job": json_of(server.get(path), 200).await,
        "rows": rows,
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

async fn store_release(folder: &Path) {
    let (server, mut jobs) = (TestServer::start().await, Vec::new());
    for request in requests() {
        let (path, later) =
            (server.run(&request).await, json!({"documents": request["documents"].as_array().unwrap()[..5]}));
        jobs.push(json!({"answers": answers(&server, &path, &later).await, "path": path, "later": later}));
    }
    std::fs::create_dir_all(folder.join("data")).unwrap();
    let data = server.stop().await;
    // A service makes these anew.
    std::fs::remove_dir_all(data.path().join("processes")).unwrap();
    ["spare-room", "relabel.db-shm"].iter().for_each(|name| drop(std::fs::remove_file(data.path().join(name))));
    copy(data.path(), &folder.join("data"));
    std::fs::write(folder.join("jobs.json"), Value::from(jobs).to_string()).unwrap();
}

#[tokio::test]
async fn the_data_folder_of_every_release_gives_the_same_answers() {
    if let Ok(name) = std::env::var("STORE_AS") {
        store_release(&releases().join(name)).await;
    }
    let folders: Vec<_> = std::fs::read_dir(releases()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let server = TestServer::start_with(|settings| copy(&folder.join("data"), &settings.server.data_dir)).await;
        let jobs: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("jobs.json")).unwrap()).unwrap();
        for job in jobs {
            let (path, then) = (job["path"].as_str().unwrap(), &job["answers"]);
            assert_holds(&answers(&server, path, &job["later"]).await, then, path);
            // A rerun reads the whole stored batch.
            let answer = json!({"answers": [{"id": then["rows"][0]["id"], "label": "positive"}]});
            let rerun = succeeded(server.post(&format!("{path}/rerun")).json(&answer)).await;
            assert_eq!(server.rows(&rerun, "").await.len(), then["rows"].as_array().unwrap().len());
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
fn a_cut_off_file_and_one_from_a_later_release_are_refused() {
    let mut file = stored::encode_batch(Arc::new(read(&requests()[0]))).concat();
    for length in [0, 12, 40, file.len() / 2, file.len() - 1] {
        assert!(matches!(stored::decode_batch(&file[..length]), Err(stored::Error::Damaged(_))), "{length}");
    }
    file[8] = 200;
    assert_eq!(stored::decode_batch(&file).unwrap_err(), stored::Error::TooNew(200));
}
