//! A file's first rows, and which of its columns were taken for what.

use serde::Serialize;
use utoipa::ToSchema;

/// The columns of a table or the fields of JSON documents, and which were taken for what.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Columns {
    /// The whole header, or the keys of the first documents.
    pub found: Vec<String>,
    pub id: Option<String>,
    /// The first of `texts`.
    pub text: Option<String>,
    pub texts: Vec<String>,
    pub predicted: Option<String>,
    pub confidence: Option<String>,
    pub known_label: Option<String>,
    pub scores: Vec<String>,
    /// The columns that each hold a classifier of their own.
    pub sources: Vec<String>,
}

/// The beginning of a file, as far as it could be read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Preview {
    pub columns: Columns,
    /// The first ten rows, with a text of at most 200 characters for each of `columns.found`.
    pub rows: Vec<Vec<String>>,
    /// The header's row, counted from 1; null for JSON and Parquet.
    pub header_row: Option<u32>,
    /// The sheet that was read; null unless the file is a workbook.
    pub sheet: Option<String>,
    /// All of a workbook's sheets.
    pub sheets: Vec<String>,
}

impl Columns {
    /// A message names a document's fields, and the user knows their own columns.
    pub(super) fn in_own_words(&self, message: &str) -> String {
        const SHOWN: usize = 4;
        let fields = [
            ("id", self.id.as_slice()),
            ("text", &self.texts),
            ("predicted", self.predicted.as_slice()),
            ("confidence", self.confidence.as_slice()),
            ("known_label", self.known_label.as_slice()),
            ("scores", self.scores.strip_suffix(&["sources".to_owned()]).unwrap_or(&self.scores)),
        ];
        fields.into_iter().filter(|(_, own)| !own.is_empty()).fold(message.to_owned(), |message, (field, own)| {
            let name =
                |name: &String| format!("`{}`", name.chars().take(60).flat_map(char::escape_debug).collect::<String>());
            let names: Vec<_> =
                own.iter().take(SHOWN).map(name).chain((own.len() > SHOWN).then(|| "…".to_owned())).collect();
            message.replace(&format!("`{field}`"), &names.join(", "))
        })
    }
}
