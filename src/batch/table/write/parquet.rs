//! A table as Parquet. One that came as Parquet keeps its columns as they were, types and all.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, BooleanBuilder, Float64Builder, Int64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::{Origin, ROWS_AT_A_TIME, Sheet, cell_text};
use crate::batch::tape::Node;

/// Larger whole numbers lose digits in a column of floats.
const LARGEST_EXACT: u64 = 1 << 53;

pub(super) fn write(sheet: &Sheet, out: &mut (impl Write + Send)) -> io::Result<()> {
    let mut original = match sheet.origin() {
        Some(Origin::Parquet(file)) => {
            let builder = ParquetRecordBatchReaderBuilder::try_new(file.clone())?;
            Some((builder.schema().clone(), builder.with_batch_size(ROWS_AT_A_TIME).build()?))
        }
        _ => None,
    };
    let kept = original.as_ref().map_or_else(Schema::empty, |(schema, _)| Schema::clone(schema));
    let first_built = kept.fields().len();
    let types = column_types(sheet, first_built)?;
    let built = (first_built..)
        .zip(&types)
        .map(|(column, kind)| Arc::new(Field::new(column_name(sheet, column), kind.clone(), true)));
    let fields: Vec<_> = kept.fields().iter().cloned().chain(built).collect();
    let schema = Arc::new(Schema::new_with_metadata(fields, kept.metadata().clone()));
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(out, schema.clone(), Some(properties))?;

    let mut builders: Vec<_> = types.iter().map(Builder::new).collect();
    let mut written = 0;
    sheet.for_each_row(|cells| {
        (first_built..).zip(&mut builders).for_each(|(column, builder)| builder.push(sheet, column, cells[column]));
        written += 1;
        if written % ROWS_AT_A_TIME != 0 && written != sheet.results.len() {
            return Ok(());
        }
        let own = original.as_mut().and_then(|(_, batches)| batches.next()).transpose().map_err(io::Error::other)?;
        let own = own.iter().flat_map(|batch| batch.columns().to_vec());
        let columns = own.chain(builders.iter_mut().map(Builder::finish)).collect();
        Ok(writer.write(&RecordBatch::try_new(schema.clone(), columns).map_err(io::Error::other)?)?)
    })?;
    writer.close()?;
    Ok(())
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

enum Builder {
    Boolean(BooleanBuilder),
    Integer(Int64Builder),
    Float(Float64Builder),
    Text(StringBuilder),
}

impl Builder {
    fn new(kind: &DataType) -> Self {
        match kind {
            DataType::Boolean => Self::Boolean(BooleanBuilder::new()),
            DataType::Int64 => Self::Integer(Int64Builder::new()),
            DataType::Float64 => Self::Float(Float64Builder::new()),
            _ => Self::Text(StringBuilder::new()),
        }
    }

    fn push(&mut self, sheet: &Sheet, column: usize, cell: Node) {
        match (self, sheet.typed(column, cell)) {
            (Self::Boolean(builder), Node::Bool(value)) => builder.append_value(value),
            (Self::Boolean(builder), _) => builder.append_null(),
            (Self::Integer(builder), Node::Integer(value)) => builder.append_value(value),
            (Self::Integer(builder), _) => builder.append_null(),
            (Self::Float(builder), typed) => builder.append_option(typed.number()),
            (Self::Text(builder), _) if matches!(cell, Node::Null) => builder.append_null(),
            (Self::Text(builder), _) => builder.append_value(cell_text(cell)),
        }
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Boolean(builder) => ArrayBuilder::finish(builder),
            Self::Integer(builder) => ArrayBuilder::finish(builder),
            Self::Float(builder) => ArrayBuilder::finish(builder),
            Self::Text(builder) => ArrayBuilder::finish(builder),
        }
    }
}
