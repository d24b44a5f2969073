//! From a cell to a value: a list, an object or a number that was printed as text, as JSON or by Python.
//!
//! No library reads this. NumPy's `[0.1 0.9]` and PyTorch's `grad_fn=<Softmax>` are not Python, so even a whole parser
//! of the language refuses them.

use super::Limits;
use super::json::record;
use super::tape::{Mark, Node, Tape};

/// Calls that stand for their first argument. So does any whose name has a dot, such as `np.float64`.
const WRAPPERS: [&str; 10] =
    ["defaultdict", "array", "tensor", "list", "Array", "Tensor", "Decimal", "OrderedDict", "Counter", "DenseVector"];
const PUNCTUATION: [char; 9] = [',', ':', '=', '(', ')', '[', ']', '{', '}'];

/// The value that a text spells. Any other node, and a text that spells none, is returned as it is.
#[inline]
pub(super) fn unpack<'a>(node: Node<'a>, limits: &Limits, scratch: &'a mut Tape) -> Node<'a> {
    let Node::Text(text) = node else { return node };
    let text = unfenced(text.trim());
    let is_value = match text.as_bytes() {
        [b'_', b'_', b'l', ..] => fasttext_line(text, scratch).is_some(),
        [.., b']' | b'}' | b')'] | [b'<', b't', b'f', b'.', .., b'>'] if parse(text, limits.nesting, scratch) => true,
        bytes => bytes.contains(&b'=') && attributes(text, limits.nesting, scratch),
    };
    if is_value { scratch.node(Mark::default()) } else { node }
}

/// What `fasttext predict-prob` prints: each label, and then its probability.
fn fasttext_line(text: &str, tape: &mut Tape) -> Option<()> {
    tape.rewind(Mark::default());
    let (object, mut words) = (tape.open(), text.split_whitespace());
    while let Some(label) = words.next() {
        tape.push(Node::Text(Some(label).filter(|label| label.starts_with("__label__"))?));
        tape.push(Node::Number(words.next()?.parse().ok()?));
    }
    tape.close_object(object);
    Some(())
}

/// A Pydantic model prints as `label='a' score=0.5`. With one attribute, it is as likely a class's name.
fn attributes(text: &str, levels: usize, tape: &mut Tape) -> bool {
    tape.rewind(Mark::default());
    let (object, mut count) = (tape.open(), 0);
    let mut python = Python { rest: text, tape };
    while !python.rest.is_empty() {
        if python.attribute(levels, Words::Refused).is_none() {
            return false;
        }
        count += 1;
    }
    tape.close_object(object);
    count > 1 && text.contains('\'')
}

/// What is inside a Markdown code block.
fn unfenced(text: &str) -> &str {
    let block = || text.strip_prefix("```")?.strip_suffix("```");
    block().map_or(text, |block| block.trim_start_matches(char::is_alphabetic).trim())
}

fn parse(text: &str, levels: usize, tape: &mut Tape) -> bool {
    tape.rewind(Mark::default());
    if record(text.as_bytes(), levels, tape).is_ok_and(|length| length == text.len()) {
        return true;
    }
    tape.rewind(Mark::default());
    let mut python = Python { rest: text, tape };
    python.value(levels, Words::Refused).is_some() && python.rest.is_empty()
}

/// Whether a word without quotes is a string. In a list it is not, or the label `[Technical support]` would be two.
#[derive(Clone, Copy, PartialEq)]
enum Words {
    Allowed,
    Refused,
}

struct Python<'a> {
    rest: &'a str,
    tape: &'a mut Tape,
}

impl<'a> Python<'a> {
    fn eat(&mut self, punctuation: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(punctuation).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let end = text.find(|next: char| next.is_whitespace() || PUNCTUATION.contains(&next)).unwrap_or(text.len());
        self.rest = &text[end..];
        Some(&text[..end]).filter(|word| !word.is_empty())
    }

    /// The name in `name=value`, if that comes next.
    fn keyword(&mut self) -> Option<&'a str> {
        let start = self.rest;
        let name = self.word().filter(|name| name.starts_with(char::is_alphabetic) && self.eat('='));
        self.rest = if name.is_some() { self.rest } else { start };
        name
    }

    fn attribute(&mut self, levels: usize, words: Words) -> Option<()> {
        let keyword = self.keyword()?;
        self.tape.push(Node::Text(keyword));
        self.value(levels, words)
    }

    /// NumPy leaves the commas out.
    fn until(&mut self, closer: char, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.eat(closer) {
            item(self)?;
            self.eat(',');
        }
        Some(())
    }

    fn value(&mut self, levels: usize, words: Words) -> Option<()> {
        if let Some((_, closer)) = [('[', ']'), ('(', ')')].into_iter().find(|&(opener, _)| self.eat(opener)) {
            let (list, levels) = (self.tape.open(), levels.checked_sub(1)?);
            self.until(closer, |python| python.value(levels, Words::Refused))?;
            self.tape.close_list(list);
        } else if self.eat('{') {
            self.dictionary(levels.checked_sub(1)?)?;
        } else if self.eat('<') {
            self.angled(levels.checked_sub(1)?)?;
        } else if let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.eat(quote)) {
            self.string(quote)?;
        } else {
            let word = self.word()?;
            match self.rest.strip_prefix('(') {
                Some(arguments) => {
                    self.rest = arguments;
                    self.call(word, levels.checked_sub(1)?)?;
                }
                None => self.tape.push(constant(word).or((words == Words::Allowed).then_some(Node::Text(word)))?),
            }
        }
        Some(())
    }

    fn dictionary(&mut self, levels: usize) -> Option<()> {
        let object = self.tape.open();
        self.until('}', |python| {
            // A key may be a number, and an object's must be text.
            let key = python.tape.mark();
            python.value(levels, Words::Allowed)?;
            let name = python.tape.node(key).text()?.into_owned();
            python.tape.rewind(key);
            python.tape.push(Node::Text(&name));
            (python.eat(':') || python.eat('=')).then(|| python.value(levels, Words::Allowed))?
        })?;
        self.tape.close_object(object);
        Some(())
    }

    /// `tensor([1], device='cpu')` is its first argument, and `Label(name='a', score=1)` is an object.
    fn call(&mut self, name: &str, levels: usize) -> Option<()> {
        let wraps = name.contains('.') || WRAPPERS.contains(&name);
        if name == "defaultdict" {
            self.rest = self.rest.split_once(',')?.1;
        }
        if wraps {
            self.value(levels, Words::Refused)?;
            self.eat(',');
        }
        let arguments = self.tape.open();
        self.until(')', |python| python.attribute(levels, Words::Allowed))?;
        if wraps {
            self.tape.rewind(arguments);
        } else {
            self.tape.close_object(arguments);
        }
        Some(())
    }

    /// An enum prints as `<Topic.A: 'a'>`, and TensorFlow's tensor ends in `numpy=array(…)>`. Whatever else is in such
    /// brackets has no value.
    fn angled(&mut self, levels: usize) -> Option<()> {
        let (inside, rest) = self.rest.split_once('>')?;
        if let Some((_, array)) = inside.split_once("numpy=") {
            self.rest = array;
            return self.value(levels, Words::Refused).map(|()| self.rest = rest);
        }
        self.rest = rest;
        let member = inside.split_once(": ").map(|(_, value)| value.trim_matches(['\'', '"']));
        self.tape.push(member.map_or(Node::Null, Node::Text));
        Some(())
    }

    fn string(&mut self, quote: char) -> Option<()> {
        let mut text = String::new();
        loop {
            let end = self.rest.find([quote, '\\'])?;
            text.push_str(&self.rest[..end]);
            let mut after = self.rest[end..].chars();
            if after.next() == Some(quote) {
                self.rest = after.as_str();
                self.tape.push(Node::Text(&text));
                return Some(());
            }
            let (escape, rest) = (after.next()?, after.as_str());
            let digits = [('x', 2), ('u', 4), ('U', 8)].iter().find(|form| form.0 == escape).map_or(0, |form| form.1);
            text.push(match escape {
                _ if digits > 0 => char::from_u32(u32::from_str_radix(rest.get(..digits)?, 16).ok()?)?,
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            });
            self.rest = &rest[digits..];
        }
    }
}

fn constant(word: &str) -> Option<Node<'static>> {
    Some(match word {
        "None" | "null" | "nan" | "NaN" | "NA" => Node::Null,
        "True" | "true" | "np.True_" => Node::Bool(true),
        "False" | "false" | "np.False_" => Node::Bool(false),
        _ => word.parse().map(Node::Integer).ok().or(Node::Text(word).number().map(Node::Number))?,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    fn unpacked(text: &str) -> Value {
        serde_json::to_value(unpack(Node::Text(text), &Limits::default(), &mut Tape::default())).unwrap()
    }

    /// What Python's `repr` gives, with the scalars of NumPy 2 or its own.
    fn repr(value: &Value, numpy: bool) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match value {
            Value::Null => "None".to_owned(),
            Value::Bool(value) => if *value { "True" } else { "False" }.to_owned(),
            Value::Number(number) if numpy => format!("np.float64({number})"),
            Value::Number(number) => number.to_string(),
            Value::String(text) => {
                let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
                let escaped = |next: char| match next {
                    _ if next == quote || next == '\\' => format!("\\{next}"),
                    _ if next.is_control() => format!("\\x{:02x}", next as u32),
                    _ => next.to_string(),
                };
                format!("{quote}{}{quote}", text.chars().map(escaped).collect::<String>())
            }
            Value::Array(items) => format!("({},)", joined(items.iter().map(|item| repr(item, numpy)).collect())),
            Value::Object(members) => {
                let member =
                    |(key, value): (&String, _)| format!("{}: {}", repr(&json!(key), numpy), repr(value, numpy));
                format!("{{{}}}", joined(members.iter().map(member).collect()))
            }
        }
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let text = "[a-c'\"\\\\ ,:(\\[\\]{}\n\u{1}é]{0,6}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(Value::from),
            (-1e3..1e3).prop_map(|number: f64| json!(number)),
            text.prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 12, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 1..4).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

        #[test]
        fn what_python_prints_is_read_back(value in any_value(), numpy: bool) {
            let list = json!([value]);
            prop_assert_eq!(unpacked(&repr(&list, numpy)), list);
        }

        #[test]
        fn any_text_is_a_value_or_stays_as_it_is(text in "([\\[\\](){}<>,:='\"\\\\ é]|array|x4|\\.5|1){0,14}[\\])}]") {
            let value = unpacked(&text);
            prop_assert!(!value.is_string() || value == text || text.contains('('));
        }
    }

    #[test]
    fn arrays_tensors_and_objects_give_their_values() {
        for (text, value) in [
            ("[0.25 7.5e-01\n 1.]", json!([0.25, 0.75, 1.0])),
            ("tensor([[0.25, 0.75]], device='cuda:0', grad_fn=<SoftmaxBackward0>)", json!([[0.25, 0.75]])),
            ("tf.Tensor([1. 2.], shape=(2,), dtype=float32)", json!([1.0, 2.0])),
            ("(('__label__a',), array([0.5], dtype=float32))", json!([["__label__a"], [0.5]])),
            ("np.str_(\"it's\")", json!("it's")),
            (
                "[TopLogprob(token='a', bytes=None, logprob=-0.5)]",
                json!([{"token": "a", "bytes": null, "logprob": -0.5}]),
            ),
            ("<tf.Tensor: shape=(2,), dtype=float32, numpy=array([1., 2.], dtype=float32)>", json!([1.0, 2.0])),
            ("defaultdict(<class 'float'>, {'a': 0.5})", json!({"a": 0.5})),
            ("label='a' scores=[0.5] note=None", json!({"label": "a", "scores": [0.5], "note": null})),
            ("__label__a 0.75 __label__b 0.25", json!({"__label__a": 0.75, "__label__b": 0.25})),
            ("{0: nan, 1: <Topic.A: 'a'>}", json!({"0": null, "1": "a"})),
            ("```json\n{\"label\": \"a\"}\n```", json!({"label": "a"})),
        ] {
            assert_eq!(unpacked(text), value, "{text}");
        }
    }

    #[test]
    fn a_name_with_brackets_and_a_shortened_array_stay_text() {
        for text in [
            "Fee(s)",
            "Other (misc)",
            "[Technical support]",
            "[0.1 ... 0.9]",
            &"[".repeat(9999),
            "Plan(2)",
            "a=1 b=2",
            "__label__a __label__b",
        ] {
            assert_eq!(unpacked(text), text);
        }
        let deep = "(".repeat(99_999) + &")".repeat(99_999);
        assert_eq!(unpacked(&deep), deep);
    }
}
