//! Each way of writing a classifier's output gives the clean batch's labels: as JSON Lines through the API, as CSV on
//! the command line, and in `predict`.

use super::commands::Folder;
use super::*;
use crate::server::{TestServer, json_of, succeeded};

/// A document's fields beside its text, from its position and its ticket.
type Form = fn(usize, &Ticket) -> Value;

const IN_ORDER: &str = "classes=billing,outage";
const SCORES: Form = |_, t| json!({"scores": {"billing": t.billing(), "outage": t.outage}});
const LABELS: Form = |_, t| json!({"predicted": said(t)});
const CONFIDENCES: Form = |_, t| json!({"predicted": said(t), "confidence": t.verdict().1});
const SCORES_WITH_GAPS: Form = |row, t| if row % 6 == 3 { json!({"scores": null}) } else { SCORES(row, t) };
const LABELS_WITH_GAPS: Form = |row, t| json!({"predicted": (row % 6 != 3).then(|| said(t))});

fn said(ticket: &Ticket) -> &'static str {
    ticket.verdict().0
}

/// One of `forms` in every sixth row, with the label in place of `@`.
fn spoiled(row: usize, ticket: &Ticket, forms: &[&str]) -> Value {
    json!({"predicted": if row % 6 == 3 { forms[row / 6 % forms.len()] } else { "@" }.replace('@', said(ticket))})
}

fn tokens(ticket: &Ticket) -> Value {
    let (billing, outage) = (0.9 * ticket.billing(), 0.9 * ticket.outage);
    let shares = [("billing", billing / 2.0), (" Billing", billing / 2.0), ("out", outage), ("The", 0.1)];
    shares.iter().map(|(token, share)| json!({"token": token, "logprob": share.ln(), "bytes": [1]})).collect()
}

/// The name, the query, the form, and the clean form that it means.
const KINDS: &[(&str, &str, Form, Form)] = &[
    ("failures", "", |row, t| spoiled(row, t, &["N/A", "", "ERROR", "-1", "I can't classify that."]), LABELS_WITH_GAPS),
    ("strangers", IN_ORDER, |row, t| spoiled(row, t, &["None", "not billing", "weather"]), LABELS_WITH_GAPS),
    (
        "rows without scores",
        IN_ORDER,
        |row, t| match row % 6 {
            3 => json!({"scores": ([json!({}), json!([0, 0]), json!([null, null]), json!("N/A")][row / 6 % 4])}),
            _ => json!({"scores": [t.billing(), t.outage]}),
        },
        SCORES_WITH_GAPS,
    ),
    (
        "chatty answers",
        "",
        |row, t| spoiled(row, t, &["**@**", "Label: @", "I think it is @.", "```json\n{\"topic\": \"@\"}\n```"]),
        LABELS,
    ),
    (
        "a frame around every answer",
        "",
        |row, t| json!({"predicted": format!("Category: {}\nWhy: {row}", said(t))}),
        LABELS,
    ),
    (
        "decorated answers",
        "",
        |row, t| {
            let forms = [
                "### Answer\n@",
                "[@]",
                "- @",
                "1. @",
                "@!",
                "@ (0.9)",
                "Here:\n{\"label\": \"@\", \"why\": 1}",
                "Result -> @",
            ];
            spoiled(row, t, &forms)
        },
        LABELS,
    ),
    (
        "tags around every answer",
        "",
        |_, t| json!({"predicted": format!("<label>{}</label><|im_end|>", said(t))}),
        LABELS,
    ),
    (
        "a confidence in every answer",
        "",
        |row, t| json!({"predicted": format!("{} (confidence: {row}%)", said(t))}),
        LABELS,
    ),
    (
        "whole replies of language models",
        "",
        |row, t| {
            let replies = [
                json!({"model": "m", "role": "assistant", "content": [{"type": "text", "text": said(t)}]}),
                json!({"candidates": [{"content": {"parts": [{"text": said(t)}], "role": "model"}}], "modelVersion": "m"}),
                json!({"model": "m", "error": null, "output": [
                    {"type": "reasoning", "summary": []},
                    {"type": "message", "content": [{"type": "output_text", "text": said(t), "annotations": []}]}
                ]}),
                json!({"model": "m", "response": said(t), "done": true}),
                json!([{"generated_text": said(t)}]),
            ];
            json!({"predicted": replies[row % 5]})
        },
        LABELS,
    ),
    (
        "LUIS",
        "",
        |_, t| {
            let intents = json!({"billing": {"score": t.billing()}, "outage": {"score": t.outage}});
            json!({"scores": {"query": "q", "prediction": {"topIntent": said(t), "intents": intents}}})
        },
        SCORES,
    ),
    (
        "a pipeline's output under a name of the user's",
        "",
        |_, t| json!({"sentiment": [{"label": "billing", "score": t.billing()}, {"label": "outage", "score": t.outage}]}),
        SCORES,
    ),
    (
        "names in scores that differ in case",
        "",
        |row, t| {
            if row % 6 == 3 { json!({"scores": {"Billing": t.billing(), "OUTAGE": t.outage}}) } else { SCORES(row, t) }
        },
        SCORES,
    ),
    (
        "fastText's command line",
        "",
        |_, t| json!({"prediction": format!("__label__{} {}", said(t), t.verdict().1)}),
        CONFIDENCES,
    ),
    (
        "tidymodels",
        "",
        |_, t| json!({".pred_class": said(t), ".pred_billing": t.billing(), ".pred_outage": t.outage}),
        SCORES,
    ),
    ("y_pred and y_proba", "", |_, t| json!({"y_pred": said(t), "y_proba": t.outage}), SCORES),
    ("a survey's score", "", |row, t| json!({"predicted": said(t), "Sentiment Score": row * 37 % 101}), LABELS),
    ("one named probability", IN_ORDER, |_, t| json!({"scores": {"cats": {"billing": t.billing()}}}), SCORES),
    ("a sigmoid head in two fields", IN_ORDER, |_, t| json!({"predicted": "outage", "confidence": t.outage}), SCORES),
    ("a probability as confidence", "", |_, t| json!({"predicted": said(t), "confidence": t.outage}), SCORES),
    (
        "log-likelihoods",
        IN_ORDER,
        |row, t| json!({"scores": ([t.billing(), t.outage].map(|p| p.ln() - 90.0 - row as f64))}),
        SCORES,
    ),
    ("tokens", IN_ORDER, |_, t| json!({"scores": tokens(t)}), SCORES),
    (
        "a chat completion",
        IN_ORDER,
        |_, t| {
            let written = |token, alternatives| json!({"token": token, "logprob": -0.1, "top_logprobs": alternatives});
            let content = [written("Label", json!([])), written(":", json!([])), written(said(t), tokens(t))];
            json!({"scores": {"choices": [{"message": {"content": said(t)}, "logprobs": {"content": content}}]}})
        },
        SCORES,
    ),
    ("LABEL_0", IN_ORDER, |_, t| json!({"scores": {"LABEL_1": t.outage, "LABEL_0": t.billing()}}), SCORES),
    ("positions", IN_ORDER, |_, t| json!({"predicted": u8::from(t.outage > 0.5)}), LABELS),
    (
        "Rasa",
        "",
        |_, t| {
            let intent = |name, confidence| json!({"id": 7, "name": name, "confidence": confidence});
            let ranking = [intent("billing", t.billing()), intent("outage", t.outage)];
            json!({"scores": {"intent": intent(said(t), t.verdict().1), "entities": [], "intent_ranking": ranking}})
        },
        SCORES,
    ),
    (
        "Cohere",
        "",
        |_, t| {
            let labels = json!({"billing": {"confidence": t.billing()}, "outage": {"confidence": t.outage}});
            json!({"scores": {"predictions": [said(t)], "confidences": [t.verdict().1], "labels": labels}})
        },
        SCORES,
    ),
    (
        "Dialogflow",
        "",
        |_, t| {
            let intent = json!({"name": "projects/p/agent/intents/1", "displayName": said(t)});
            json!({"scores": {"queryResult": {"intent": intent, "intentDetectionConfidence": t.verdict().1}}})
        },
        CONFIDENCES,
    ),
    (
        "OpenAI moderation",
        "",
        |_, t| {
            let scores = json!({"billing": t.billing() / 4.0, "outage": t.outage / 4.0, "illicit": null});
            json!({"scores": {"results": [{"categories": {"billing": false}, "category_scores": scores}]}})
        },
        SCORES,
    ),
    (
        "NumPy",
        IN_ORDER,
        |_, t| json!({"prediction": format!("(np.float64({}), np.float64({}))", t.billing(), t.outage)}),
        SCORES,
    ),
    (
        "fastText",
        "",
        |_, t| json!({"prediction": format!("(('__label__{}',), array([{}]))", said(t), t.verdict().1)}),
        CONFIDENCES,
    ),
    ("a list of one label", "", |_, t| json!({"predicted": [said(t)]}), LABELS),
    ("a probability as prediction", IN_ORDER, |_, t| json!({"prediction": t.outage}), SCORES),
    ("a percentage", IN_ORDER, |_, t| json!({"scores": 100.0 * t.outage}), SCORES),
    ("label and score", "", |_, t| json!({"label": said(t), "score": t.verdict().1}), CONFIDENCES),
    ("the truth and a score", IN_ORDER, |_, t| json!({"label": t.truth, "score": t.outage}), SCORES),
    ("VADER", IN_ORDER, |_, t| json!({"neg": 0.1, "neu": 0.7, "pos": 0.2, "compound": 2.0 * t.outage - 1.0}), SCORES),
    ("pred_proba_", "", |_, t| json!({"pred_proba_billing": t.billing(), "pred_proba_outage": t.outage}), SCORES),
    ("P(class)", "", |_, t| json!({"P(billing)": t.billing(), "P(outage)": t.outage}), SCORES),
    ("a model's name", "", |_, t| json!({"gpt_4o_prediction": said(t), "true_label": t.truth}), LABELS),
    ("a helpdesk", "", |_, t| json!({"AI Category": said(t), "AI Confidence": t.verdict().1}), CONFIDENCES),
    ("a customer's score", "", |row, t| json!({"predicted": said(t), "score": row * 37 % 101}), LABELS),
    (
        "a confidence in words",
        "",
        |row, t| json!({"predicted": said(t), "confidence": (["high", "low"][row % 2])}),
        LABELS,
    ),
    ("a score switched off", "score_columns=", |row, t| json!({"predicted": said(t), "score": 50 + row}), LABELS),
    ("a confidence switched off", "confidence_column=", CONFIDENCES, LABELS),
    (
        "a path",
        "predicted_column=reply.choices.0.a.b",
        |_, t| json!({"reply": {"choices": [{"a": {"b": "outage"}, "a.b": said(t)}]}}),
        LABELS,
    ),
    (
        "several texts",
        "text_column=subject&text_column=body",
        |row, t| {
            let (subject, body) = t.text.split_once('\n').unwrap();
            json!({"text": row, "subject": subject, "body": body, "predicted": said(t)})
        },
        LABELS,
    ),
    (
        "a column for each classifier",
        "source_columns=a,b",
        |row, t| json!({"a": (row % 5 > 0).then(|| said(t)), "b": SCORES(row, t)["scores"]}),
        |row, t| match row % 5 {
            0 => json!({"sources": {"b": SCORES(row, t)["scores"]}}),
            _ => json!({"sources": {"a": said(t), "b": SCORES(row, t)["scores"]}}),
        },
    ),
];

fn documents(form: Form) -> Vec<Value> {
    let document = |(row, ticket): (usize, &Ticket)| {
        let mut document = json!({"text": ticket.text});
        document.as_object_mut().unwrap().extend(form(row, ticket).as_object().unwrap().clone());
        document
    };
    tickets(48, 1).iter().enumerate().map(document).collect()
}

fn as_csv(documents: &[Value]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(documents[0].as_object().unwrap().keys()).unwrap();
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        other => other.as_str().map_or_else(|| other.to_string(), str::to_owned),
    };
    documents.iter().for_each(|row| writer.write_record(row.as_object().unwrap().values().map(cell)).unwrap());
    writer.into_inner().unwrap()
}

fn labels(rows: &[Value]) -> Vec<(Value, Value)> {
    rows.iter().map(|row| (row["original_label"].clone(), row["label"].clone())).collect()
}

/// The job's labels, and those that it gives the first documents when they come again.
async fn through_the_api(server: &TestServer, documents: &[Value], query: &str) -> [Vec<(Value, Value)>; 2] {
    let lines: String = documents.iter().map(|document| format!("{document}\n")).collect();
    let job = succeeded(server.upload(&format!("?method=tpa&{query}"), "application/x-ndjson", lines)).await;
    let columns = Vec::from_iter(query.split('&').filter(|pair| pair.contains("_column"))).join("&");
    let later = server.post(&format!("{job}/predict?{columns}")).json(&json!({"documents": documents[..16]}));
    [labels(&server.rows(&job, "").await), labels(json_of(later, 200).await["results"].as_array().unwrap())]
}

#[test]
fn every_kind_is_read_as_its_clean_form() {
    for &(name, query, form, clean) in KINDS {
        let query: Vec<_> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let expected = read_json(&documents(clean).into()).unwrap();
        for (format, file) in
            [(Format::Json, json!(documents(form)).to_string().into()), (Format::Csv, as_csv(&documents(form)))]
        {
            println!("{name}, as {format:?}");
            let batch = read(file, format, &query).unwrap().batch;
            assert_same(&batch, &expected);
            assert_eq!(batch.documents.black_boxes[0].labels_only, expected.documents.black_boxes[0].labels_only);
        }
    }
}

#[tokio::test]
async fn every_kind_gives_the_clean_labels_in_a_job_in_predict_and_on_the_command_line() {
    let server = TestServer::start().await;
    for &(name, query, form, clean) in KINDS {
        println!("{name}");
        let expected = through_the_api(&server, &documents(clean), "").await;
        assert_eq!(through_the_api(&server, &documents(form), query).await, expected);

        let flags = query.split('&').filter_map(|pair| pair.split_once('='));
        let flags: String = flags.map(|(name, value)| format!(" --{}={value}", name.replace('_', "-"))).collect();
        let ran = Folder::with("in.csv", as_csv(&documents(form))).run(&format!("adapt in.csv -m tpa{flags}"), b"");
        let rows: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(labels(&rows), expected[0], "{}", ran.errors);
    }
}

#[tokio::test]
async fn guesses_and_missing_answers_are_told_and_only_the_report_quotes_them() {
    let server = TestServer::start().await;
    let file = as_csv(&documents(|row, t| json!({"LLM label": spoiled(row, t, &["Sorry, secret."])["predicted"]})));
    let reading = json_of(server.upload("?validate_only=true", "text/csv", file.clone()), 200).await;
    let path = succeeded(server.upload("", "text/csv", file)).await;
    let job = json_of(server.get(&path), 200).await;
    assert_eq!((&reading["unanswered"], &job["summary"]["unanswered"]), (&json!(8), &json!(8)));
    assert_eq!(reading["guesses"], job["summary"]["guesses"]);
    assert!(reading["guesses"][0].as_str().unwrap().contains("\"LLM label\" was taken"));
    assert!(!job.to_string().contains("secret"));
    let report = json_of(server.get(&format!("{path}/report")), 200).await;
    assert_eq!(report["non_answers"], json!([{"id": 3, "answer": "Sorry, secret."}]));
}

#[tokio::test]
async fn an_odd_id_comes_back_as_sent_and_can_be_addressed() {
    let server = TestServer::start().await;
    let lines = ["1e999", "\"-NxQ1\"", "\"\""].map(|id| format!(r#"{{"id": {id}, "text": "a", "predicted": "b"}}"#));
    let job = succeeded(server.upload("", "application/x-ndjson", lines.join("\n"))).await;
    let text = async |request| crate::server::expect(request, 200).await.text().await.unwrap();
    assert!(text(server.get(&format!("{job}/report"))).await.contains("\"id\":1e999"));
    for (segment, id) in [("1e999", "1e999"), ("-NxQ1", "\"-NxQ1\""), ("%22%22", "\"\"")] {
        assert!(text(server.get(&format!("{job}/results/{segment}"))).await.starts_with(&format!("{{\"id\":{id},")));
    }
    assert!(text(server.get(&format!("{job}/results")).header("accept", "text/csv")).await.contains("\n-NxQ1,"));
}
