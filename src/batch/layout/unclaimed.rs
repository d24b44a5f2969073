//! The header, from which each field takes its column, so that no column serves twice.

use super::column_names::key;
use crate::batch::Error;
use crate::batch::error::{quoted, quoted_list};

pub(super) struct Unclaimed {
    /// The header, and then the keys that only later JSON documents may have and the paths into nested values.
    pub names: Vec<String>,
    pub found: usize,
    /// Each path's own number, that of the column it starts in, and the rest of it.
    pub paths: Vec<(usize, usize, String)>,
    pub is_json: bool,
    /// `None` once claimed.
    keys: Vec<Option<String>>,
}

impl Unclaimed {
    pub fn new(header: Vec<String>, is_json: bool) -> Self {
        let keys = header.iter().map(|name| Some(key(name))).collect();
        Self { found: header.len(), names: header, paths: Vec::new(), is_json, keys }
    }

    pub fn refusal(&self, fault: &str) -> Error {
        let header = &self.names[..self.found];
        let named = quoted_list(header.iter().filter(|name| !name.trim().is_empty()));
        let what = if self.is_json { "fields" } else { "columns" };
        Error { columns: header.to_vec(), ..Error::invalid_columns(format!("{fault}. The {what} are {named}")) }
    }

    pub fn quoted(&self, columns: &[usize]) -> String {
        quoted_list(columns.iter().map(|&column| &self.names[column]))
    }

    pub fn columns(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        let names = self.names[..self.found].iter().map(|name| name.trim()).enumerate();
        names.filter(|&(column, name)| self.keys[column].is_some() && !name.is_empty())
    }

    pub fn claim(&mut self, column: usize) -> usize {
        self.keys[column] = None;
        column
    }

    /// The column that `parameter` names, or the path into one.
    pub fn claim_chosen(&mut self, parameter: &str, name: &str) -> Result<usize, Error> {
        if let Some(column) = self.find(parameter, name, true)? {
            return Ok(self.claim(column));
        }
        let is_taken = self.names.iter().any(|other| key(other) == key(name));
        let root =
            |(dot, _)| Some((self.names[..self.found].iter().position(|root| key(root) == key(&name[..dot]))?, dot));
        let path = match name.rmatch_indices('.').find_map(root) {
            None if self.is_json => name.find('.').map(|dot| (self.add(&name[..dot]), dot)),
            path => path,
        };
        if is_taken || (path.is_none() && !self.is_json) {
            let fault = format!("`{parameter}` names {}, which is not a column or has another use", quoted(name));
            return Err(self.refusal(&fault));
        }
        let column = self.add(name);
        self.paths.extend(path.map(|(root, dot)| (column, root, name[dot + 1..].to_owned())));
        Ok(column)
    }

    /// The column with the first of the `usual` names that any has.
    pub fn claim_usual(&mut self, parameter: &str, usual: &[&str]) -> Result<Option<usize>, Error> {
        let found = usual.iter().find_map(|name| self.find(parameter, name, false).transpose()).transpose()?;
        Ok(found.map(|column| self.claim(column)))
    }

    /// A JSON document's own field, which is spelled in one way, and which any later document may be the first to have.
    pub fn claim_field(&mut self, name: &str) -> Option<usize> {
        match self.names.iter().position(|other| other == name) {
            Some(column) => self.keys[column].take().map(|_| column),
            None => Some(self.add(name)),
        }
    }

    fn add(&mut self, name: &str) -> usize {
        self.names.iter().position(|other| other == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.keys.push(None);
            self.names.len() - 1
        })
    }

    fn find(&self, parameter: &str, name: &str, case_decides: bool) -> Result<Option<usize>, Error> {
        let wanted = Some(key(name));
        let mut found: Vec<_> = (0..self.keys.len()).filter(|&column| self.keys[column] == wanted).collect();
        if case_decides && found.iter().any(|&column| self.names[column] == name) {
            found.retain(|&column| self.names[column] == name);
        }
        if found.len() > 1 {
            let (count, name) = (found.len(), quoted(name));
            return Err(
                self.refusal(&format!("{count} columns are named {name}; rename them, or choose with `{parameter}`"))
            );
        }
        Ok(found.first().copied())
    }
}
