//! What a job takes from the jobs before it.

use super::*;

#[tokio::test]
async fn a_small_batch_is_labelled_better_after_earlier_ones_and_has_only_its_own_rows() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    desk.send(&day("w", 0, 1200)).await;
    let today = day("w", 1, 40);
    let (alone, job) = (desk.run(&json!({"documents": today})).await, desk.send(&today).await);
    let (alone, rows) = (desk.rows(&alone, "").await, desk.rows(&job, "").await);
    assert!(rows.iter().map(|row| &row["id"]).eq(today.iter().map(|document| &document["id"])));
    assert!(right(&rows) >= 37 && right(&rows) > right(&alone), "{} and {} alone", right(&rows), right(&alone));

    let adapter = desk.adapter().await;
    assert_eq!((&adapter["current"], &adapter["warning"]), (&json!(id(&job)), &Value::Null));
    assert_eq!([0, 1].map(|index| adapter["versions"][index]["learned_from"].clone()), [1240, 1200]);
    let predicted = desk.predict(&day("w", 2, 40)).await;
    assert_eq!(predicted["version"], id(&job));
    assert!(right(predicted["results"].as_array().unwrap()) >= 37);
    assert_eq!(json_of(desk.get(&job), 200).await["adapter"], "tickets");
}

#[tokio::test]
async fn an_answer_on_an_earlier_job_reaches_predict_and_later_jobs_unless_the_adapter_is_pinned() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let (jobs, monday) = (desk.send_days(0..3).await, day("w", 0, 40));
    let label = async |row: usize| desk.predict(&monday[row..=row]).await["results"][0]["label"].clone();
    desk.answer(&jobs[0], json!({"answers": [{"id": "0-0", "label": "fraud"}], "new_classes": ["fraud"]})).await;
    assert_eq!(label(0).await, "fraud");

    expect(desk.pin(Some(&jobs[2])), 200).await;
    // The class is known to the next job, which needs no `new_classes`.
    let next = desk.send(&monday[..3]).await;
    assert_eq!(desk.rows(&next, "").await[0]["label"], "fraud");
    desk.answer(&next, json!({"answers": [{"id": "0-2", "label": "fraud"}]})).await;
    desk.answer(&jobs[0], json!({"answers": [{"id": "0-1", "label": "fraud"}]})).await;
    assert_eq!(label(0).await, "fraud");
    assert_ne!(label(1).await, "fraud");

    expect(desk.pin(None), 200).await;
    assert_eq!([label(1).await, label(2).await], ["fraud", "fraud"]);
    expect(desk.delete(&format!("{}/answers/0-1", jobs[0])), 200).await;
    assert_eq!(desk.predict(&monday[1..2]).await["results"][0]["confirmed"], false);
}

#[tokio::test]
async fn questions_and_the_audit_keep_to_the_jobs_own_documents_even_after_a_restart() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let jobs = desk.send_days(0..2).await;
    desk.answer(&jobs[0], json!({"answers": [{"id": "0-0", "label": "billing"}]})).await;
    desk.0.stop().await;
    let desk = Desk::on(&back_end).await;
    for purpose in ["learn", "audit"] {
        let asked = json_of(desk.get(&format!("{}/questions?size=15&purpose={purpose}", jobs[1])), 200).await;
        let answer = |question: &Value| {
            let row: usize = question["id"].as_str().unwrap().strip_prefix("1-").unwrap().parse().unwrap();
            json!({"id": question["id"], "label": CLASSES[row % 2]})
        };
        let answers = Vec::from_iter(asked["documents"].as_array().unwrap().iter().map(answer));
        assert_eq!(answers.len(), 15);
        desk.answer(&jobs[1], json!({"answers": answers})).await;
    }
    assert!(json_of(desk.get(&format!("{}/audit", jobs[1])), 200).await["answered"].as_u64().unwrap() >= 15);
    let rows = desk.rows(&jobs[1], "").await;
    assert_eq!((rows.len(), rows.iter().filter(|row| row["confirmed"] == true).count()), (40, 30));
}

#[tokio::test]
async fn another_domain_starts_afresh_with_a_warning_and_the_old_one_is_found_again() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    for (number, domain) in (0..).zip(["w", "w", "v", "v", "w"]) {
        desk.send(&day(domain, number, 300)).await;
    }
    let adapter = desk.adapter().await;
    let versions = adapter["versions"].as_array().unwrap().iter().rev();
    let seen = versions.map(|version| (version["learned_from"].as_u64().unwrap(), version["warning"].is_string()));
    assert_eq!(Vec::from_iter(seen), [(300, false), (600, false), (300, true), (600, false), (900, true)]);
}

#[tokio::test]
async fn a_shift_in_the_class_shares_gives_a_warning_and_loses_no_history() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    desk.send(&day("w", 0, 1000)).await;
    desk.send(&Vec::from_iter(day("w", 1, 200).into_iter().step_by(2))).await;
    let adapter = desk.adapter().await;
    assert!(adapter["warning"].as_str().unwrap().starts_with("The share of the class"), "{adapter}");
    assert_eq!(adapter["versions"][0]["learned_from"], 1100);
}

#[tokio::test]
async fn classes_may_grow_and_another_kind_of_input_is_refused() {
    let back_end = BackEnd::new().await;
    let desk = Desk::on(&back_end).await;
    let labelled =
        |labels: &[&str]| Vec::from_iter(labels.iter().map(|label| json!({"text": label, "predicted": label})));
    desk.send(&labelled(&["billing", "delivery"])).await;
    let job = desk.send(&labelled(&["refund", "Billing"])).await;
    let mut classes = json_of(desk.get(&job), 200).await["classes"].as_array().unwrap().clone();
    classes.sort_by_key(Value::to_string);
    assert_eq!(classes, ["Billing", "delivery", "refund"]);
    assert_eq!(desk.predict(&labelled(&["delivery"])).await["results"][0]["original_label"], "delivery");

    let detail = refused(desk.submit(&day("w", 0, 4)), 422, "adapter_mismatch").await;
    assert!(detail.contains("have texts with labels, and this one has texts with scores"), "{detail}");
    for name in ["", "a/b", "..", "ü", &"a".repeat(65)] {
        let request = desk.post("/v1/jobs").json(&json!({"adapter": name, "documents": day("w", 0, 4)}));
        refused(request, 422, "invalid_request").await;
    }
}

#[tokio::test]
async fn the_command_line_adds_to_the_same_adapter() {
    let back_end = BackEnd::local();
    for number in 0..2 {
        let (file, lines) = (back_end.folder.path().join("day.jsonl"), day("w", number, 30));
        std::fs::write(&file, Vec::from_iter(lines.iter().map(Value::to_string)).join("\n")).unwrap();
        let mut command = crate::defaults::relabel();
        command.arg("adapt").arg(file).args(["--adapter", "tickets", "--data-dir"]).arg(back_end.folder.path());
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 30);
    }
    assert_eq!(Desk::on(&back_end).await.adapter().await["versions"][0]["learned_from"], 60);
}
