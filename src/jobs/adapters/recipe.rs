//! What a version's model is fitted on: its own batch, the newest documents of its domain, and every answer so far.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3;

use super::versions::{Member, Versions};
use crate::store::{Counts, FileKey, ModelRecord};

/// Of earlier jobs. Answered documents come on top.
pub(super) const MOST_DOCUMENTS: usize = 50_000;

/// What one job gives.
pub(super) struct Ingredient {
    pub job: String,
    pub batch_file: String,
    /// The token that names its vectors, if it has any.
    pub vectors: Option<String>,
    pub documents: usize,
    /// How many of its last documents count. Of the others, only the answered ones do.
    pub newest: usize,
    pub revision: u64,
}

pub(super) struct Recipe {
    pub tenant: String,
    pub adapter: String,
    pub seen: Counts,
    place: i64,
    pub own: Ingredient,
    /// The newest first.
    pub earlier: Vec<Ingredient>,
}

impl Ingredient {
    fn new(member: &Member, newest: usize, revision: u64) -> Self {
        let has_vectors = member.description.choice.encoder.is_some();
        Self {
            job: member.record.id.clone(),
            batch_file: member.record.batch_file.clone(),
            vectors: member.record.lease.clone().filter(|_| has_vectors),
            documents: member.description.document_count as usize,
            newest,
            revision,
        }
    }
}

/// The versions before `member` that it can learn from, the newest first. Two first batches may race with unlike kinds.
pub(super) fn before<'a>(versions: &'a Versions, member: &'a Member) -> impl Iterator<Item = &'a Member> {
    versions.up_to(member.place - 1).filter(|earlier| earlier.description.adapter == member.description.adapter)
}

/// The newest `most` documents of `domain` among `members`, and any others that have answers at `revision`.
pub(super) fn ingredients<'a>(
    members: impl Iterator<Item = &'a Member>,
    (domain, mut most): (i64, usize),
    revision: impl Fn(&Member) -> u64,
) -> Vec<Ingredient> {
    let ingredient = |member: &Member| {
        let documents = if member.domain() == Some(domain) { member.description.document_count as usize } else { 0 };
        let (newest, revision) = (documents.min(most), revision(member));
        most -= newest;
        let has_answers = revision > 0 || member.description.known_labels != Some(0);
        (newest > 0 || has_answers).then(|| Ingredient::new(member, newest, revision))
    };
    members.filter_map(ingredient).collect()
}

impl Recipe {
    /// `revision` says which of each job's answers count.
    pub fn new(versions: &Versions, member: &Member, domain: i64, revision: impl Fn(&Member) -> u64) -> Self {
        Self {
            tenant: versions.adapter.tenant.clone(),
            adapter: versions.adapter.id.clone(),
            seen: versions.adapter.counts,
            place: member.place,
            own: Ingredient::new(member, member.description.document_count as usize, revision(member)),
            earlier: ingredients(before(versions, member), (domain, MOST_DOCUMENTS), revision),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Ingredient> {
        [&self.own].into_iter().chain(&self.earlier)
    }

    /// Equal for recipes with the same documents.
    pub fn documents_key(&self) -> String {
        self.key_of(|one| if one.newest < one.documents { one.revision } else { 0 })
    }

    /// Equal for recipes with the same documents and answers.
    pub fn key(&self) -> String {
        self.key_of(|one| one.revision)
    }

    fn key_of(&self, revision: impl Fn(&Ingredient) -> u64) -> String {
        let mut hasher = Xxh3::new();
        self.all().for_each(|one| (&one.job, &one.batch_file, one.newest, revision(one)).hash(&mut hasher));
        format!("{:032x}", hasher.digest128())
    }

    /// Of its model, in a file of the adapter's that has this name.
    pub fn record(&self, name: String) -> ModelRecord {
        ModelRecord {
            file: FileKey { owner: self.adapter.clone(), name },
            job: self.own.job.clone(),
            place: self.place,
            revision: self.own.revision,
            recipe: self.key(),
            seen: self.seen,
        }
    }
}
