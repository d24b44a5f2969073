//! The order of an adapter's jobs, and which of them is in use.

use relabel::settings::Role;

use super::*;
use crate::server::path_of;

#[tokio::test]
async fn batches_sent_at_once_all_count_and_a_canceled_one_only_once_it_is_retried() {
    let back_end = BackEnd::new().await;
    let api = Desk::with(&back_end, |settings| settings.server.role = Role::Api).await;
    let sends = (0..4).map(|number| json_of(api.submit(&day("w", number, 10)), 202));
    let jobs = Vec::from_iter(futures::future::join_all(sends).await.iter().map(path_of));
    expect(api.post(&format!("{}/cancel", jobs[0])), 200).await;
    let predict = api.post(&format!("{ADAPTER}/predict")).json(&json!({"documents": day("w", 0, 1)}));
    refused(predict, 409, "adapter_not_ready").await;

    let worker = async || Desk::with(&back_end, |settings| settings.server.role = Role::Worker).await;
    let _workers = (worker().await, worker().await);
    for job in &jobs {
        expect(waiting(api.get(job)), 200).await;
    }
    let sizes = |adapter: Value| {
        Vec::from_iter(adapter["versions"].as_array().unwrap().iter().map(|one| one["learned_from"].clone()))
    };
    assert_eq!(sizes(api.adapter().await), [30, 20, 10]);
    succeeded(api.post(&format!("{}/retry", jobs[0]))).await;
    assert_eq!(api.adapter().await["current"], id(&jobs[0]));
    assert_eq!(sizes(api.adapter().await), [40, 30, 20, 10]);
}

#[tokio::test]
async fn a_rollback_to_a_pruned_model_predicts_as_that_version_did() {
    let back_end = BackEnd::new().await;
    let (desk, later) = (Desk::on(&back_end).await, day("w", 99, 20));
    let second = desk.send_days(0..2).await.remove(1);
    let then = desk.predict(&later).await;
    desk.send_days(2..7).await;
    assert_eq!(desk.stored_models().await, 3);
    assert_ne!(desk.predict(&later).await["results"], then["results"]);

    desk.0.stop().await;
    let desk = Desk::on(&back_end).await;
    assert_eq!(json_of(desk.pin(Some(&second)), 200).await["pinned"], id(&second));
    let newest = desk.send_days(7..8).await.remove(0);
    assert_eq!((desk.predict(&later).await, desk.stored_models().await), (then, 4));
    refused(desk.pin(Some("no job")), 422, "not_a_version").await;
    assert_eq!(json_of(desk.pin(None), 200).await["current"], id(&newest));
}

#[tokio::test]
async fn predict_in_another_process_never_fails_while_versions_come_and_go() {
    let back_end = BackEnd::new().await;
    // Without a cache, each call reads the model's file.
    let other = Desk::with(&back_end, |settings| settings.jobs.cache = bytesize::ByteSize(0)).await;
    let (desk, later) = (Desk::on(&back_end).await, day("w", 99, 2));
    let jobs = desk.send_days(0..2).await;
    let changes = async {
        desk.send_days(2..5).await;
        expect(desk.pin(Some(&jobs[1])), 200).await;
        expect(desk.delete(&format!("{ADAPTER}/documents/0-1")), 200).await;
        expect(desk.delete(&jobs[1]), 204).await;
    };
    let predicting = async {
        loop {
            other.predict(&later).await;
            expect(other.post(&format!("{}/predict", jobs[0])).json(&json!({"documents": later})), 200).await;
        }
    };
    tokio::select! { () = changes => {}, never = predicting => never }
    // The pin falls back to the version before, and not forward to those that were rolled back from.
    assert_eq!(other.predict(&later).await["version"], id(&jobs[0]));
}

#[tokio::test]
async fn a_name_is_its_tenants_and_can_be_forgotten_while_its_jobs_stay() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let (jobs, later) = (desk.send_days(0..2).await, json!({"documents": day("w", 99, 5)}));
    let predict = async || json_of(desk.post(&format!("{}/predict", jobs[1])).json(&later), 200).await;
    let before = predict().await;
    expect(desk.delete(ADAPTER), 204).await;
    refused(desk.get(ADAPTER), 404, "adapter_not_found").await;
    assert_eq!(predict().await, before);
    desk.send_days(2..3).await;
    assert_eq!(desk.adapter().await["versions"][0]["learned_from"], 40);

    let keys = desk.keys().await;
    let (own, other) = (keys.create("default").await.unwrap().secret, keys.create("other").await.unwrap().secret);
    let listed = async |key| json_of(desk.get("/v1/adapters").bearer_auth(key), 200).await["adapters"].clone();
    eventually("keys are needed", async || desk.get(ADAPTER).send().await.unwrap().status() == 401).await;
    assert_eq!((listed(&own).await[0]["name"].clone(), listed(&other).await), (json!("tickets"), json!([])));
    let predict = desk.post(&format!("{ADAPTER}/predict")).json(&later);
    for request in [predict, desk.pin(None), desk.delete(ADAPTER), desk.delete(&format!("{ADAPTER}/documents/2-0"))] {
        refused(request.bearer_auth(&other), 404, "adapter_not_found").await;
    }
}

#[tokio::test]
async fn retention_refits_before_it_takes_a_version_and_leaves_the_one_in_use() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let (jobs, later) = (desk.send_days(0..3).await, day("w", 99, 20));
    let alone = desk.run(&json!({"documents": day("w", 2, 40)})).await;
    let alone = json_of(desk.post(&format!("{alone}/predict")).json(&json!({"documents": later})), 200).await;
    assert_ne!(desk.predict(&later).await["results"], alone["results"]);
    desk.0.stop().await;

    let desk = Desk::with(&back_end, |settings| settings.jobs.retention = Some(Duration::from_millis(1))).await;
    eventually("the others are gone", async || desk.job_count().await == 1).await;
    let now = desk.predict(&later).await;
    assert_eq!((&now["version"], &now["results"]), (&json!(id(&jobs[2])), &alone["results"]));
}

#[tokio::test]
async fn a_damaged_model_is_refitted() {
    let back_end = BackEnd::local();
    let (desk, later) = (Desk::on(&back_end).await, day("w", 99, 20));
    desk.send_days(0..2).await;
    let before = desk.predict(&later).await;
    desk.0.stop().await;
    let models = back_end.files_holding(r#""format":"model""#);
    assert_eq!(models.len(), 2);
    models.iter().for_each(|file| std::fs::write(file, "damaged").unwrap());
    assert_eq!(Desk::on(&back_end).await.predict(&later).await, before);
}
