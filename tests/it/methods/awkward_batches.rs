use std::sync::atomic::{AtomicUsize, Ordering};

use relabel::progress::Progress;

use super::*;

#[test]
fn a_batch_without_evidence_comes_back_unchanged_and_says_why() {
    let usual = documents(30, 1);
    let mut one_class = usual.clone();
    one_class.iter_mut().for_each(|document| document["scores"] = json!([0.5, 0.3, 0.2]));
    for (documents, reason) in [
        (usual[..1].to_vec(), "one document"),
        (rewritten(&usual, |_, _| "the same again".into()), "alike"),
        (one_class, "same class"),
        (rewritten(&usual, |index, _| format!("only{index} here{index}")), "word"),
    ] {
        for method in METHODS {
            let outcome = run(method, &documents, json!({}));
            assert_eq!(outcome.summary.changed, 0, "{method}: {reason}");
            assert!(outcome.warnings.iter().any(|warning| warning.contains(reason)), "{:?}", outcome.warnings);
        }
    }
}

#[test]
fn a_text_that_shares_no_word_keeps_its_label() {
    let is_mute = |index: usize| index.is_multiple_of(5);
    let documents = rewritten(&documents(300, 2), |index, text| match index {
        _ if !is_mute(index) => text.to_owned(),
        _ if index % 2 == 0 => String::new(),
        _ => format!("unique{index}"),
    });
    for method in METHODS {
        let outcome = run(method, &documents, json!({}));
        assert!(outcome.summary.changed > 10);
        assert!((0..300).filter(|&index| is_mute(index)).all(|index| !outcome.results.changed(index)), "{method}");
    }
}

#[test]
fn a_class_that_no_document_received_stays_in_the_scores() {
    let mut documents = documents(90, 3);
    documents.iter_mut().for_each(|document| document["scores"].as_array_mut().unwrap().push(0.into()));
    for method in METHODS {
        let batch = read(&json!({"classes": ["a", "b", "c", "never"], "documents": documents, "method": method}));
        let results = adapt::run(&batch, &Unwatched).unwrap().results;
        assert_eq!(results.probabilities.ncols(), 4);
        assert!(!results.labels.contains(&3));
        assert!(results.probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-5));
    }
}

#[test]
fn neither_the_order_nor_the_thread_count_changes_a_bit() {
    let documents = documents(1200, 4);
    let reversed: Vec<_> = documents.iter().rev().cloned().collect();
    for method in METHODS {
        let on_threads = |threads, documents: &[Value]| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run(method, documents, json!({"ngrams": 2})).results.probabilities)
        };
        assert_eq!(on_threads(1, &documents), on_threads(4, &reversed).slice(ndarray::s![..;-1, ..]), "{method}");
    }
}

#[test]
fn copies_of_a_text_do_not_vouch_for_one_another() {
    let mut documents = documents(300, 5);
    documents[0]["scores"] = json!([0.4, 0.45, 0.15]);
    for id in 300..700 {
        documents.push(json!({"id": id, "text": documents[0]["text"], "scores": documents[0]["scores"]}));
    }
    for method in METHODS {
        let outcome = run(method, &documents, json!({}));
        assert!(outcome.results.labels[300..].iter().all(|&label| label == 0), "{method}");
        assert!(gain(&outcome, 300) > 8.0, "{method}");
    }
}

#[test]
fn a_shared_footer_markup_and_one_huge_text_leave_the_gain() {
    let footer = (1000..1150).map(spelling).collect::<Vec<_>>().join(" ");
    let documents = rewritten(&documents(300, 6), |index, text| {
        format!(
            "<div class=\"mail\"><p>{}</p><hr/>{footer}</div>",
            format!("{text} ").repeat(if index == 7 { 1000 } else { 1 })
        )
    });
    for method in METHODS {
        let gain = gain(&run(method, &documents, json!({})), 300);
        assert!(gain > 3.0, "{method}: {gain}");
    }
}

#[test]
fn a_cancel_at_any_checkpoint_stops_the_job() {
    struct CancelAfter(AtomicUsize, usize);
    impl Progress for CancelAfter {
        fn step(&self, _: &'static str, _: f32) {}
        fn is_canceled(&self) -> bool {
            self.0.fetch_add(1, Ordering::Relaxed) >= self.1
        }
    }
    for method in METHODS {
        let batch = batch(method, &documents(90, 7), json!({}));
        let whole = CancelAfter(AtomicUsize::new(0), usize::MAX);
        adapt::run(&batch, &whole).unwrap();
        let checkpoints = whole.0.into_inner();
        for eighth in 0..=8 {
            let progress = CancelAfter(AtomicUsize::new(0), (checkpoints - 1) * eighth / 8);
            assert_eq!(adapt::run(&batch, &progress).err(), Some(adapt::Error::Canceled), "{method}");
        }
    }
}

#[test]
fn a_declined_batch_says_which_of_the_users_words_were_followed() {
    let mut documents = rewritten(&documents(30, 8), |_, _| "the same again".into());
    documents[0]["known_label"] = "c".into();
    let warning = &run("auto", &documents, json!({"class_priors": {"a": 0.8, "b": 0.1, "c": 0.1}})).warnings[0];
    assert!(warning.contains("where none was confirmed") && warning.contains("`class_priors` was not"), "{warning}");
}
