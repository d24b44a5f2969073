//! The routes, each registered together with its entry in the OpenAPI document.

mod adapters;
mod answers;
mod browse;
mod cursor;
mod erasure;
mod explained;
mod jobs;
mod operations;
mod predict;
mod rerun;
mod results;
mod rows;
mod spot_check;
mod submit;
mod tenant;
mod uploads;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Service;

/// The routes that every role serves.
pub fn probes() -> OpenApiRouter<Arc<Service>> {
    OpenApiRouter::new()
        .routes(routes!(operations::health))
        .routes(routes!(operations::readiness))
        .routes(routes!(operations::metrics))
}

pub fn documented() -> OpenApiRouter<Arc<Service>> {
    OpenApiRouter::new()
        .routes(routes!(submit::submit_job, jobs::list_jobs))
        .routes(routes!(uploads::upload_file))
        .routes(routes!(uploads::delete_upload))
        .routes(routes!(jobs::get_job, jobs::delete_job))
        .routes(routes!(jobs::cancel_job))
        .routes(routes!(jobs::retry_job))
        .routes(routes!(tenant::get_tenant))
        .routes(routes!(rerun::rerun_job))
        .routes(routes!(results::list_results))
        .routes(routes!(results::get_result, erasure::erase_document))
        .routes(routes!(browse::list_nearest))
        .routes(routes!(browse::search_documents))
        .routes(routes!(results::get_report))
        .routes(routes!(browse::list_moves))
        .routes(routes!(predict::predict))
        .routes(routes!(answers::get_questions))
        .routes(routes!(answers::give_answers, answers::list_answers))
        .routes(routes!(answers::withdraw_answer))
        .routes(routes!(answers::get_audit))
        .routes(routes!(adapters::list_adapters))
        .routes(routes!(adapters::get_adapter, adapters::pin_adapter, adapters::forget_adapter))
        .routes(routes!(predict::predict_with_adapter))
        .routes(routes!(erasure::erase_from_adapter))
        .routes(routes!(spot_check::get_sample, spot_check::estimate_gain))
        .merge(probes())
}
