//! Parquet files, read through Arrow. Lists, structs and maps become JSON's lists and objects.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrowPrimitiveType, RecordBatch, downcast_dictionary_array, downcast_integer_array, downcast_temporal_array,
};
use arrow_schema::{DataType, TimeUnit};
use base64::Engine;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ArrowBinaryType, ArrowStringType};

use super::parquet_size::{self, unreadable};
use super::rows::RowFeed;
use crate::batch::feed::{self, Chunk, Place};
use crate::batch::tape::{Mark, Node};
use crate::batch::{Error, Limits};

/// Returns the bytes of the pages that reading holds at once.
pub(super) fn parse(file: Bytes, rows: &mut RowFeed) -> Result<u64, Error> {
    // The library panics on some corrupt files.
    catch_unwind(AssertUnwindSafe(|| read(file, rows))).unwrap_or_else(|_| Err(unreadable("it is corrupt")))
}

fn read(file: Bytes, rows: &mut RowFeed) -> Result<u64, Error> {
    // Views share a dictionary's strings, so a string that fills a million cells is not copied before it is counted.
    let options = ArrowReaderOptions::new()
        .with_arrow_string_type(Some(ArrowStringType::Utf8View))
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file.clone(), options).map_err(unreadable)?;
    let (batch_rows, pages) = parquet_size::check(&file, builder.metadata(), rows.limits)?;
    let header = rows.begin();
    builder.schema().fields().iter().try_for_each(|field| rows.cell(header, Node::Text(field.name())))?;
    rows.end(Place::Row(0), header)?;
    let mut number = 0;
    for batch in builder.with_batch_size(batch_rows).build().map_err(unreadable)? {
        push_rows(&batch.map_err(unreadable)?, &mut number, rows)?;
    }
    Ok(pages)
}

/// The rows of a file that was within the limits when it was first read.
pub(in crate::batch) fn rows_of(batch: &RecordBatch) -> Result<Vec<Chunk>, Error> {
    let limits = Limits { body_bytes: u64::MAX, document_bytes: usize::MAX, nesting: usize::MAX, ..Limits::default() };
    let mut chunks = Vec::new();
    let keep = |chunk: &mut Chunk| {
        chunks.push(std::mem::take(chunk));
        Ok(())
    };
    feed::in_turns(|feed| push_rows(batch, &mut 0, &mut RowFeed::new(feed, &limits)), keep)?;
    Ok(chunks)
}

/// `number` counts the rows so far.
fn push_rows(batch: &RecordBatch, number: &mut u32, rows: &mut RowFeed) -> Result<(), Error> {
    for index in 0..batch.num_rows() {
        *number += 1;
        let (place, row) = (Place::Row(*number), rows.begin());
        let mut cells = CellWriter { rows, row };
        batch.columns().iter().try_for_each(|column| cells.push(column, index, 1)).map_err(|error| error.at(place))?;
        rows.end(place, row)?;
    }
    Ok(())
}

struct CellWriter<'a, 'b, 'c> {
    rows: &'a mut RowFeed<'b, 'c>,
    row: Mark,
}

impl CellWriter<'_, '_, '_> {
    fn push(&mut self, array: &dyn Array, index: usize, depth: usize) -> Result<(), Error> {
        self.rows.limits.check_nesting(depth)?;
        let mut cell = |node: Node| self.rows.cell(self.row, node);
        let base64 = |bytes| base64::engine::general_purpose::STANDARD.encode(bytes);
        // Older writers store text as plain bytes.
        let binary = |bytes| str::from_utf8(bytes).map_or_else(|_| base64(bytes).into(), std::borrow::Cow::from);
        match array.data_type() {
            _ if array.is_null(index) => cell(Node::Null),
            DataType::Utf8View => cell(Node::Text(array.as_string_view().value(index))),
            DataType::Utf8 => cell(Node::Text(array.as_string::<i32>().value(index))),
            DataType::LargeUtf8 => cell(Node::Text(array.as_string::<i64>().value(index))),
            DataType::Float64 => cell(Node::Number(value::<Float64Type>(array, index))),
            DataType::Float32 => cell(Node::Number(value::<Float32Type>(array, index).into())),
            DataType::Float16 => cell(Node::Number(value::<Float16Type>(array, index).into())),
            DataType::Boolean => cell(Node::Bool(array.as_boolean().value(index))),
            DataType::Decimal32(..) => {
                cell(Node::Numeral(&array.as_primitive::<Decimal32Type>().value_as_string(index)))
            }
            DataType::Decimal64(..) => {
                cell(Node::Numeral(&array.as_primitive::<Decimal64Type>().value_as_string(index)))
            }
            DataType::Decimal128(..) => {
                cell(Node::Numeral(&array.as_primitive::<Decimal128Type>().value_as_string(index)))
            }
            DataType::Decimal256(..) => {
                cell(Node::Numeral(&array.as_primitive::<Decimal256Type>().value_as_string(index)))
            }
            DataType::BinaryView => cell(Node::Text(&binary(array.as_binary_view().value(index)))),
            DataType::Binary => cell(Node::Text(&binary(array.as_binary::<i32>().value(index)))),
            DataType::LargeBinary => cell(Node::Text(&binary(array.as_binary::<i64>().value(index)))),
            DataType::FixedSizeBinary(_) => match array.as_fixed_size_binary().value(index) {
                bytes if let Ok(id) = uuid::Uuid::from_slice(bytes) => cell(Node::Text(&id.to_string())),
                bytes => cell(Node::Text(&base64(bytes))),
            },
            DataType::List(_) => self.list(&array.as_list::<i32>().value(index), depth),
            DataType::LargeList(_) => self.list(&array.as_list::<i64>().value(index), depth),
            DataType::FixedSizeList(..) => self.list(&array.as_fixed_size_list().value(index), depth),
            DataType::Struct(fields) => {
                let object = self.rows.feed.tape().open();
                for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                    self.rows.cell(self.row, Node::Text(field.name()))?;
                    self.push(column, index, depth + 1)?;
                }
                self.rows.feed.tape().close_object(object);
                Ok(())
            }
            DataType::Map(..) => self.map(&array.as_map().value(index), depth),
            DataType::Dictionary(..) => downcast_dictionary_array!(
                array => self.push(array.values(), array.key(index).unwrap_or_default(), depth),
                _ => unreachable!("it is a dictionary")
            ),
            kind if kind.is_integer() => downcast_integer_array!(
                array => match i64::try_from(i128::from(array.value(index))) {
                    Ok(value) => cell(Node::Integer(value)),
                    Err(_) => cell(Node::Numeral(&array.value(index).to_string())),
                },
                _ => unreachable!("it is an integer")
            ),
            DataType::Duration(_) => cell(duration(array, index).as_deref().map_or(Node::Null, Node::Text)),
            _ => cell(iso_date(array, index).as_deref().map_or(Node::Null, Node::Date)),
        }
    }

    fn list(&mut self, items: &dyn Array, depth: usize) -> Result<(), Error> {
        let list = self.rows.feed.tape().open();
        (0..items.len()).try_for_each(|index| self.push(items, index, depth + 1))?;
        self.rows.feed.tape().close_list(list);
        Ok(())
    }

    fn map(&mut self, entries: &arrow_array::StructArray, depth: usize) -> Result<(), Error> {
        let object = self.rows.feed.tape().open();
        for index in 0..entries.len() {
            // A key may be of any type, and an object's must be text.
            let key = self.rows.feed.tape().mark();
            self.push(entries.column(0), index, depth + 1)?;
            let name = self.rows.feed.tape().node(key).text().unwrap_or_default().into_owned();
            self.rows.feed.tape().rewind(key);
            self.rows.cell(self.row, Node::Text(&name))?;
            self.push(entries.column(1), index, depth + 1)?;
        }
        self.rows.feed.tape().close_object(object);
        Ok(())
    }
}

fn value<T: ArrowPrimitiveType>(array: &dyn Array, index: usize) -> T::Native {
    array.as_primitive::<T>().value(index)
}

/// In ISO 8601, such as `PT90S`.
fn duration(array: &dyn Array, index: usize) -> Option<String> {
    let length = match array.data_type() {
        DataType::Duration(TimeUnit::Second) => array.as_primitive::<DurationSecondType>().value_as_duration(index),
        DataType::Duration(TimeUnit::Millisecond) => {
            array.as_primitive::<DurationMillisecondType>().value_as_duration(index)
        }
        DataType::Duration(TimeUnit::Microsecond) => {
            array.as_primitive::<DurationMicrosecondType>().value_as_duration(index)
        }
        _ => array.as_primitive::<DurationNanosecondType>().value_as_duration(index),
    };
    length.map(|length| length.to_string())
}

/// A moment with a time zone is given in UTC.
fn iso_date(array: &dyn Array, index: usize) -> Option<String> {
    downcast_temporal_array!(
        array => match array.data_type() {
            DataType::Date32 | DataType::Date64 => array.value_as_date(index).map(|date| date.to_string()),
            DataType::Time32(_) | DataType::Time64(_) => array.value_as_time(index).map(|time| time.to_string()),
            DataType::Timestamp(_, Some(_)) => array.value_as_datetime(index).map(|moment| format!("{moment}+00:00")),
            _ => array.value_as_datetime(index).map(|moment| moment.to_string()),
        },
        _ => None
    )
}
