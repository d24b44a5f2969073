//! A batch's classes, looked up by any spelling.

use foldhash::HashMap;

use super::spelling::{check_name, loose_key, tidy};
use crate::batch::Error;
use crate::batch::error::{quoted, quoted_list};

pub(in crate::batch) struct Classes {
    names: Vec<String>,
    exact: HashMap<String, u32>,
    /// `None` where two classes differ in nothing but spelling.
    loose: HashMap<String, Option<u32>>,
}

impl Classes {
    pub fn stated(names: Vec<String>) -> Result<Self, Error> {
        let refusal = |fault| Error::invalid_request(fault).at("`classes`");
        names.iter().try_for_each(|name| check_name(name)).map_err(refusal)?;
        let classes = Self::new(names);
        match (0..).zip(&classes.names).find(|(class, name)| classes.exact[*name] != *class) {
            Some((_, name)) => Err(refusal(format!("{} is listed twice; list each class once", quoted(name)))),
            None => Ok(classes),
        }
    }

    pub fn new(names: Vec<String>) -> Self {
        let mut loose = HashMap::default();
        for (class, name) in (0..).zip(&names) {
            loose.entry(loose_key(name)).and_modify(|rival| *rival = None).or_insert(Some(class));
        }
        Self { exact: names.iter().cloned().zip(0..).collect(), loose, names }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        let exact = self.exact.get(name).or_else(|| self.exact.get(tidy(name)));
        exact.copied().or_else(|| *self.loose.get(&loose_key(name))?)
    }

    /// The end of a sentence about a name that is no class.
    pub fn stranger(&self, name: &str) -> String {
        format!("{}, which is not one of the classes ({})", quoted(name), quoted_list(&self.names))
    }
}
