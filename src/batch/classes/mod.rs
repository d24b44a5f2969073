//! The classes of a batch, and the many spellings that mean one of them.

mod infer;
mod list;
mod marks;
mod meanings;
mod mentions;
mod names;
mod spelling;

pub(super) use self::infer::infer;
pub(super) use self::list::Classes;
pub(super) use self::marks::{is_missing_mark, is_no_answer};
pub(super) use self::meanings::{Meanings, are_numbered};
pub(super) use self::names::{Names, Use};
pub(super) use self::spelling::{check_name, loose_key};
