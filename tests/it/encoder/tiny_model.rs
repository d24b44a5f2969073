//! A BERT of two small layers with random weights, in the files of a sentence-transformers model.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Map, Value, json};

pub const WIDTH: usize = 24;
pub const MAX_TOKENS: usize = 32;
const INNER_WIDTH: usize = 40;
/// The model knows the words `w0`, `w1` and so on.
pub const WORDS: usize = 40;
const SPECIAL: [&str; 3] = ["[UNK]", "[CLS]", "[SEP]"];

pub fn write(folder: &Path, seed: u64) {
    std::fs::create_dir_all(folder.join("1_Pooling")).unwrap();
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "vocab_size": WORDS + SPECIAL.len(), "type_vocab_size": 2,
        "max_position_embeddings": MAX_TOKENS, "hidden_size": WIDTH, "intermediate_size": INNER_WIDTH,
        "num_hidden_layers": 2, "num_attention_heads": 3, "layer_norm_eps": 1e-12,
    });
    for (path, content) in [
        ("config.json", config),
        ("modules.json", json!([{"type": "models.Transformer"}, {"type": "models.Pooling"}])),
        ("sentence_bert_config.json", json!({"max_seq_length": MAX_TOKENS})),
        ("1_Pooling/config.json", json!({"pooling_mode_mean_tokens": true, "pooling_mode_cls_token": false})),
        ("tokenizer.json", tokenizer()),
    ] {
        std::fs::write(folder.join(path), content.to_string()).unwrap();
    }
    std::fs::write(folder.join("model.safetensors"), weights(seed)).unwrap();
}

fn tokenizer() -> Value {
    let tokens = SPECIAL.map(String::from).into_iter().chain((0..WORDS).map(|word| format!("w{word}")));
    let vocab: Map<_, _> = tokens.zip((0..).map(Value::from)).collect();
    json!({
        "version": "1.0", "truncation": null, "padding": null, "added_tokens": [], "normalizer": null, "decoder": null,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocab,
        },
    })
}

fn weights(seed: u64) -> Vec<u8> {
    let (mut random, mut tensors) = (Pcg32::seed_from_u64(seed), Vec::new());
    let mut add = |name: String, shape: &[usize], centre: f32, spread: f32| {
        let numbers = (0..shape.iter().product()).map(|_| centre + random.random_range(-spread..spread));
        tensors.push((name, shape.to_vec(), numbers.flat_map(f32::to_le_bytes).collect::<Vec<u8>>()));
    };
    add("embeddings.word_embeddings.weight".into(), &[WORDS + SPECIAL.len(), WIDTH], 0.0, 1.0);
    add("embeddings.position_embeddings.weight".into(), &[MAX_TOKENS, WIDTH], 0.0, 0.1);
    add("embeddings.token_type_embeddings.weight".into(), &[2, WIDTH], 0.0, 0.1);
    let mut norms = vec!["embeddings".to_owned()];
    for layer in ["encoder.layer.0", "encoder.layer.1"] {
        norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
        for (name, outputs, inputs) in [
            ("attention.self.query", WIDTH, WIDTH),
            ("attention.self.key", WIDTH, WIDTH),
            ("attention.self.value", WIDTH, WIDTH),
            ("attention.output.dense", WIDTH, WIDTH),
            ("intermediate.dense", INNER_WIDTH, WIDTH),
            ("output.dense", WIDTH, INNER_WIDTH),
        ] {
            add(format!("{layer}.{name}.weight"), &[outputs, inputs], 0.0, 0.2);
            add(format!("{layer}.{name}.bias"), &[outputs], 0.0, 0.1);
        }
    }
    for norm in norms {
        add(format!("{norm}.LayerNorm.weight"), &[WIDTH], 1.0, 0.1);
        add(format!("{norm}.LayerNorm.bias"), &[WIDTH], 0.0, 0.1);
    }
    let views =
        tensors.iter().map(|(name, shape, bytes)| (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}
