//! Seeded properties of the reader.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::seq::SliceRandom;

use super::score_forms::{BARE, NAMED};
use super::*;

pub(super) fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn file(tickets: &[Ticket], format: Format) -> Vec<u8> {
    let named = scored(tickets, NAMED[0].2);
    match format {
        Format::Json => json!({"documents": clean(tickets)["documents"], "classes": CLASSES}).to_string().into(),
        Format::JsonLines => {
            named["documents"].as_array().unwrap().iter().map(|line| format!("{line}\n")).collect::<String>().into()
        }
        Format::Csv => clean_csv(tickets).into(),
        Format::Tsv => table(tickets, "id\ttext\tbilling\toutage", '\t', plain_cells).into(),
        Format::Xlsx => workbook(&[("Tickets", &clean_csv(tickets))]),
        Format::Parquet => clean_parquet(tickets),
    }
}

/// Each id with its new label, in the order of the ids.
fn labels(batch: &Batch) -> Vec<(String, String)> {
    let results = adapted(batch).results;
    let label = |row: usize| results.classes[results.labels[row] as usize].clone();
    let mut labels: Vec<_> = (0..results.len()).map(|row| (results.ids.get(row).to_owned(), label(row))).collect();
    labels.sort();
    labels
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn any_format_compression_order_and_score_form_gives_the_same_labels(
        seed: u64,
        count in 20..70_usize,
        format in prop::sample::select(&Format::ALL[..]),
        compression in prop::sample::select(&[Compression::None, Compression::Gzip, Compression::Zstd][..]),
        form in 0..NAMED.len() + BARE.len(),
    ) {
        let mut tickets = tickets(count, seed);
        let expected = labels(&read_json(&clean(&tickets)).unwrap());

        tickets.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(seed));
        let body = match (compression, file(&tickets, format)) {
            (Compression::None, bytes) => bytes,
            (Compression::Gzip, bytes) => gzip(&bytes),
            (Compression::Zstd, bytes) => zstd::encode_all(&bytes[..], 1).unwrap(),
        };
        let submission = batch::read(&body[..], format, compression, Request::default(), &Limits::default()).unwrap();
        prop_assert_eq!(&labels(&submission.batch), &expected);

        tickets.sort_by_key(|ticket| ticket.truth);
        let (_, _, form) = NAMED.iter().chain(BARE).nth(form).unwrap();
        prop_assert_eq!(&labels(&read_json(&scored(&tickets, form)).unwrap()), &expected);
    }

    /// The padding moves the edge of the reader's block across every kind of token.
    #[test]
    fn a_document_may_straddle_two_blocks(shift in 0..12_usize) {
        let document = r#"{"id": 1.25e3, "text": "é\ud83d\ude00\ud83d", "scores": [-Infinity, -0.0], "known_label": NaN, "x": true}"#;
        for padding in ((256 << 10) - document.len() - 2..256 << 10).skip(shift).step_by(12) {
            let body = format!("{}[{document}]", " ".repeat(padding));
            let documents = read(body, Format::Json, &[("classes", "a,b")]).unwrap().batch.documents;
            prop_assert_eq!((documents.ids.get(0), documents.content.texts().unwrap().get(0)), ("1.25e3", "é😀\u{fffd}"));
        }
    }
}

/// Values made of the words that the reader looks for.
fn likely_value() -> impl Strategy<Value = Value> {
    let word = prop::sample::select(
        &[
            "a",
            "b",
            "",
            "label",
            "score",
            "labels",
            "scores",
            "cats",
            "compound",
            "neu",
            "[1]",
            "5%",
            "token",
            "top_logprobs",
            "logprob",
            "intent",
            "a, b",
            "N/A",
        ][..],
    );
    let number = prop::sample::select(&[0.0, 0.5, 1.0, -1.0, 50.0, -9999.0, 1e29, -1e300, 1e-40][..]);
    let leaf =
        prop_oneof![1 => Just(Value::Null), 2 => word.clone().prop_map(Value::from), 5 => number.prop_map(Value::from)];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// What the methods rely on.
fn assert_sound(batch: &Batch) {
    let documents = &batch.documents;
    assert!(!documents.is_empty() && documents.content.len() == documents.len());
    for black_box in &documents.black_boxes {
        assert_eq!(black_box.probabilities.dim(), (documents.len(), batch.classes.len()));
        assert!(black_box.probabilities.iter().all(|probability| (0.0..=1.0).contains(probability)));
        assert_close(black_box.probabilities.rows().into_iter().map(|row| row.sum()), vec![1.0; documents.len()]);
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn arbitrary_bytes_never_panic_a_reader(bytes: Vec<u8>, format in prop::sample::select(&Format::ALL[..])) {
        prop_assert!(read(bytes, format, &[]).is_err());
    }

    #[test]
    fn a_damaged_file_is_refused_or_read_soundly(format in 0..6_usize, damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        static FILES: std::sync::LazyLock<[Vec<u8>; 6]> = std::sync::LazyLock::new(|| Format::ALL.map(|format| file(&tickets(3, 1), format)));
        let mut bytes = FILES[format].clone();
        damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        if let Ok(submission) = read(bytes, Format::ALL[format], &[]) {
            assert_sound(&submission.batch);
        }
    }

    #[test]
    fn any_scores_are_refused_or_become_probabilities(
        documents in prop::collection::vec((prop::sample::select(&["scores", "sources", "confidence", "prediction"][..]), likely_value(), prop::sample::select(&["", "a", "b"][..])), 1..3),
        classes in prop::option::of(prop::sample::select(&["a", "a,b", "a,b,label"][..])),
        kind in prop::option::of(prop::sample::select(&["probability", "log_probability", "logit", "polarity", "independent"][..])),
    ) {
        let body: Value = documents.into_iter().map(|(field, value, label)| json!({"text": "", field: value, "predicted": label})).collect();
        let query: Vec<_> = [("classes", classes), ("score_kind", kind)].into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        if let Ok(submission) = read(body.to_string(), Format::Json, &query) {
            assert_sound(&submission.batch);
        }
    }
}
