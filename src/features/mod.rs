//! From documents to rows of numbers: [`Content`] → [`Corpus`] → [`Vocabulary`] → sparse rows.

mod census;
mod content;
mod corpus;
pub mod encoder;
mod frequencies;
mod gather;
mod interner;
mod located;
mod neighbours;
mod scanner;
mod stop_words;
mod strings;
mod text_search;
mod tokenizer;
mod vector_space;
mod vocabulary;

pub use census::Census;
pub use content::{Content, ContentShape, Terms};
pub use corpus::Corpus;
pub use interner::Interner;
pub use located::located_words;
pub use neighbours::{Nearest, Neighbour, nearest_among, nearest_neighbours};
pub use stop_words::{StopList, is_stop_word_language};
pub use strings::Strings;
pub use text_search::{SearchableTexts, search_spelling};
pub use tokenizer::Tokenizer;
pub use vector_space::{MOST_DIMENSIONS, VectorSpace, are_alike, is_missing};
pub use vocabulary::{TermRules, Vocabulary, Weighting, presence_weight};
