//! From texts to vectors.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::Array2;
use relabel::features::encoder::{EncodeError, Encoder, InvalidModel, ModelFile, ModelFiles, Precision, Recipe};
use relabel::progress::{Canceled, Progress, Unwatched};

use super::{texts, tiny_model};

/// The tiny model, with some files written anew from what they held.
fn model(recipe: &Recipe, edits: &[(ModelFile, &dyn Fn(String) -> String)]) -> Result<Encoder, InvalidModel> {
    let folder = tempfile::tempdir().unwrap();
    tiny_model::write(folder.path(), 1);
    let path = |file: ModelFile| folder.path().join(file.path());
    for (file, edit) in edits {
        std::fs::write(path(*file), edit(std::fs::read_to_string(path(*file)).unwrap_or_default())).unwrap();
    }
    Encoder::new(&ModelFiles::read(|file| std::fs::read(path(file)).or(Ok::<_, ()>(Vec::new()))).unwrap(), recipe)
}

fn edited(file: ModelFile, from: &str, to: &str) -> Result<Encoder, InvalidModel> {
    model(&Recipe::default(), &[(file, &|text| text.replace(from, to))])
}

fn encoder() -> Encoder {
    model(&Recipe::default(), &[]).unwrap()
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
        for threads in [1, 2] {
            assert_eq!(on(threads).install(|| encode(&encoder, &[text])).row(0), vector);
        }
        assert!((vector.mapv(|number| number * number).sum() - 1.0).abs() < 1e-5);
    }
    assert_ne!(together.row(0), together.row(1));
}

#[test]
fn eight_bits_give_nearly_the_exact_vectors() {
    // With 4 heads, a head's width is no whole block.
    for heads in ["3", "4"] {
        let with = |precision| {
            let heads = |config: String| config.replace("heads\":3", &format!("heads\":{heads}"));
            model(&Recipe { precision, ..Recipe::default() }, &[(ModelFile::Config, &heads)]).unwrap()
        };
        let (exact, rounded) = (with(Precision::Float32), with(Precision::Int8));
        assert_ne!(exact.digest(), rounded.digest());
        let cosines = (encode(&exact, &texts(30)) * encode(&rounded, &texts(30))).sum_axis(ndarray::Axis(1));
        assert!(cosines.iter().all(|&cosine| cosine > 0.9995), "{cosines}");
    }
}

#[test]
fn the_prefix_and_the_limit_come_from_the_settings_or_else_from_the_files() {
    let prompts = r#"{"prompts": {"query": "w7 ", "document": null}, "default_prompt_name": "query"}"#;
    let newer: [(_, &dyn Fn(String) -> String); 3] = [
        (ModelFile::SentenceConfig, &|_| "{}".into()),
        (ModelFile::TokenizerConfig, &|_| r#"{"model_max_length": 5}"#.into()),
        (ModelFile::Prompts, &|_| prompts.into()),
    ];
    let (plain, text) = (encoder(), ["w1 w2 w3 w4"]);
    let by_files = model(&Recipe::default(), &newer).unwrap();
    assert_eq!(encode(&by_files, &text), encode(&plain, &["w7 w1 w2"]));
    let recipe = Recipe { prefix: Some("w9 ".into()), max_tokens: Some(6), ..Recipe::default() };
    let by_settings = model(&recipe, &newer).unwrap();
    assert_eq!(encode(&by_settings, &text), encode(&plain, &["w9 w1 w2 w3"]));
    assert_ne!(by_files.digest(), by_settings.digest());
    let unpooled = |_| r#"{"pooling_mode": "mean", "include_prompt": false}"#.into();
    assert!(model(&recipe, &[(ModelFile::Pooling, &unpooled)]).is_err());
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
        (ModelFile::Config, "\"intermediate_size\":40", "\"intermediate_size\":44", "intermediate.dense"),
        (ModelFile::Modules, "Pooling", "Dense", "Dense"),
        (ModelFile::Pooling, "mean", "max", "pooling"),
        (ModelFile::Tokenizer, "\"w0\":3", "\"w0\":3,\"more\":43", "more tokens"),
    ] {
        let error = edited(file, from, to).err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
}
