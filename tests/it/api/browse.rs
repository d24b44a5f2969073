use serde_json::{Value, json};

use crate::server::{TestServer, example_documents, example_request, json_of, path_of, refused};

fn list<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().unwrap()
}

fn ids(rows: &[Value]) -> Vec<Value> {
    rows.iter().map(|row| row["id"].clone()).collect()
}

fn text(row: &Value) -> &str {
    row["text"].as_str().unwrap()
}

async fn answer(server: &TestServer, path: &str, answers: Vec<Value>) {
    let request = server.post(&format!("{path}/answers")).header("prefer", "wait=60");
    json_of(request.json(&json!({"answers": answers})), 200).await;
}

#[tokio::test]
async fn a_search_finds_a_phrase_or_an_id_in_any_case_and_counts_each_class() {
    let server = TestServer::start().await;
    let mut request = example_request();
    request["documents"][7]["text"] = json!("Zwei GRÜNE\n  Türen");
    let path = server.run(&request).await;
    let search = async |query: &str| json_of(server.get(&format!("{path}/search?limit=100&{query}")), 200).await;

    let documents = list(&request, "documents").iter();
    let expected = Vec::from_iter(documents.filter(|one| text(one).to_lowercase().contains("battery")).cloned());
    let found = search("q=BATTERY").await;
    assert_eq!((ids(list(&found, "results")), &found["total"]), (ids(&expected), &json!(expected.len())));
    for class in list(&found, "classes") {
        let own = search(&format!("q=battery&label={}", class["class"].as_str().unwrap())).await;
        assert_eq!((&own["total"], &own["classes"]), (&class["count"], &found["classes"]));
        assert!(own["total"] != 0 && list(&own, "results").iter().all(|row| row["label"] == class["class"]));
    }
    assert_eq!(ids(list(&search("q=gru%CC%88ne+t%C3%BC").await, "results")), ["r-8"]);
    assert_eq!(ids(list(&search("q=R-288").await, "results")), ["r-288"]);
    assert_eq!(search("q=%25").await["total"], 0);
    for query in ["label=other", "limit=101", "cursor=x", "order=best", &format!("q={}", "a".repeat(201))] {
        refused(server.get(&format!("{path}/search?{query}")), 400, "invalid_parameter").await;
    }
}

#[tokio::test]
async fn answering_a_page_of_doubtful_documents_skips_none_of_the_next() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let doubtful = format!("{path}/search?confirmed=false&order=confidence");
    let both = json_of(server.get(&format!("{doubtful}&limit=20")), 200).await;
    assert!(list(&both, "results").is_sorted_by_key(|row| row["confidence"].as_f64()));

    let first = json_of(server.get(&format!("{doubtful}&limit=10")), 200).await;
    let flip = |row: &Value| json!({"id": row["id"], "label": row["rival"]});
    answer(&server, &path, list(&first, "results").iter().map(flip).collect()).await;
    let turn = async |cursor: &Value| {
        json_of(server.get(&format!("{doubtful}&limit=10&cursor={}", cursor.as_str().unwrap())), 200).await
    };
    let second = turn(&first["next"]).await;
    assert_eq!(ids(list(&second, "results")), ids(&list(&both, "results")[10..]));
    assert!(list(&turn(&second["previous"]).await, "results").iter().all(|row| row["confirmed"] == true));

    let (before, now) = (server.rows(&path, "?revision=0").await, server.rows(&path, "").await);
    let moved = before.iter().zip(&now).filter(|(before, now)| before["label"] != now["label"]).count();
    assert_eq!(json_of(server.get(&format!("{path}/search?since=0")), 200).await["total"], moved);
}

#[tokio::test]
async fn the_words_of_a_move_occur_in_the_documents_that_made_it() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let moves = json_of(server.get(&format!("{path}/moves")), 200).await;
    let report = json_of(server.get(&format!("{path}/report")), 200).await;
    assert_eq!((list(&moves, "moves").len(), list(&report, "transitions").len()), (2, 2));
    for (one, transition) in list(&moves, "moves").iter().zip(list(&report, "transitions")) {
        assert!(["from", "to", "count"].iter().all(|field| one[field] == transition[field]));
        let [from, to] = ["from", "to"].map(|field| one[field].as_str().unwrap());
        let found =
            json_of(server.get(&format!("{path}/search?limit=100&original_label={from}&label={to}")), 200).await;
        let words = |row| text(row).to_lowercase().replace(['.', ',', ';', ':'], "").replace('-', " ");
        let texts = Vec::from_iter(list(&found, "results").iter().map(|row| format!(" {} ", words(row))));
        assert_eq!(list(one, "words").len(), 15);
        for word in list(one, "words").iter().map(|word| word["word"].as_str().unwrap()) {
            assert!(texts.iter().any(|text| text.contains(&format!(" {word} "))), "{word}");
        }
    }
}

#[tokio::test]
async fn marks_are_counted_in_code_points_and_reach_an_emoji() {
    let server = TestServer::start().await;
    let mut documents = example_documents();
    for document in &mut documents {
        let mood = if document["truth"] == "positive" { "👍" } else { "👎" };
        document["text"] = json!(format!("𝒜 {}{mood}", text(document)));
    }
    let path = server.run(&json!({"documents": documents})).await;
    let found = json_of(server.get(&format!("{path}/search?label=positive")), 200).await;
    let is_praised = |row: &&Value| {
        let characters = Vec::from_iter(text(row).chars());
        let last = |mark: &Value| characters[mark["end"].as_u64().unwrap() as usize - 1];
        list(row, "marks").iter().any(|mark| last(mark) == '👍' && mark["weight"].as_f64() > Some(0.0))
    };
    assert!(list(&found, "results").iter().filter(is_praised).count() > 10);
}

#[tokio::test]
async fn the_nearest_documents_are_those_with_the_likest_vectors() {
    let server = TestServer::start().await;
    let on_a_circle = |step: u32| {
        let (sine, cosine) = (f64::from(step) * std::f64::consts::TAU / 60.0).sin_cos();
        json!({"vector": [cosine, sine], "predicted": if sine > 0.0 { "up" } else { "down" }})
    };
    let path = server.run(&json!({"documents": Vec::from_iter((0..60).map(on_a_circle))})).await;
    let nearest = json_of(server.get(&format!("{path}/results/0/nearest?limit=2")), 200).await;
    let mut nearest = ids(list(&nearest, "results"));
    nearest.sort_by_key(Value::as_u64);
    assert_eq!(nearest, [1, 59]);
    assert_eq!(json_of(server.get(&format!("{path}/search")), 200).await["has_vectors"], true);
    refused(server.get(&format!("{path}/results/60/nearest")), 404, "document_not_found").await;

    let words_alone = server.run(&example_request()).await;
    assert_eq!(json_of(server.get(&format!("{words_alone}/results/r-1/nearest")), 200).await, json!({"results": []}));
}

#[tokio::test]
async fn jobs_are_searched_by_the_values_of_their_metadata_a_page_at_a_time() {
    let server = TestServer::start().await;
    let mut paths = Vec::new();
    for name in ["Émile's tickets", "reviews", "ÉMILE again"] {
        let documents = &example_documents()[..4];
        paths.push(server.run(&json!({"documents": documents, "metadata": {"name": name}})).await);
    }
    let search = async |query: &str| json_of(server.get(&format!("/v1/jobs?{query}")), 200).await;
    let found = |page: &Value| Vec::from_iter(list(page, "jobs").iter().map(path_of));
    let first = search("q=%C3%A9mile&limit=1").await;
    let second = search(&format!("q=%C3%A9mile&limit=1&cursor={}", first["next"].as_str().unwrap())).await;
    assert_eq!([found(&first), found(&second)].concat(), [paths[2].clone(), paths[0].clone()]);
    assert_eq!(second["next"], Value::Null);
    assert!(found(&search("q=name").await).is_empty());
    assert_eq!(found(&search(&format!("q={}", &paths[1][paths[1].len() - 8..])).await), [paths[1].clone()]);
}

#[tokio::test]
async fn a_caller_is_told_its_tenant_and_searches_no_other() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    json_of(server.get(&format!("{path}/search?q=battery")), 200).await;
    assert_eq!(json_of(server.get("/v1/tenant"), 200).await["tenant"], "default");

    let key = server.keys().await.create("acme").await.unwrap().secret;
    let get = |path: &str| server.get(path).bearer_auth(&key);
    assert_eq!(json_of(get("/v1/tenant"), 200).await["tenant"], "acme");
    for route in ["search?q=battery", "moves", "results/r-1/nearest"] {
        refused(get(&format!("{path}/{route}")), 404, "job_not_found").await;
    }
}
