//! What reading has to tell the user.

/// Sentences, none of which quotes a document.
#[derive(Debug, Clone, Default)]
pub(super) struct Notes {
    pub guesses: Vec<String>,
    pub warnings: Vec<String>,
}

impl Notes {
    pub fn guess(&mut self, sentence: impl Into<String>) {
        self.guesses.push(sentence.into());
    }

    /// A guess that would change many labels if it were wrong.
    pub fn warn(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        self.guesses.push(sentence.clone());
        self.warnings.push(sentence);
    }
}
