//! A column of strings in one allocation.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Strings {
    joined: String,
    ends: Vec<u64>,
}

impl Strings {
    /// `None` unless `ends` cuts the whole of `joined` into strings.
    pub fn from_parts(joined: String, ends: Vec<u64>) -> Option<Self> {
        let cuts_whole = ends.is_sorted() && ends.last().copied().unwrap_or(0) == joined.len() as u64;
        (cuts_whole && ends.iter().all(|&end| joined.is_char_boundary(end as usize))).then_some(Self { joined, ends })
    }

    /// Every string, end to end.
    pub fn joined(&self) -> &str {
        &self.joined
    }

    /// Where each string ends in [`Self::joined`].
    pub fn ends(&self) -> &[u64] {
        &self.ends
    }

    #[inline]
    pub fn push(&mut self, string: &str) {
        self.joined.push_str(string);
        self.ends.push(self.joined.len() as u64);
    }

    pub fn append(&mut self, other: &Self) {
        let offset = self.joined.len() as u64;
        self.joined.push_str(&other.joined);
        self.ends.extend(other.ends.iter().map(|end| end + offset));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.joined[self.range(index)]
    }

    /// The same, without reading the text to check that it is cut between characters.
    #[inline]
    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.joined.as_bytes()[self.range(index)]
    }

    #[inline]
    fn range(&self, index: usize) -> std::ops::Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous]) as usize..self.ends[index] as usize
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let mut column = Self::default();
        strings.into_iter().for_each(|string| column.push(string.as_ref()));
        column
    }
}
