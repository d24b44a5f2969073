//! A table as Parquet. One that came as Parquet keeps its columns as they were, copied without being decoded.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Compression;
use parquet::column::writer::{ColumnCloseResult, ColumnWriter};
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::{Origin, Sheet, cell_text};
use crate::batch::tape::Node;

/// Larger whole numbers lose digits in a column of floats.
const LARGEST_EXACT: u64 = 1 << 53;
const CELLS_IN_A_GROUP: usize = 1 << 20;

pub(super) fn write(sheet: &Sheet, out: &mut (impl Write + Send)) -> io::Result<()> {
    let original = match sheet.origin() {
        Some(Origin::Parquet(file)) => Some((file, ArrowReaderMetadata::load(file, Default::default())?)),
        _ => None,
    };
    let first_new = original.as_ref().map_or(0, |(_, original)| original.schema().fields().len());
    let types = column_types(sheet, first_new)?;
    let fields =
        (first_new..).zip(&types).map(|(column, kind)| Field::new(column_name(sheet, column), kind.clone(), true));
    let mut writer =
        open(out, original.as_ref().map(|(_, original)| original), Schema::new(fields.collect::<Vec<_>>()))?;

    let groups = original
        .iter()
        .flat_map(|(file, original)| original.metadata().row_groups().iter().map(move |group| (*file, group)));
    let mut groups = groups.filter(|(_, group)| group.num_rows() > 0).peekable();
    let mut columns: Vec<_> = types.iter().map(Column::new).collect();
    let mut rows_left = sheet.results.len();
    sheet.for_each_row(|cells| {
        (first_new..)
            .zip(&mut columns)
            .for_each(|(index, column)| column.push(cells[index], sheet.typed(index, cells[index])));
        rows_left -= 1;
        let group_rows = groups.peek().map_or(CELLS_IN_A_GROUP / cells.len(), |(_, group)| group.num_rows() as usize);
        if columns[0].is_present.len() >= group_rows || rows_left == 0 {
            let full = std::mem::replace(&mut columns, types.iter().map(Column::new).collect());
            write_group(&mut writer, groups.next(), &full)?;
        }
        Ok(())
    })?;
    writer.close()?;
    Ok(())
}

/// The file's schema is written twice: as Parquet's own, and as Arrow's, from which pandas restores its types.
fn open<W: Write + Send>(
    out: W,
    original: Option<&ArrowReaderMetadata>,
    new: Schema,
) -> Result<SerializedFileWriter<W>> {
    let kept_types = original.map_or(&[][..], |original| original.parquet_schema().root_schema().get_fields());
    let new_types = ArrowSchemaConverter::new().convert(&new)?;
    let root =
        Type::group_type_builder("schema").with_fields([kept_types, new_types.root_schema().get_fields()].concat());
    let kept = original.map_or_else(Schema::empty, |original| Schema::clone(original.schema()));
    let fields = [&kept.fields()[..], &new.fields()[..]].concat();
    let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    add_encoded_arrow_schema_to_metadata(&Schema::new_with_metadata(fields, kept.metadata().clone()), &mut properties);
    SerializedFileWriter::new(out, Arc::new(root.build()?), Arc::new(properties))
}

fn write_group(
    writer: &mut SerializedFileWriter<impl Write + Send>,
    original: Option<(&Bytes, &RowGroupMetaData)>,
    columns: &[Column],
) -> Result<()> {
    let mut group = writer.next_row_group()?;
    if let Some((file, original)) = original {
        for chunk in original.columns() {
            let copied = ColumnCloseResult {
                bytes_written: chunk.compressed_size() as u64,
                rows_written: original.num_rows() as u64,
                metadata: chunk.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(file, copied)?;
        }
    }
    for column in columns {
        let mut chunk = group.next_column()?.expect("the schema has every column");
        let levels = Some(&column.is_present[..]);
        match (chunk.untyped(), &column.values) {
            (ColumnWriter::BoolColumnWriter(chunk), Values::Boolean(values)) => chunk.write_batch(values, levels, None),
            (ColumnWriter::Int64ColumnWriter(chunk), Values::Integer(values)) => {
                chunk.write_batch(values, levels, None)
            }
            (ColumnWriter::DoubleColumnWriter(chunk), Values::Float(values)) => chunk.write_batch(values, levels, None),
            (ColumnWriter::ByteArrayColumnWriter(chunk), Values::Text(values)) => {
                chunk.write_batch(values, levels, None)
            }
            _ => unreachable!("the schema was made from the columns' types"),
        }?;
        chunk.close()?;
    }
    group.close().map(drop)
}

/// Readers of Parquet need every column to have a name of its own.
fn column_name(sheet: &Sheet, column: usize) -> String {
    match &sheet.header[column] {
        name if name.is_empty() => format!("column_{}", column + 1),
        name if sheet.header[..column].contains(name) => format!("{name}_{}", column + 1),
        name => name.clone(),
    }
}

/// The narrowest type that holds every cell of each column from `first` on.
fn column_types(sheet: &Sheet, first: usize) -> io::Result<Vec<DataType>> {
    const CANDIDATES: [DataType; 3] = [DataType::Boolean, DataType::Int64, DataType::Float64];
    let mut fits = vec![None; sheet.header.len() - first];
    sheet.for_each_row(|cells| {
        for (column, fits) in (first..).zip(&mut fits) {
            let cell_fits = match sheet.typed(column, cells[column]) {
                Node::Null => continue,
                Node::Bool(_) => [true, false, false],
                Node::Integer(value) => [false, true, value.unsigned_abs() <= LARGEST_EXACT],
                Node::Number(_) => [false, false, true],
                _ => [false; 3],
            };
            let so_far: [bool; 3] = fits.unwrap_or([true; 3]);
            *fits = Some(std::array::from_fn(|candidate| so_far[candidate] && cell_fits[candidate]));
        }
        Ok(())
    })?;
    let narrowest =
        |fits: Option<[bool; 3]>| CANDIDATES.into_iter().zip(fits?).find_map(|(kind, fits)| fits.then_some(kind));
    Ok(fits.into_iter().map(|fits| narrowest(fits).unwrap_or(DataType::Utf8)).collect())
}

struct Column {
    values: Values,
    /// 1 for each row that has a value, and 0 for a null.
    is_present: Vec<i16>,
}

enum Values {
    Boolean(Vec<bool>),
    Integer(Vec<i64>),
    Float(Vec<f64>),
    Text(Vec<ByteArray>),
}

impl Column {
    fn new(kind: &DataType) -> Self {
        let values = match kind {
            DataType::Boolean => Values::Boolean(Vec::new()),
            DataType::Int64 => Values::Integer(Vec::new()),
            DataType::Float64 => Values::Float(Vec::new()),
            _ => Values::Text(Vec::new()),
        };
        Self { values, is_present: Vec::new() }
    }

    fn push(&mut self, cell: Node, typed: Node) {
        match (&mut self.values, typed) {
            (_, Node::Null) => return self.is_present.push(0),
            (Values::Boolean(values), Node::Bool(value)) => values.push(value),
            (Values::Integer(values), Node::Integer(value)) => values.push(value),
            (Values::Float(values), Node::Integer(value)) => values.push(value as f64),
            (Values::Float(values), Node::Number(value)) => values.push(value),
            (Values::Text(values), _) => values.push(cell_text(cell).as_bytes().into()),
            _ => unreachable!("the column's type holds every cell"),
        }
        self.is_present.push(1);
    }
}
