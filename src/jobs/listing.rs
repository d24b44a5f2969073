//! A tenant's jobs, a page at a time.

use serde_json::Value;

use super::control::is_id;
use super::{Error, Job, JobPage, Jobs, Result, Status};
use crate::features::search_spelling;

/// A search reads jobs this many at a time, and hands the rest to the next page after so many reads.
const JOBS_PER_READ: u32 = 200;
const READS_PER_PAGE: usize = 10;
/// About the most that a job's row takes, which is its `metadata`.
const JOB_BYTES: u64 = 64 << 10;

impl Jobs {
    pub async fn list(
        &self,
        tenant: &str,
        status: Option<Status>,
        cursor: Option<&str>,
        limit: u32,
    ) -> Result<JobPage> {
        self.read_page(tenant, status, cursor, limit, |_| true).await
    }

    /// As [`Self::list`], but only the jobs that mention the phrase. A page may be short although there is a next.
    ///
    /// SQL would not do: SQLite folds only ASCII, and would find the keys of the row's JSON too.
    pub async fn search(
        &self,
        tenant: &str,
        phrase: &str,
        status: Option<Status>,
        cursor: Option<&str>,
        limit: u32,
    ) -> Result<JobPage> {
        let (phrase, limit) = (search_spelling(phrase), limit as usize);
        let keeps = move |job: &Job| mentions(job, &phrase);
        let mut page = JobPage { jobs: Vec::new(), next: cursor.map(str::to_owned) };
        for _ in 0..READS_PER_PAGE {
            let read = self.read_page(tenant, status, page.next.as_deref(), JOBS_PER_READ, keeps.clone()).await?;
            page.jobs.extend(read.jobs);
            page.next = read.next;
            if page.jobs.len() > limit {
                page.jobs.truncate(limit);
                page.next = page.jobs.last().map(|last| last.id.clone());
            }
            if page.jobs.len() == limit || page.next.is_none() {
                break;
            }
        }
        Ok(page)
    }

    /// Those of the next `count` jobs that it `keeps`.
    async fn read_page(
        &self,
        tenant: &str,
        status: Option<Status>,
        cursor: Option<&str>,
        count: u32,
        keeps: impl Fn(&Job) -> bool + Send + 'static,
    ) -> Result<JobPage> {
        if cursor.is_some_and(|cursor| !is_id(cursor)) {
            return Err(Error::InvalidCursor);
        }
        let memory = self.reserve(tenant, JOB_BYTES * u64::from(count.min(JOBS_PER_READ))).await?;
        let mut records = self.database.list(tenant, status, cursor, count.saturating_add(1)).await?;
        let more = records.len() > count as usize;
        records.truncate(count as usize);
        let next = records.last().filter(|_| more).map(|last| last.id.clone());
        let (jobs, bytes) = (self.clone(), records.iter().map(|record| record.description.len() as u64).sum());
        let views = move || {
            let all = records.into_iter().map(|record| jobs.view(record));
            all.filter(|job| job.as_ref().map_or(true, &keeps)).collect::<Result<_>>()
        };
        Ok(JobPage { jobs: memory.compute_alone(bytes, views).await??, next })
    }
}

fn mentions(job: &Job, phrase: &str) -> bool {
    let has_it = |text: &str| search_spelling(text).contains(phrase);
    let mut names = [Some(&job.id), job.parent.as_ref(), job.adapter.as_ref()].into_iter().flatten();
    names.any(|name| has_it(name)) || job.metadata.as_ref().is_some_and(|metadata| any_value(metadata, &has_it))
}

fn any_value(json: &Value, test: &impl Fn(&str) -> bool) -> bool {
    match json {
        Value::Object(fields) => fields.values().any(|value| any_value(value, test)),
        Value::Array(items) => items.iter().any(|value| any_value(value, test)),
        Value::String(text) => test(text),
        Value::Number(number) => test(&number.to_string()),
        Value::Bool(_) | Value::Null => false,
    }
}
