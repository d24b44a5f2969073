//! The keys under which classifiers put their output. A new vendor's form is a row here.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::adapt::ScoreKind;
use crate::batch::tape::{Items, Members, Node};

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// A list or an object of scores, of this kind if the vendor defines one.
    Scores(Option<ScoreKind>),
    /// A label, or anything that holds one.
    Label,
    /// A list or an object with the output somewhere inside.
    Envelope,
    /// A part of a language model's message. Outside an envelope it is the document's own text.
    Written,
    /// A label, if it stands beside [`Done`].
    Reply,
    Done,
    /// The score of the label beside it, or a list with one for each of several.
    Score,
    /// A list of the names that a list of scores is for.
    Names,
    Token,
    Alternatives,
    Compound,
    Neutral,
    Magnitude,
    Failure,
}

use Holds::*;

/// Letter case and underscores do not matter. Of two keys that both hold output, the one that comes first here wins.
const KEYS: &[(Holds, &[&str])] = &[
    (Scores(Some(ScoreKind::Independent)), &["categoryScores"]), // OpenAI moderation
    (Scores(Some(ScoreKind::Polarity)), &["documentSentiment"]), // Google Natural Language
    (Scores(Some(ScoreKind::LogProbability)), &["topLogprobs", "logprobs"]), // OpenAI
    (Scores(None), &["intentRanking", "intents"]),               // Rasa; LUIS, Azure and Watson
    (Scores(None), &["SentimentScore", "Classes"]),              // Amazon Comprehend
    (Scores(None), &["confidenceScores", "classifications"]),    // Azure AI Language
    (Scores(None), &["cats"]),                                   // spaCy
    (Scores(None), &["scores", "probabilities", "labels", "categories"]), // Cohere, Google and many more
    (Label, &["label", "predicted", "predictedLabel", "prediction", "intent", "category", "class", "className"]),
    (Label, &["displayName", "name", "classification", "answer", "sentiment", "topic", "content"]),
    (Label, &["topIntent", "generatedText"]), // Azure, Hugging Face
    (Envelope, &["queryResult", "match"]),    // Dialogflow
    (Envelope, &["results", "result", "predictions", "choices", "message", "response", "body", "value"]),
    (Envelope, &["output", "candidates", "parts"]), // OpenAI's responses, Gemini
    (Written, &["text"]),                           // the same, and Anthropic
    (Reply, &["response"]),                         // Ollama
    (Done, &["done"]),
    (Score, &["score", "confidence", "confidenceScore", "intentDetectionConfidence", "probability", "logprob"]),
    (Score, &["scores", "confidences"]),
    (Names, &["labels", "displayNames", "classes"]), // Hugging Face zero-shot, Vertex AI
    (Token, &["token"]),
    (Alternatives, &["topLogprobs"]),
    (Compound, &["compound"]), // VADER
    (Neutral, &["neu"]),
    (Magnitude, &["magnitude"]), // Google Natural Language
    (Failure, &["error", "refusal"]),
];
const LONGEST_KEY: usize = 32;

type Meanings = Vec<(usize, Holds)>;

/// What each key may hold, with its rank.
static MEANINGS: LazyLock<HashMap<Vec<u8>, Meanings>> = LazyLock::new(|| {
    let mut meanings = HashMap::<_, Meanings>::default();
    let keys = KEYS.iter().flat_map(|&(holds, keys)| keys.iter().map(move |key| (holds, key)));
    for (rank, (holds, key)) in keys.enumerate() {
        meanings.entry(key.to_ascii_lowercase().into_bytes()).or_default().push((rank, holds));
    }
    meanings
});

fn meanings(key: &str) -> &'static [(usize, Holds)] {
    let (mut plain, mut length) = ([0; LONGEST_KEY], 0);
    for (slot, byte) in plain.iter_mut().zip(key.bytes().filter(|&byte| byte != b'_')) {
        (*slot, length) = (byte.to_ascii_lowercase(), length + 1);
    }
    MEANINGS.get(&plain[..length]).map_or(&[], Vec::as_slice)
}

/// The members of an object that make it a vendor's form, and not a map of class to score.
#[derive(Default)]
pub(super) struct Form<'a> {
    /// The member that holds the output.
    pub inner: Option<Node<'a>>,
    pub kind: Option<ScoreKind>,
    pub written: Option<Node<'a>>,
    pub score: Option<Node<'a>>,
    pub names: Option<Items<'a>>,
    pub token: Option<Node<'a>>,
    pub alternatives: Option<Items<'a>>,
    pub polarity: Option<Node<'a>>,
    pub has_failed: bool,
    pub members: usize,
    /// How many members are numbers under a key that may be a class's name.
    pub scored_names: usize,
}

impl<'a> Form<'a> {
    pub fn of(members: Members<'a>) -> Self {
        let (mut form, mut inner_rank, mut score_rank) = (Self::default(), usize::MAX, usize::MAX);
        let (mut compound, mut has_neutral, mut has_magnitude) = (None, false, false);
        let (mut reply, mut is_done) = (None, false);
        for (key, node) in members {
            let (is_number, meanings) = (node.number().is_some(), meanings(key));
            form.members += 1;
            form.scored_names += usize::from(is_number && meanings.iter().all(|&(_, holds)| holds != Score));
            let has_parts = match node {
                Node::List(mut items) => items.next().is_some(),
                other => matches!(other, Node::Object(_)),
            };
            let is_label = !node.is_blank()
                && !matches!(node, Node::List(_))
                && node.number().is_none_or(|number| number.fract() == 0.0);
            for &(rank, holds) in meanings {
                match (holds, node) {
                    (Scores(_) | Label | Envelope, _)
                        if rank < inner_rank && (has_parts || (holds == Label && is_label)) =>
                    {
                        (form.inner, inner_rank) = (Some(node), rank);
                        form.kind = if let Scores(kind) = holds { kind } else { None };
                    }
                    (Score, _) if rank < score_rank && !node.is_blank() => {
                        (form.score, score_rank) = (Some(node), rank)
                    }
                    (Names, Node::List(names)) => form.names = Some(names),
                    (Token, Node::Text(_)) => form.token = Some(node),
                    (Alternatives, Node::List(alternatives)) => form.alternatives = Some(alternatives),
                    (Written, Node::Text(_)) => form.written = Some(node),
                    (Reply, Node::Text(_)) => reply = Some(node),
                    (Done, Node::Bool(_)) => is_done = true,
                    (Compound, _) => compound = Some(node),
                    (Neutral, _) => has_neutral = true,
                    (Magnitude, _) => has_magnitude = true,
                    (Failure, Node::Text(_) | Node::Object(_)) => form.has_failed |= !is_number && !node.is_blank(),
                    _ => {}
                }
            }
        }
        form.inner = form.inner.or(reply.filter(|_| is_done));
        // A whole number is a label where a score or nothing stands beside it; elsewhere it is a class's score.
        if form.score.is_none() && form.members > 1 && 2 * form.scored_names > form.members {
            form.inner.take_if(|inner| inner.number().is_some());
        }
        // Google's JSON leaves a zero out.
        let sentiment = has_magnitude.then(|| form.score.unwrap_or(Node::Integer(0)));
        form.polarity = compound.filter(|_| has_neutral).or(sentiment.filter(|_| form.members <= 2));
        form
    }
}
