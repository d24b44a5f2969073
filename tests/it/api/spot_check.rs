use serde_json::{Value, json};

use crate::server::{TestServer, example_documents, example_request, json_of, refused, succeeded};

async fn true_answers(server: &TestServer, path: &str, size: usize) -> Vec<Value> {
    let sample = json_of(server.get(&format!("{path}/spot-check?size={size}")), 200).await;
    let documents = example_documents();
    let answer = |question: &Value| {
        let document = documents.iter().find(|document| document["id"] == question["id"]).unwrap();
        let blind = json!({"id": document["id"], "text": document["text"], "choices": ["negative", "positive"]});
        assert_eq!(question, &blind);
        json!({"id": document["id"], "label": document["truth"]})
    };
    sample["documents"].as_array().unwrap().iter().map(answer).collect()
}

#[tokio::test]
async fn answers_on_every_change_give_the_true_gain_and_fewer_give_an_interval() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let (documents, rows) = (example_documents(), server.rows(&path, "").await);
    let right = |field| documents.iter().zip(&rows).filter(|(document, row)| document["truth"] == row[field]).count();
    let true_gain = (right("label") as f64 - right("original_label") as f64) / rows.len() as f64;

    let estimate = async |answers: &[Value]| {
        let estimate =
            json_of(server.post(&format!("{path}/spot-check")).json(&json!({"answers": answers})), 200).await;
        ["low", "gain", "high"].map(|field| estimate[field].as_f64().unwrap())
    };
    let answers = true_answers(&server, &path, 500).await;
    assert!(estimate(&answers).await.iter().all(|bound| (bound - true_gain).abs() < 1e-9));
    assert_eq!(true_answers(&server, &path, 10).await, answers[..10]);
    let [low, gain, high] = estimate(&answers[..10]).await;
    assert!(low < gain && gain <= high);
}

#[tokio::test]
async fn a_rerun_is_a_new_job_that_keeps_the_answers() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let before = server.rows(&path, "").await;
    let contrary = |row: &Value| if row["label"] == "negative" { "positive" } else { "negative" };
    let answers: Vec<_> = before[..3].iter().map(|row| json!({"id": row["id"], "label": contrary(row)})).collect();

    let rerun = succeeded(server.post(&format!("{path}/rerun")).json(&json!({"answers": answers}))).await;
    assert_ne!(rerun, path);
    let after = server.rows(&rerun, "").await;
    assert!(answers.iter().zip(&after).all(|(answer, row)| answer["label"] == row["label"]));
    assert_eq!(server.rows(&path, "").await, before);
}

#[tokio::test]
async fn an_answer_that_does_not_fit_is_refused() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let unchanged = &server.rows(&path, "?changed=false").await[0]["id"];
    for answer in [json!({"id": "none", "label": null}), json!({"id": unchanged, "label": null}), json!({"id": "r-1"})]
    {
        let request = server.post(&format!("{path}/spot-check")).json(&json!({"answers": [answer]}));
        refused(request, 422, "invalid_answer").await;
    }
}
