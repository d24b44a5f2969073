//! What a table's writers take.

use std::io;

use foldhash::HashSet;

use crate::batch::own_cells::Origin;
use crate::batch::tape::Node;

/// The columns of a table that a person fills in. The cells after `answer` are its choices.
pub(in crate::batch) struct Form {
    pub text: u16,
    pub answer: u16,
}

pub(in crate::batch) trait Rows {
    fn header(&self) -> &[String];

    /// Without the header.
    fn count(&self) -> usize;

    /// Calls `visit` with each row, which has a cell for each name in the header. It may be called more than once.
    fn for_each(&self, visit: impl FnMut(&[Node]) -> io::Result<()>) -> io::Result<()>;

    fn origin(&self) -> &Origin {
        &Origin::Typed
    }

    fn form(&self) -> Option<Form> {
        None
    }

    /// A cell as a format with types should hold it.
    fn typed<'n>(&self, _column: usize, cell: Node<'n>) -> Node<'n> {
        cell
    }

    fn header_cells(&self) -> Vec<Node<'_>> {
        self.header().iter().map(|name| Node::Text(name)).collect()
    }

    /// The header for Parquet and JSON, in which every column needs a name of its own.
    fn distinct_names(&self) -> Vec<String> {
        let (mut taken, mut seen) = (HashSet::from_iter(self.header().iter().cloned()), HashSet::default());
        let name = |(number, name): (usize, &String)| {
            if !name.is_empty() && seen.insert(name.clone()) {
                return name.clone();
            }
            let mut name = if name.is_empty() { format!("column_{number}") } else { format!("{name}_{number}") };
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        (1..).zip(self.header()).map(name).collect()
    }
}
