//! From texts to vectors.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::Array2;
use relabel::features::encoder::{EncodeError, Encoder, InvalidModel, ModelFile, ModelFiles};
use relabel::progress::{Canceled, Progress, Unwatched};

use super::{texts, tiny_model};

fn edited(file: ModelFile, from: &str, to: &str) -> Result<Encoder, InvalidModel> {
    let folder = tempfile::tempdir().unwrap();
    tiny_model::write(folder.path(), 1);
    let path = folder.path().join(file.path());
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
    Encoder::new(ModelFiles::read(|file| std::fs::read(folder.path().join(file.path()))).unwrap())
}

fn encoder() -> Encoder {
    edited(ModelFile::Config, "", "").unwrap()
}

fn encode(encoder: &Encoder, texts: &[impl AsRef<str>]) -> Array2<f32> {
    encoder.encode(&texts.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &Unwatched, |_| ()).unwrap()
}

/// Counts how often it is asked, and cancels after so many times.
struct Patience(AtomicUsize, usize);

impl Progress for Patience {
    fn step(&self, _name: &'static str, _fraction: f32) {}

    fn is_canceled(&self) -> bool {
        self.0.fetch_add(1, Ordering::Relaxed) >= self.1
    }
}

#[test]
fn a_vector_depends_on_its_text_alone() {
    let (encoder, texts) = (encoder(), texts(90));
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let together = on(3).install(|| encode(&encoder, &texts));
    for (text, vector) in texts.iter().zip(together.rows()) {
        assert_eq!(on(1).install(|| encode(&encoder, &[text])).row(0), vector);
        assert!((vector.mapv(|number| number * number).sum() - 1.0).abs() < 1e-5);
    }
    assert_ne!(together.row(0), together.row(1));
}

#[test]
fn a_blank_text_has_no_direction_and_a_long_one_is_cut() {
    let read = "w1 ".repeat(tiny_model::MAX_TOKENS - 2);
    let vectors = encode(&encoder(), &[" \n", &read, &format!("{read}{}", "w2 é ".repeat(100_000)), &read[3..]]);
    assert!(vectors.row(0).iter().all(|&number| number == 0.0));
    assert_eq!(vectors.row(1), vectors.row(2));
    assert_ne!(vectors.row(1), vectors.row(3));
}

#[test]
fn copies_cost_nothing_and_a_cancel_stops_the_work() {
    let (encoder, texts) = (encoder(), texts(400));
    let run = |texts: &[&str], limit| {
        let patience = Patience(AtomicUsize::new(0), limit);
        (encoder.encode(texts, &patience, |_| ()).map(drop), patience.0.into_inner())
    };
    assert_eq!(run(&["w1 w2"; 2000], usize::MAX), run(&["w1 w2"], usize::MAX));
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    assert_eq!(run(&texts, 3).0, Err(EncodeError::Canceled(Canceled)));
}

#[test]
fn a_model_that_would_give_wrong_vectors_is_refused() {
    for (file, from, to, named) in [
        (ModelFile::Config, "\"bert\"", "\"mpnet\"", "mpnet"),
        (ModelFile::Config, "gelu", "relu", "gelu"),
        (ModelFile::Config, "\"num_attention_heads\":3", "\"num_attention_heads\":0", "sizes"),
        (ModelFile::Config, "\"num_hidden_layers\":2", "\"num_hidden_layers\":3", "encoder.layer.2"),
        (ModelFile::Config, "\"intermediate_size\":40", "\"intermediate_size\":41", "intermediate.dense"),
        (ModelFile::Modules, "Pooling", "Dense", "Dense"),
        (ModelFile::Pooling, "mean", "max", "pooling"),
        (ModelFile::Tokenizer, "\"w0\":3", "\"w0\":3,\"more\":43", "more tokens"),
    ] {
        let error = edited(file, from, to).err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
}
