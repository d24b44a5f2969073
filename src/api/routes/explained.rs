//! Rows with their text, and why they have their label.

use std::sync::Arc;

use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::rows::Selection;
use crate::adapt::Explanation;
use crate::api::problem::Problem;
use crate::batch::{ResultFormat, ResultRow};
use crate::jobs::{EXPLAINING_COST, Jobs};

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes a body that is written without it")]
pub struct ExplainedResult {
    #[serde(flatten)]
    row: ResultRow,
    #[serde(flatten)]
    explanation: Explanation,
}

/// Each of `rows` as an [`ExplainedResult`]. The selection's results are those of `revision`.
pub async fn explained(
    (jobs, tenant, id): (&Jobs, &str, &str),
    selection: &Selection,
    revision: u64,
    rows: &[usize],
) -> Result<Vec<Box<RawValue>>, Problem> {
    let (model, contents) = tokio::try_join!(
        jobs.model_at(tenant, id, Some(revision)),
        jobs.content(tenant, id, &selection.results, rows)
    )?;
    let writer = selection.writer(ResultFormat::JsonLines);
    let mut objects = Vec::with_capacity(rows.len());
    for (&row, content) in rows.iter().zip(contents) {
        let (model, results) = (Arc::clone(&model), Arc::clone(&selection.results));
        let bytes = EXPLAINING_COST * content.bytes() as u64;
        let explain = move || serde_json::to_vec(&Explanation::of(&model, &results, row, &content));
        let (added, mut line) = (jobs.compute(tenant, bytes, explain).await?.expect("plain data"), Vec::new());
        writer.rows(&selection.results, std::iter::once(row), &mut line);
        let open_row = line.strip_suffix(b"}\n").expect("a row is an object on one line");
        objects.push(serde_json::from_slice(&[open_row, b",", &added[1..]].concat()).expect("two objects make one"));
    }
    Ok(objects)
}
