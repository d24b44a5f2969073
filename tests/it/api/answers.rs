use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::back_end::BackEnd;
use crate::server::{TestServer, example_documents, example_request, expect, json_of, refused, succeeded};

fn truth(id: &Value) -> Value {
    example_documents().iter().find(|document| &document["id"] == id).unwrap()["truth"].clone()
}

fn contrary(label: &Value) -> &'static str {
    if label == "negative" { "positive" } else { "negative" }
}

/// Posts a body of answers, waits until they are learned, and gives the job.
async fn answer(server: &TestServer, path: &str, body: Value) -> Value {
    json_of(server.post(&format!("{path}/answers")).header("prefer", "wait=60").json(&body), 200).await
}

async fn questions(server: &TestServer, path: &str, query: &str) -> Vec<Value> {
    json_of(server.get(&format!("{path}/questions?{query}")), 200).await["documents"].as_array().unwrap().clone()
}

async fn answer_truly(server: &TestServer, path: &str, query: &str) -> Value {
    let asked = questions(server, path, query).await;
    let answers: Vec<_> = asked.iter().map(|asked| json!({"id": asked["id"], "label": truth(&asked["id"])})).collect();
    answer(server, path, json!({"answers": answers})).await
}

async fn listed(server: &TestServer, path: &str) -> Value {
    json_of(server.get(&format!("{path}/answers")), 200).await["answers"].take()
}

async fn predict(server: &TestServer, path: &str, documents: &[Value]) -> Vec<Value> {
    let request = server.post(&format!("{path}/predict")).json(&json!({"documents": documents}));
    json_of(request, 200).await["results"].as_array().unwrap().clone()
}

fn accuracy(rows: &[Value], field: &str) -> f64 {
    let right = example_documents().into_iter().zip(rows).filter(|(document, row)| document["truth"] == row[field]);
    right.count() as f64 / rows.len() as f64
}

async fn on_back_end() -> (BackEnd, TestServer) {
    let back_end = BackEnd::new().await;
    let server = TestServer::start_with(|settings| {
        settings.server.data_dir = back_end.folder.path().into();
        (settings.database, settings.storage) = (back_end.settings.database.clone(), back_end.settings.storage.clone());
    });
    let server = server.await;
    (back_end, server)
}

#[tokio::test]
async fn answered_questions_improve_the_other_labels_and_earlier_revisions_stay_readable() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let first = server.rows(&path, "").await;
    let page = json_of(server.get(&format!("{path}/results?limit=100")), 200).await;
    answer_truly(&server, &path, "size=10").await;
    let second = server.rows(&path, "").await;
    let later_page = json_of(server.get(&format!("{path}/results?limit=100")), 200).await;
    answer_truly(&server, &path, "size=10").await;
    let job = answer_truly(&server, &path, "size=10").await;
    assert_eq!((&job["status"], &job["revision"]), (&json!("succeeded"), &json!(3)));
    assert_eq!(job["answers"], json!({"stored": 30, "learned": 30, "learning": false, "error": null}));

    let rows = server.rows(&path, "").await;
    assert_eq!(rows.iter().filter(|row| row["confirmed"] == true).count(), 30);
    assert_eq!(job["summary"]["changed"], rows.iter().filter(|row| row["changed"] == true).count());
    let open = || (0..rows.len()).filter(|&row| rows[row]["confirmed"] == false);
    let right = |rows: &[Value]| open().filter(|&row| rows[row]["label"] == truth(&rows[row]["id"])).count();
    assert!(right(&rows) > right(&first), "{} after {}", right(&rows), right(&first));

    assert_eq!(server.rows(&path, "?revision=0").await, first);
    for (page, rows) in [(page, first), (later_page, second)] {
        let next = server.get(&format!("{path}/results?cursor={}", page["next"].as_str().unwrap()));
        assert_eq!(json_of(next, 200).await["results"].as_array().unwrap()[..], rows[100..]);
    }
    refused(server.get(&format!("{path}/results?revision=4")), 400, "invalid_parameter").await;
}

#[tokio::test]
async fn a_confirmed_text_keeps_its_label_in_copies_and_in_predict_whatever_the_method() {
    let server = TestServer::start().await;
    let mut documents = example_documents();
    let mut copy = documents[0].clone();
    (copy["id"], copy["text"]) = (json!("copy"), json!(copy["text"].as_str().unwrap().to_uppercase()));
    documents.push(copy);
    documents[1]["known_label"] = json!(contrary(&documents[1]["truth"]));
    for request in [json!({"documents": documents}), json!({"documents": documents, "method": "tpa"})] {
        let (path, label) = (server.run(&request).await, contrary(&documents[0]["truth"]));
        let job = answer(&server, &path, json!({"answers": [{"id": "r-1", "label": label}]})).await;
        assert_eq!(job["answers"]["stored"], 2);
        let copy = server.rows(&path, "").await.pop().unwrap();
        assert_eq!((&copy["label"], &copy["confirmed"]), (&json!(label), &json!(true)));
        let later = [0, 1].map(|row| json!({"text": documents[row]["text"], "scores": documents[5]["scores"]}));
        let rows = predict(&server, &path, &later).await;
        assert_eq!([&rows[0]["label"], &rows[1]["label"]], [&json!(label), &documents[1]["known_label"]]);

        let withdraw = || server.request(Method::DELETE, &format!("{path}/answers/r-2")).header("prefer", "wait=60");
        expect(withdraw(), 200).await;
        assert_eq!(server.rows(&path, "").await[1]["confirmed"], false);
        refused(withdraw(), 404, "answer_not_found").await;
    }
}

#[tokio::test]
async fn a_list_of_nothing_but_corrections_does_no_harm() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let first = server.rows(&path, "").await;
    let wrong = first.iter().filter(|row| row["label"] != truth(&row["id"])).take(20);
    let answers: Vec<_> = wrong.map(|row| json!({"id": row["id"], "label": truth(&row["id"])})).collect();
    answer(&server, &path, json!({"answers": answers})).await;
    assert!(accuracy(&server.rows(&path, "").await, "label") > accuracy(&first, "label") + 0.04);
}

#[tokio::test]
async fn a_new_class_is_learned_and_goes_with_its_last_answer() {
    let server = TestServer::start().await;
    let stray = |number: usize| {
        let text = format!("When does your shop in town {number} open on Sunday? Which bus stops there?");
        json!({"id": number, "text": text, "scores": {"negative": 0.45, "positive": 0.55}})
    };
    let documents = [example_documents(), (0..30).map(stray).collect()].concat();
    let path = server.run(&json!({"documents": documents})).await;
    let first = server.rows(&path, "").await;
    let answers: Vec<_> = (0..10).map(|id| json!({"id": id, "label": "other"})).collect();
    refused(server.post(&format!("{path}/answers")).json(&json!({"answers": answers})), 422, "invalid_answer").await;
    let job = answer(&server, &path, json!({"answers": answers, "new_classes": ["other"]})).await;
    assert_eq!(job["classes"], json!(["negative", "positive", "other"]));
    assert_eq!(server.rows(&path, "?label=other").await.len(), 30);
    assert_eq!(predict(&server, &path, &[stray(99)]).await[0]["label"], "other");
    expect(server.get(&format!("{path}/results/20")), 200).await;
    assert_eq!(json_of(server.get(&format!("{path}/report")), 200).await["classes"][2]["after"], 30);

    let rerun = succeeded(server.post(&format!("{path}/rerun"))).await;
    assert_eq!(server.rows(&rerun, "?label=other").await.len(), 30);

    for id in 0..10 {
        expect(server.request(Method::DELETE, &format!("{path}/answers/{id}")).header("prefer", "wait=60"), 200).await;
    }
    assert_eq!(server.rows(&path, "").await, first);
}

#[tokio::test]
async fn cannot_tell_teaches_nothing_and_is_not_asked_again() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let (first, asked) = (server.rows(&path, "").await, questions(&server, &path, "size=1").await.remove(0));
    answer(&server, &path, json!({"answers": [{"id": asked["id"], "label": null}]})).await;
    assert_eq!(server.rows(&path, "").await, first);
    let rest = questions(&server, &path, "size=500").await;
    assert!(rest.len() == first.len() - 1 && rest.iter().all(|question| question["id"] != asked["id"]));
}

#[tokio::test]
async fn a_bad_answer_is_named_and_nothing_is_stored() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    for (second, advice) in [
        (json!({"id": "r-2", "label": "postive"}), "did you mean \"positive\""),
        (json!({"id": "nobody", "label": null}), "no document has"),
        (json!({"id": "r-1", "label": null}), "also answered at answers[0]"),
        (json!({"id": "r-2"}), "\"label\""),
    ] {
        let body = json!({"answers": [{"id": "r-1", "label": "negative"}, second]});
        let detail = refused(server.post(&format!("{path}/answers")).json(&body), 422, "invalid_answer").await;
        assert!(detail.starts_with("answers[1]: ") && detail.contains(advice), "{detail}");
    }
    assert_eq!(listed(&server, &path).await, json!([]));
}

#[tokio::test]
async fn clients_at_once_lose_no_answer_and_a_repeated_key_stores_nothing() {
    let (_back_end, server) = on_back_end().await;
    let path = server.run(&example_request()).await;
    let body = |number: usize, label: &str| json!({"answers": [{"id": format!("r-{number}"), "label": label}]});
    join_all((1..=12).map(|number| answer(&server, &path, body(number, "negative")))).await;
    assert_eq!(server.rows(&path, "").await.iter().filter(|row| row["confirmed"] == true).count(), 12);

    let keyed = |label| server.post(&format!("{path}/answers")).header("idempotency-key", "k").json(&body(1, label));
    join_all([expect(keyed("positive"), 202), expect(keyed("positive"), 202)]).await;
    assert_eq!(answer(&server, &path, body(1, "negative")).await["revision"], 14);
    expect(keyed("positive"), 202).await;
    refused(keyed("negative"), 422, "idempotency_key_reused").await;
    assert_eq!(listed(&server, &path).await[0], json!({"id": "r-1", "label": "negative"}));
}

#[tokio::test]
async fn answers_stay_within_their_tenant_and_are_erased_with_the_job() {
    let (back_end, server) = on_back_end().await;
    let path = server.run(&example_request()).await;
    let body = json!({"answers": [{"id": "r-1", "label": "xyzzy"}], "new_classes": ["xyzzy"]});
    answer(&server, &path, body.clone()).await;
    let keys = server.keys().await;
    let (own, other) = (keys.create("default").await.unwrap().secret, keys.create("other").await.unwrap().secret);
    let reads = ["questions", "answers", "audit"].map(|route| server.get(&format!("{path}/{route}")));
    let writes = [
        server.post(&format!("{path}/answers")).json(&body),
        server.post(&format!("{path}/rerun")),
        server.request(Method::DELETE, &format!("{path}/answers/r-1")),
    ];
    for request in reads.into_iter().chain(writes) {
        refused(request.bearer_auth(&other), 404, "job_not_found").await;
    }
    expect(server.request(Method::DELETE, &path).bearer_auth(own), 204).await;
    assert!(back_end.files_holding("xyzzy").is_empty());
}

#[tokio::test]
async fn a_revision_outlives_a_restart_and_the_loss_of_its_file() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let installation =
        server.settings.server.data_dir.join("blobs").read_dir().unwrap().next().unwrap().unwrap().path();
    let folder = installation.join(path.rsplit('/').next().unwrap());
    let files = || folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let before = files();
    answer_truly(&server, &path, "size=20").await;
    let later = &example_documents()[..50];
    let (rows, predicted) = (server.rows(&path, "").await, predict(&server, &path, later).await);

    let server = server.restart().await;
    assert_eq!((&server.rows(&path, "").await, &predict(&server, &path, later).await), (&rows, &predicted));
    let added: Vec<_> = files().into_iter().filter(|file| !before.contains(file)).collect();
    std::fs::remove_file(&added[0]).unwrap();
    let server = server.restart().await;
    assert_eq!((server.rows(&path, "").await, predict(&server, &path, later).await), (rows, predicted));
}

#[tokio::test]
async fn the_audit_counts_only_its_own_sample_and_becomes_exact() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let audit = async || json_of(server.get(&format!("{path}/audit?precision=0.8")), 200).await;
    let sample = questions(&server, &path, "purpose=audit&size=500").await;
    assert!(sample.iter().all(|question| question["choices"] == json!(["negative", "positive"])));
    let picked: Vec<_> =
        sample[200..220].iter().map(|one| json!({"id": one["id"], "label": truth(&one["id"])})).collect();
    answer(&server, &path, json!({"answers": picked})).await;
    let unsampled = audit().await;
    assert_eq!((&unsampled["answered"], &unsampled["threshold"]), (&json!(0), &Value::Null));

    assert_eq!(questions(&server, &path, "purpose=audit&size=100").await, sample[..100]);
    answer_truly(&server, &path, "purpose=audit&size=100").await;
    let sampled = audit().await;
    assert_eq!((&sampled["answered"], &sampled["revision"]), (&json!(100), &json!(2)));
    assert!(sampled["gain"]["low"].as_f64().unwrap() > 0.0, "{sampled}");

    answer_truly(&server, &path, "purpose=audit&size=500").await;
    let (whole, before) = (audit().await, accuracy(&server.rows(&path, "").await, "original_label"));
    assert_eq!(whole["accuracy_after"], json!({"value": 1.0, "low": 1.0, "high": 1.0}));
    assert!((whole["accuracy_before"]["low"].as_f64().unwrap() - before).abs() < 1e-6);
}

#[tokio::test]
async fn a_rerun_takes_options_brings_the_answers_along_and_names_its_parent() {
    let server = TestServer::start().await;
    let options = json!({"class_priors": {"negative": 0.5, "positive": 0.5}, "protected_classes": ["negative"]});
    let path = server.run(&json!({"documents": example_documents(), "options": options})).await;
    answer_truly(&server, &path, "size=10").await;

    let rerun = succeeded(server.post(&format!("{path}/rerun?method=tpa")).json(&json!({"metadata": {"a": 1}}))).await;
    let job = json_of(server.get(&rerun), 200).await;
    assert_eq!((&job["method"], &job["metadata"]), (&json!("tpa"), &json!({"a": 1})));
    assert_eq!(
        (format!("/v1/jobs/{}", job["parent"].as_str().unwrap()), &job["answers"]["learned"]),
        (path.clone(), &json!(10))
    );
    assert_eq!(listed(&server, &rerun).await, listed(&server, &path).await);
    let moved = async |path: &str| {
        let rows = server.rows(path, "?original_label=negative&changed=true").await;
        rows.iter().filter(|row| row["confirmed"] == false).count()
    };
    let freed = server.post(&format!("{path}/rerun")).json(&json!({"options": {"protected_classes": null}}));
    assert!(moved(&rerun).await == 0 && moved(&succeeded(freed).await).await > 0);

    refused(server.post(&format!("{path}/rerun?webhook_url=ftp://localhost/hook")), 422, "invalid_webhook_url").await;
    refused(server.post(&format!("{path}/rerun?noise=7")), 422, "invalid_option").await;
    refused(server.post(&format!("{path}/rerun?text_column=a")), 422, "unknown_field").await;
}
