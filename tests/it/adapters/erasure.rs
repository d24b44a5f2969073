//! One document leaves, and nothing else does.

use relabel::settings::Role;

use super::*;
use crate::server::path_of;

const RARE: &str = "zanzibar";
const CELL: &str = "kowalczyk";
/// As the bytes of a vector's first number, it reads `QQQ@`.
const NUMBER: f32 = f32::from_le_bytes(*b"QQQ@");

/// The second document has a word, a field and a vector that no other has. Every word is kept in the model.
fn request(number: u64, adapter: Option<&str>) -> Value {
    let mut documents = day("w", number, 200);
    for (index, document) in documents.iter_mut().enumerate() {
        document["vector"] = json!([index as f32 % 2.0, 1.0, (index as f32).sin()]);
    }
    if number == 0 {
        (documents[1]["text"], documents[1]["customer"]) = (json!(format!("w1 w3 {RARE}")), json!(CELL));
        documents[1]["vector"][0] = json!(NUMBER);
    }
    let mut request = json!({"documents": documents, "options": {"min_df": 1}});
    adapter.inspect(|name| request["adapter"] = json!(name));
    request
}

/// Only a local back end has its files in the folder.
fn check_traces(back_end: &BackEnd, are_left: bool) {
    for trace in [RARE, CELL, "QQQ@", r#""0-1""#].iter().filter(|_| back_end.settings.storage.url.is_none()) {
        let files = back_end.files_holding(trace);
        assert_eq!(!files.is_empty(), are_left, "{trace}: {files:?}");
    }
}

#[tokio::test]
async fn an_erased_document_leaves_the_job_and_its_reruns_and_the_others_keep_their_results() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let job = desk.run(&request(0, None)).await;
    let answers = [json!({"id": "0-1", "label": "billing"}), json!({"id": "0-2", "label": "delivery"})];
    desk.answer(&job, json!({"answers": answers})).await;
    let rerun = succeeded(desk.post(&format!("{job}/rerun"))).await;
    let of_rerun = succeeded(desk.post(&format!("{rerun}/rerun"))).await;
    expect(desk.delete(&rerun), 204).await;
    let all_rows = async || {
        [desk.rows(&job, "").await, desk.rows(&job, "?revision=0").await, desk.rows(&of_rerun, "?columns=all").await]
    };
    let mut expected = all_rows().await;
    let page = json_of(desk.get(&format!("{job}/results?limit=5")), 200).await;
    check_traces(&back_end, true);

    let done = json_of(desk.delete(&format!("{job}/results/0-1")), 200).await;
    assert_eq!((&done["document_count"], &done["answers"]["stored"]), (&json!(199), &json!(1)));
    assert_eq!(done["erasure"], json!({"pending": 0, "erased": 1, "error": null}));
    check_traces(&back_end, false);
    expected.iter_mut().for_each(|rows| drop(rows.remove(1)));
    let ours = |all: [Vec<Value>; 3]| {
        all.map(|rows| {
            Vec::from_iter(rows.iter().map(|row| [row["id"].clone(), row["scores"].clone(), row["text"].clone()]))
        })
    };
    assert_eq!(ours(all_rows().await), ours(expected));
    assert_eq!(json_of(desk.get(&format!("{job}/answers")), 200).await["answers"], json!([answers[1]]));
    refused(desk.get(&format!("{job}/results?cursor={}", page["next"].as_str().unwrap())), 400, "invalid_parameter")
        .await;
    refused(desk.delete(&format!("{job}/results/0-1")), 404, "document_not_found").await;

    desk.answer(&job, json!({"answers": [{"id": "0-199", "label": "billing"}]})).await;
    let last = json_of(desk.get(&format!("{job}/results/0-199")), 200).await;
    assert_eq!((&last["label"], &last["text"]), (&json!("billing"), &day("w", 0, 200)[199]["text"]));
}

#[tokio::test]
async fn erasure_reaches_every_model_of_an_adapter_and_outranks_its_pin() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let mut jobs = Vec::new();
    for number in 0..3 {
        jobs.push(desk.run(&request(number, Some("tickets"))).await);
    }
    desk.answer(&jobs[0], json!({"answers": [{"id": "0-1", "label": "billing"}]})).await;
    desk.answer(&jobs[2], json!({"answers": [{"id": "2-0", "label": "billing"}]})).await;
    expect(desk.pin(Some(&jobs[1])), 200).await;
    let (secret, rows) = ([request(0, None)["documents"][1].clone()], desk.rows(&jobs[2], "").await);
    assert_eq!(desk.predict(&secret).await["results"][0]["confirmed"], true);

    let erased = json_of(desk.delete(&format!("{ADAPTER}/documents/0-1")), 200).await;
    assert_eq!(erased["jobs"], json!([id(&jobs[0])]));
    check_traces(&back_end, false);
    let predicted = desk.predict(&secret).await;
    assert_eq!((&predicted["version"], &predicted["results"][0]["confirmed"]), (&json!(id(&jobs[1])), &json!(false)));
    assert_eq!(desk.rows(&jobs[2], "").await, rows);
}

#[tokio::test]
async fn deleting_a_job_takes_its_documents_out_of_the_adapter() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let jobs = [desk.run(&request(0, Some("tickets"))).await, desk.run(&request(1, Some("tickets"))).await];
    expect(desk.delete(&jobs[0]), 204).await;
    check_traces(&back_end, false);
    assert_eq!(desk.adapter().await["current"], id(&jobs[1]));
    expect(desk.delete(&jobs[1]), 204).await;
    assert_eq!((&desk.adapter().await["current"], desk.stored_models().await), (&Value::Null, 0));
}

#[tokio::test]
async fn an_erasure_waits_for_its_job_and_outlasts_the_process_that_took_it() {
    let back_end = BackEnd::new().await;
    let api = Desk::with(&back_end, |settings| settings.server.role = Role::Api).await;
    let job = path_of(&json_of(api.post("/v1/jobs").json(&request(0, Some("tickets"))), 202).await);
    let taken = json_of(api.request(Method::DELETE, &format!("{job}/results/0-1")), 202).await;
    assert_eq!(taken["erasure"]["pending"], 1);
    refused(api.post(&format!("{job}/rerun")), 409, "job_erasing").await;
    api.0.stop().await;

    let desk = Desk::on(&back_end).await;
    eventually("erased", async || json_of(desk.get(&job), 200).await["erasure"]["pending"] == 0).await;
    assert_eq!(desk.rows(&job, "").await.len(), 199);
    check_traces(&back_end, false);
}

#[tokio::test]
async fn a_canceled_job_loses_the_document_too_and_a_job_goes_with_its_last() {
    let back_end = BackEnd::new().await;
    let api = Desk::with(&back_end, |settings| settings.server.role = Role::Api).await;
    let documents = json!([{"features": {"a": 1}, "predicted": "x"}, {"features": {RARE: 1}, "predicted": "y"}]);
    let job = path_of(&json_of(api.post("/v1/jobs").json(&json!({"documents": documents})), 202).await);
    expect(api.post(&format!("{job}/cancel")), 200).await;
    expect(api.delete(&format!("{job}/results/1")), 200).await;
    assert!(back_end.files_holding(RARE).is_empty());

    let desk = Desk::on(&back_end).await;
    assert_eq!(desk.rows(&succeeded(desk.post(&format!("{job}/retry"))).await, "").await.len(), 1);
    expect(desk.delete(&format!("{job}/results/0")), 204).await;
    refused(desk.get(&job), 404, "job_not_found").await;
}
