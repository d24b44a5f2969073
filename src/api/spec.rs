//! The OpenAPI document: what each route declares, completed with what holds for all of them.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use utoipa::OpenApi;

use super::problem::{self, Problem};
use super::routes;
use crate::{batch, jobs};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "relabel",
        description = "Makes a text classifier more accurate on your documents, without retraining it and without \
            labels. Submit a batch with the classifier's scores, follow the job, and collect better labels.",
    ),
    servers((url = "http://127.0.0.1:8080")),
    tags(
        (name = "Jobs", description = "Submit a batch and follow it."),
        (name = "Results", description = "What a job that succeeded gives."),
        (name = "Answers", description = "Ask a person a few questions, learn from the answers, and prove the accuracy."),
        (name = "Adapters", description = "One address that keeps learning from each day's batch."),
        (name = "Spot check", description = "Measure the gain from a few dozen answers, which are not stored."),
        (name = "Operations", description = "For orchestrators and monitors. These need no key."),
    ),
    components(schemas(Problem, jobs::Event)),
)]
struct Outline;

/// An error that many routes share: its status, its name among the components, and when it is given.
type SharedError = (&'static str, &'static str, &'static str);

const ANY_ROUTE_ERRORS: &[SharedError] = &[
    ("400", "Unreadable", "A parameter or the body cannot be read."),
    ("401", "Unauthorized", "The key is missing, unknown or revoked."),
    ("403", "Forbidden", "There is no key, and the request names another host or comes from another site's page."),
    ("429", "Busy", "The service has no memory free for the request; try again."),
    ("500", "Internal", "The service failed."),
    ("503", "Unavailable", "The store does not answer; try again."),
];
const JOB_ERRORS: &[SharedError] = &[("404", "NoSuchJob", "There is no such job, or it is another tenant's.")];
const ADAPTER_ERRORS: &[SharedError] = &[("404", "NoSuchAdapter", "The tenant has no adapter of this name.")];
const BODY_ERRORS: &[SharedError] = &[
    ("408", "TooSlow", "The body arrived too slowly."),
    ("413", "TooLarge", "The request is past a limit, which the problem names."),
    ("415", "Unsupported", "The body's format or compression is not supported."),
];

pub static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let mut declared = Outline::openapi().merge_from(routes::documented().into_openapi());
    declared.info.license = None;
    let mut document = serde_json::to_value(declared).expect("the document is plain data");
    for (path, operations) in entries(&mut document["paths"]) {
        entries(operations).values_mut().for_each(|operation| complete(path, operation));
    }
    // With `upload`, there is none.
    document["paths"]["/v1/jobs"]["post"]["requestBody"]["required"] = json!(false);
    for (_, name, description) in [ANY_ROUTE_ERRORS, JOB_ERRORS, ADAPTER_ERRORS, BODY_ERRORS].concat() {
        document["components"]["responses"][name] = json!({"description": description, "content": problem_content()});
    }
    let examples: Map<_, _> = serde_json::from_str(include_str!("spec_examples.json")).expect("the file is an object");
    for (name, example) in examples {
        entries(&mut document["components"]["schemas"][name]).insert("examples".to_owned(), json!([example]));
    }
    document["components"]["securitySchemes"] = json!({"key": {
        "type": "http",
        "scheme": "bearer",
        "description": "From `relabel keys create`. Until a key is made, a service on loopback needs none.",
    }});
    document["webhooks"] = json!({"jobEnded": {"post": {
        "summary": "A job has ended",
        "description": "Sent to the job's `webhook_url` at least once, and signed as Standard Webhooks describes.",
        "requestBody": {"required": true, "content": {"application/json": {"schema": reference("Event")}}},
        "responses": {"2XX": {"description": "It was received. After any other answer it is sent again later."}},
    }}});
    document
});

/// The OpenAPI document, which `openapi.yaml` is a copy of.
pub fn openapi_yaml() -> &'static str {
    static YAML: LazyLock<String> = LazyLock::new(|| yaml_serde::to_string(&*DOCUMENT).expect("it is plain data"));
    &YAML
}

fn complete(path: &str, operation: &mut Value) {
    let is_guarded = path.starts_with("/v1/");
    if is_guarded {
        operation["security"] = json!([{"key": []}, {}]);
    }
    for (name, description) in batch::QUERY_PARAMETERS {
        if operation.get("requestBody").is_some() && takes_in_query(path, name) {
            let parameter =
                json!({"name": name, "in": "query", "description": description, "schema": {"type": "string"}});
            operation["parameters"].as_array_mut().expect("it declares some").push(parameter);
        }
    }
    let shared = [
        (is_guarded, ANY_ROUTE_ERRORS),
        (path.contains("{id}"), JOB_ERRORS),
        (path.contains("{name}"), ADAPTER_ERRORS),
        (operation.get("requestBody").is_some(), BODY_ERRORS),
    ];
    let responses = entries(&mut operation["responses"]);
    for (_, response) in responses.iter_mut().filter(|(status, _)| !status.starts_with('2')) {
        response["content"] = problem_content();
    }
    for (status, name, _) in shared.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, errors)| errors) {
        responses.entry(*status).or_insert_with(|| json!({"$ref": format!("#/components/responses/{name}")}));
    }
    responses.sort_keys();
}

/// Whether a route takes this field of a batch as a parameter.
fn takes_in_query(path: &str, name: &str) -> bool {
    match path.rsplit('/').next() {
        Some("jobs") => true,
        Some("predict") => name.contains("_column"),
        Some("rerun") => batch::Rerun::FIELDS.contains(&name),
        _ => false,
    }
}

fn problem_content() -> Value {
    json!({problem::MEDIA_TYPE: {"schema": reference("Problem")}})
}

fn reference(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

fn entries(object: &mut Value) -> &mut Map<String, Value> {
    object.as_object_mut().expect("OpenAPI has an object here")
}
