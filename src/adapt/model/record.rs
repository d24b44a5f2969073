//! The stored form of a model: plain values and arrays, under names that are spelled out.
//!
//! No stored name comes from a Rust identifier, so renaming a field changes no stored byte. A value that is missing
//! reads as null, so one that is added later is an `Option`.

use std::collections::BTreeMap;

use bytemuck::Pod;
use bytes::Bytes;
use ndarray::{Array, ArrayRef, Dimension, Ix1, IxDyn};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The name under which a record has nothing, or not what was expected.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable(pub String);

/// Whatever is kept with a model.
pub trait Stored {
    fn to_record(&self) -> Record;

    fn from_record(record: &Record) -> Result<Self, Unreadable>
    where
        Self: Sized;
}

/// As JSON it is the manifest, which has everything but the arrays' numbers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    arrays: BTreeMap<String, Numbers>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    parts: BTreeMap<String, Vec<Record>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Numbers {
    element: String,
    shape: Vec<usize>,
    /// Little-endian, row by row.
    #[serde(skip)]
    bytes: Bytes,
}

/// What an array may hold.
pub trait Element: Pod {
    const NAME: &str;
}

macro_rules! elements {
    ($($element:ty),*) => {
        $(impl Element for $element {
            const NAME: &str = stringify!($element);
        })*
    };
}

elements!(u8, u32, u64, f32, f64);

impl Record {
    /// `value` is a number, a string, a list of them, or a word of the public API.
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).expect("plain values are JSON");
        self.values.extend((!value.is_null()).then(|| (name.to_owned(), value)));
        self
    }

    pub fn with_array<N: Element, D: Dimension>(mut self, name: &str, array: &ArrayRef<N, D>) -> Self {
        let numbers = array.as_standard_layout();
        let bytes = Bytes::copy_from_slice(bytemuck::cast_slice(numbers.as_slice().expect("standard layout")));
        self.arrays.insert(name.to_owned(), Numbers { element: N::NAME.into(), shape: array.shape().into(), bytes });
        self
    }

    pub fn with_list<N: Element>(self, name: &str, list: &[N]) -> Self {
        self.with_array(name, &ndarray::aview1(list))
    }

    pub fn with_part(self, name: &str, part: &impl Stored) -> Self {
        self.with_parts(name, [part])
    }

    pub fn with_parts<'a, T: Stored + 'a>(self, name: &str, parts: impl IntoIterator<Item = &'a T>) -> Self {
        self.with_records(name, parts.into_iter().map(Stored::to_record))
    }

    pub fn with_records(mut self, name: &str, records: impl IntoIterator<Item = Self>) -> Self {
        let records = Vec::from_iter(records);
        self.parts.extend((!records.is_empty()).then(|| (name.to_owned(), records)));
        self
    }

    pub fn value<T: DeserializeOwned>(&self, name: &str) -> Result<T, Unreadable> {
        T::deserialize(self.values.get(name).unwrap_or(&Value::Null)).map_err(|_| Unreadable(name.into()))
    }

    pub fn array<N: Element, D: Dimension>(&self, name: &str) -> Result<Array<N, D>, Unreadable> {
        let numbers = self.arrays.get(name).filter(|numbers| numbers.element == N::NAME);
        let shaped = |numbers: &Numbers| {
            let array = Array::from_shape_vec(IxDyn(&numbers.shape), bytemuck::pod_collect_to_vec(&numbers.bytes));
            array.and_then(Array::into_dimensionality).ok()
        };
        numbers.and_then(shaped).ok_or_else(|| Unreadable(name.into()))
    }

    pub fn list<N: Element>(&self, name: &str) -> Result<Vec<N>, Unreadable> {
        Ok(self.array::<N, Ix1>(name)?.into_raw_vec_and_offset().0)
    }

    pub fn part<T: Stored>(&self, name: &str) -> Result<T, Unreadable> {
        self.parts(name)?.pop().ok_or_else(|| Unreadable(name.into()))
    }

    pub fn parts<T: Stored>(&self, name: &str) -> Result<Vec<T>, Unreadable> {
        self.records(name).iter().map(T::from_record).collect()
    }

    pub fn records(&self, name: &str) -> &[Self] {
        self.parts.get(name).map_or(&[], Vec::as_slice)
    }

    /// The bytes of every array, each with a path such as `ensemble.0.bias`.
    pub fn arrays_mut(&mut self) -> Vec<(String, &mut Bytes)> {
        let mut arrays: Vec<_> = self.arrays.iter_mut().map(|(name, array)| (name.clone(), &mut array.bytes)).collect();
        for (name, records) in &mut self.parts {
            for (index, record) in records.iter_mut().enumerate() {
                let inner = record.arrays_mut().into_iter();
                arrays.extend(inner.map(|(path, bytes)| (format!("{name}.{index}.{path}"), bytes)));
            }
        }
        arrays
    }
}
