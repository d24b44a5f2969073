//! Learning from answers, on batches of every shape.

use std::sync::Arc;

use relabel::adapt::{Answer, Answers, Evidence, Revision};

use super::*;

struct Job {
    batch: Batch,
    first: Outcome,
    evidence: Evidence,
    answers: Answers,
}

impl Job {
    fn new(request: &Value) -> Self {
        let batch = read(request);
        let first = adapt::run(&batch, &Unwatched).unwrap();
        let evidence = Evidence::new(&batch, None, Arc::new(first.results.clone()), &Unwatched).unwrap();
        Self { answers: Answers::known(&batch), batch, first, evidence }
    }

    fn revise(&self) -> Revision {
        let Outcome { model, report, summary, .. } = &self.first;
        self.evidence.revise((model, report, summary), &self.answers, &Unwatched).unwrap()
    }

    fn answer_questions(&mut self, size: usize) -> Revision {
        let questions = self.evidence.questions(&self.answers, &self.revise().results, size, &Unwatched).unwrap();
        let answer = |row: usize| Answer { row, label: Some(row as u32 % 3), asked: true };
        self.answers.given.extend(questions.iter().map(|question| answer(question.row)));
        self.revise()
    }
}

#[test]
fn any_batch_can_be_asked_about_answered_and_audited() {
    let usual = documents(30, 1);
    let each =
        |make: &dyn Fn(usize, &Value) -> Value| usual.iter().enumerate().map(|(at, one)| make(at, one)).collect();
    let source: Value = each(&|index, one| json!({"text": one["text"], "label": CLASSES[index % 3]}));
    let batches: [Value; 8] = [
        usual[..1].into(),
        each(&|_, one| json!({"text": "", "scores": one["scores"]})),
        each(&|_, _| json!({"text": "the same", "predicted": "a"})),
        each(&|index, _| json!({"text": "!".repeat(index + 1), "predicted": (index > 3).then_some("a")})),
        each(&|index, one| json!({"vector": [index % 3, 1], "scores": one["scores"]})),
        each(&|index, one| json!({"features": {spelling(index % 7): 2}, "scores": one["scores"]})),
        each(&|index, one| json!({"text": one["text"], "sources": {"x": one["scores"], "y": CLASSES[index % 2]}})),
        each(&|_, one| json!({"text": one["text"]})),
    ];
    for (number, documents) in batches.into_iter().enumerate() {
        let mut request = json!({"classes": CLASSES, "documents": documents});
        if number == 7 {
            request["source_documents"] = source.clone();
        }
        let mut job = Job::new(&request);
        for size in [1, 12, 40] {
            let Revision { results, model, .. } = job.answer_questions(size);
            assert!(job.answers.given.iter().all(|answer| answer.label == Some(results.labels[answer.row])));
            let predicted = model.predict(&job.batch.documents).unwrap();
            for row in results.probabilities.rows().into_iter().chain(predicted.probabilities.rows()) {
                assert!((row.sum() - 1.0).abs() < 1e-3, "batch {number}: {row}");
            }
            let after = job
                .evidence
                .audit(&job.first.results, (&model, &results), &job.answers, (0, 0.9), &Unwatched)
                .unwrap()
                .accuracy_after;
            assert!(after.low <= after.high, "batch {number}: {after:?}");
        }
        assert!(job.revise().results.confirmed.iter().all(|&confirmed| confirmed), "batch {number}");
    }
}

#[test]
fn an_answer_confirms_no_text_that_differs_in_more_than_case_and_spacing() {
    let texts = ["well, great :)", "Well,  GREAT :)", "well, great :("];
    let documents = rewritten(&documents(30, 1), |index, text| (*texts.get(index).unwrap_or(&text)).to_owned());
    let mut job = Job::new(&json!({"classes": CLASSES, "documents": documents}));
    job.answers.given.push(Answer { row: 0, label: Some(2), asked: false });
    let Revision { results, model, .. } = job.revise();
    assert_eq!(results.confirmed[..3], [true, true, false]);
    assert_eq!(model.predict(&job.batch.documents).unwrap().confirmed[..3], [true, true, false]);
}

#[test]
fn answers_find_the_one_source_that_is_right_against_two_that_agree() {
    let mut chance = Pcg64::seed_from_u64(1);
    let document = |index: usize| {
        let (good, bad) = (index + usize::from(chance.random_bool(0.05)), index + usize::from(chance.random_bool(0.4)));
        let [good, bad] = [good, bad].map(|class| CLASSES[class % 3]);
        json!({"text": spelling(index), "sources": {"good": good, "bad": bad, "its twin": bad}})
    };
    let mut job = Job::new(&json!({"classes": CLASSES, "documents": Vec::from_iter((0..900).map(document))}));
    let results = (0..5).map(|_| job.answer_questions(10).results).last().unwrap();
    assert!(accuracy(&job.first.results.labels, 900) < 80.0 && accuracy(&results.labels, 900) > 93.0);
}
