//! The sources of evidence. Each says what the other documents make of a document's class. To add one, write its file
//! and list it in [`sources`].

mod meaning;
mod neighbours;
mod source;
mod topics;
mod words;

pub(super) use self::source::{Evidence, Reading, Source};
use super::training::Training;
use crate::adapt::{Error, Options};
use crate::progress::Progress;

/// Those that have something to read.
pub(super) fn sources<'a>(
    training: &'a Training,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Vec<Box<dyn Source + 'a>>, Error> {
    let mut sources: Vec<Box<dyn Source>> = Vec::new();
    if let Some(terms) = training.phrases.as_ref().or(training.content.as_ref()) {
        sources.push(Box::new(words::Words::new(terms, options, progress)?));
    }
    if let Some(terms) = &training.content {
        sources.push(Box::new(topics::Topics::new(terms)));
    }
    if let Some(points) = &training.vectors {
        sources.push(Box::new(meaning::Meaning::new(points, training.classes.len(), progress)?));
        sources.push(Box::new(neighbours::Graph::new(points, training.class_size, progress)?));
    }
    Ok(sources)
}
