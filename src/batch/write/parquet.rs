//! A table as Parquet. One that came as Parquet keeps its columns' types.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::builder::{ArrayBuilder, BooleanBuilder, Float64Builder, Int64Builder, StringBuilder};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::rows::Rows;
use super::stored_parquet::Original;
use crate::batch::tape::Node;

/// Larger whole numbers lose digits in a column of floats.
const LARGEST_EXACT: u64 = 1 << 53;
/// Of the cells that go to the library at a time, and of the row group that it holds until it is whole.
const BATCH_BYTES: usize = 1 << 20;
pub(super) const GROUP_BYTES: usize = 8 << 20;

/// `original` has the columns that come before those of `rows`.
pub(super) fn write(rows: &impl Rows, mut original: Option<Original>, out: &mut (impl Write + Send)) -> io::Result<()> {
    let (types, kept) = (
        column_types(rows)?,
        original.as_ref().map_or_else(|| Schema::empty().into(), |original| original.schema.clone()),
    );
    let added = rows
        .distinct_names()
        .into_iter()
        .zip(&types)
        .map(|(name, kind)| Arc::new(Field::new(name, kind.clone(), true)));
    let fields: Vec<_> = kept.fields().iter().cloned().chain(added).collect();
    let schema = Arc::new(Schema::new_with_metadata(fields, kept.metadata().clone()));
    let mut writer = writer(out, schema.clone())?;
    let mut write = |own: Option<RecordBatch>, columns: &mut [Column]| -> io::Result<()> {
        let arrays = own
            .iter()
            .flat_map(|own| own.columns().iter().cloned())
            .chain(columns.iter_mut().map(|column| column.builder().finish()));
        Ok(writer.write(&RecordBatch::try_new(schema.clone(), arrays.collect()).map_err(io::Error::other)?)?)
    };

    let mut next_own = || original.as_mut().map_or(Ok(None), Original::next_rows);
    let (mut columns, mut own) = (Vec::from_iter(types.iter().map(Column::new)), next_own()?);
    let (mut count, mut bytes) = (0, 0);
    rows.for_each(|cells| {
        for (index, (column, &cell)) in columns.iter_mut().zip(cells).enumerate() {
            bytes += column.push(cell, rows.typed(index, cell));
        }
        count += 1;
        if own.as_ref().map_or(bytes >= BATCH_BYTES, |own| own.num_rows() == count) {
            write(std::mem::replace(&mut own, next_own()?), &mut columns)?;
            (count, bytes) = (0, 0);
        }
        Ok(())
    })?;
    if count > 0 {
        write(None, &mut columns)?;
    }
    Ok(writer.close().map(drop)?)
}

/// The same columns, with only the rows that `original` reads.
pub(super) fn copy(mut original: Original) -> io::Result<Vec<u8>> {
    let mut writer = writer(Vec::new(), original.schema.clone())?;
    while let Some(batch) = original.next_rows()? {
        writer.write(&batch)?;
    }
    Ok(writer.into_inner()?)
}

fn writer<W: Write + Send>(out: W, schema: Arc<Schema>) -> io::Result<ArrowWriter<W>> {
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_max_row_group_bytes(Some(GROUP_BYTES));
    Ok(ArrowWriter::try_new(out, schema, Some(properties.build()))?)
}

/// The narrowest type that holds every cell of each column.
fn column_types(rows: &impl Rows) -> io::Result<Vec<DataType>> {
    const CANDIDATES: [DataType; 3] = [DataType::Boolean, DataType::Int64, DataType::Float64];
    let mut fits = vec![None; rows.header().len()];
    rows.for_each(|cells| {
        for (column, fits) in fits.iter_mut().enumerate().filter(|(_, fits)| **fits != Some([false; 3])) {
            let cell_fits = match rows.typed(column, cells[column]) {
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

enum Column {
    Boolean(BooleanBuilder),
    Integer(Int64Builder),
    Float(Float64Builder),
    Text(StringBuilder),
}

impl Column {
    fn new(kind: &DataType) -> Self {
        match kind {
            DataType::Boolean => Self::Boolean(BooleanBuilder::with_capacity(0)),
            DataType::Int64 => Self::Integer(Int64Builder::with_capacity(0)),
            DataType::Float64 => Self::Float(Float64Builder::with_capacity(0)),
            _ => Self::Text(StringBuilder::with_capacity(0, 0)),
        }
    }

    fn builder(&mut self) -> &mut dyn ArrayBuilder {
        match self {
            Self::Boolean(builder) => builder,
            Self::Integer(builder) => builder,
            Self::Float(builder) => builder,
            Self::Text(builder) => builder,
        }
    }

    /// The column's type holds every cell, so any other value is a null. Returns about how many bytes it took.
    fn push(&mut self, cell: Node, typed: Node) -> usize {
        match (self, typed) {
            (Self::Boolean(builder), Node::Bool(value)) => builder.append_value(value),
            (Self::Boolean(builder), _) => builder.append_null(),
            (Self::Integer(builder), Node::Integer(value)) => builder.append_value(value),
            (Self::Integer(builder), _) => builder.append_null(),
            (Self::Float(builder), _) => builder.append_option(typed.number()),
            (Self::Text(builder), Node::Null) => builder.append_null(),
            (Self::Text(builder), _) => {
                let text = cell.shown();
                builder.append_value(&text);
                return text.len() + size_of::<u64>();
            }
        }
        size_of::<u64>()
    }
}
