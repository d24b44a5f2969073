//! Hands JSON documents to the collector. Their keys are a header, and are read as a table's is.

use super::documents::Collector;
use super::feed::{Chunk, List, Place, SAMPLE_RECORDS};
use super::layout::{Beginning, Layout, OTHER_COLUMNS};
use super::parameters::ColumnChoice;
use super::tape::Node;
use super::{Error, Limits};
use crate::features::Interner;

pub(super) struct JsonDocuments<'a> {
    /// Where the documents belong that are in no named list.
    bare_list: List,
    choice: &'a ColumnChoice,
    collector: &'a mut Collector,
    limits: &'a Limits,
    /// For each list.
    layouts: [Option<Layout>; 3],
}

impl<'a> JsonDocuments<'a> {
    pub fn new(bare_list: List, choice: &'a ColumnChoice, collector: &'a mut Collector, limits: &'a Limits) -> Self {
        Self { bare_list, choice, collector, limits, layouts: Default::default() }
    }

    fn list(&self, place: Place) -> List {
        if let Place::Index(list, _) = place { list } else { self.bare_list }
    }

    pub fn add(&mut self, chunk: &Chunk) -> Result<(), Error> {
        self.limits.memory.take(chunk.tape.memory() as u64)?;
        for (place, node) in chunk.nodes() {
            let list = self.list(place);
            let Node::Object(members) = node else {
                let found = if matches!(node, Node::Text(_)) { "a string".to_owned() } else { node.describe() };
                let fault = format!("a document must be an object with `text`, not {found}");
                self.collector.refuse(place, Error::invalid_document(fault))?;
                continue;
            };
            if self.layouts[list as usize].is_none() {
                self.layouts[list as usize] = Some(self.layout(list, chunk)?);
            }
            let layout = self.layouts[list as usize].as_ref().expect("it was just made");
            layout.with_object(members, self.limits, |fields| {
                if let Some(keeper) = self.collector.keeper.as_mut().filter(|_| list == List::Documents) {
                    let keeps_all = keeper.keeps_all;
                    keeper.push_object(members.filter(|(key, _)| keeps_all || layout.uses_key(key)), fields);
                }
                self.collector.add(list, place, fields, self.limits)
            })?;
        }
        Ok(())
    }

    fn layout(&mut self, list: List, chunk: &Chunk) -> Result<Layout, Error> {
        let (mut keys, mut sample) = (Interner::default(), Vec::new());
        for (_, node) in chunk.nodes().filter(|&(place, _)| self.list(place) == list).take(SAMPLE_RECORDS) {
            let (Node::Object(members), mut cells) = (node, Vec::new()) else { continue };
            for (key, node) in members {
                let is_full = keys.strings().len() >= OTHER_COLUMNS;
                if let Some(column) = if is_full { keys.find(key) } else { Some(keys.intern(key)) } {
                    cells.resize(cells.len().max(column as usize + 1), Node::Null);
                    cells[column as usize] = node;
                }
            }
            sample.push(cells);
        }
        let beginning =
            Beginning { header: keys.strings().iter().map(str::to_owned).collect(), sample: &sample, is_json: true };
        let of_other_lists = ColumnChoice { texts: self.choice.texts.clone(), ..ColumnChoice::default() };
        let choice = if list == List::Documents { self.choice } else { &of_other_lists };
        self.collector.begin(beginning, list, choice, self.limits)
    }
}
