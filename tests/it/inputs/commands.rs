//! `relabel adapt` and `relabel evaluate`, run as a user would.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use calamine::{Data, Reader};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use super::*;

pub(super) struct Folder(tempfile::TempDir);

pub(super) struct Ran {
    pub code: i32,
    pub out: String,
    pub errors: String,
}

impl Folder {
    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write(name, content);
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn run(&self, arguments: &str, input: &[u8]) -> Ran {
        let mut command = crate::defaults::relabel();
        command.args(arguments.split(' ')).current_dir(self.0.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code().unwrap(), out: text(output.stdout), errors: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> String {
        let ran = self.run(arguments, b"");
        assert_eq!(ran.code, 0, "{}", ran.errors);
        ran.out
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeed(arguments)).unwrap()
    }
}

fn labelled(tickets: &[Ticket], truth: impl Fn(&Ticket) -> &str) -> String {
    table(tickets, "id,text,p_billing,p_outage,label", ',', |ticket| {
        [plain_cells(ticket), vec![truth(ticket).into()]].concat()
    })
}

#[test]
fn standard_input_in_any_format_gives_the_same_lines() {
    let tickets = tickets(100, 1);
    let folder = Folder::with("in.json", clean(&tickets).to_string());
    let expected = folder.succeed("adapt in.json");
    assert_eq!(expected.lines().count(), 100);
    assert!(expected.contains(r#""changed":true"#));
    let named = scored(&tickets, |ticket| json!({"billing": ticket.billing(), "outage": ticket.outage}));
    let lines: String = named["documents"].as_array().unwrap().iter().map(|line| format!("{line}\n")).collect();
    let table = clean_csv(&tickets);
    for input in [
        folder.read("in.json"),
        lines.into(),
        gzip(table.as_bytes()),
        workbook(&[("a", &table)]),
        clean_parquet(&tickets),
    ] {
        assert_eq!(folder.run("adapt -", &input).out, expected);
    }
}

#[test]
fn a_table_comes_back_with_its_own_columns_and_ours() {
    let file =
        "Title\n,Text;x,text,predicted,confidence,zip\n0,-5,=HYPERLINK(1),a,0.75,01234\n\n1,,\"two\nlines\",b,0.5,99\n";
    let folder = Folder::with("in.csv", file);
    folder.succeed("adapt in.csv -o out.csv");
    assert_eq!(
        String::from_utf8(folder.read("out.csv")).unwrap(),
        ",\"Text;x\",text,predicted,confidence,zip,label,adapted_confidence,original_label,changed,confirmed,score_a,score_b\n\
         0,-5,\"'=HYPERLINK(1)\",a,0.75,01234,a,0.75,a,false,false,0.75,0.25\n\
         1,,\"two\nlines\",b,0.5,99,b,0.500025,b,false,false,0.499975,0.500025\n"
    );

    folder.succeed("adapt in.csv -o out.xlsx");
    let mut workbook = calamine::Xlsx::new(std::io::Cursor::new(folder.read("out.xlsx"))).unwrap();
    assert!(workbook.worksheet_formula("Sheet1").unwrap().is_empty());
    let text = |text: &str| Data::String(text.into());
    assert_eq!(
        workbook.worksheet_range("Sheet1").unwrap().rows().nth(1).unwrap()[1..7],
        [Data::Float(-5.0), text("=HYPERLINK(1)"), text("a"), Data::Float(0.75), text("01234"), text("a")]
    );
}

#[test]
fn a_table_with_decimal_commas_goes_back_with_them() {
    let folder = Folder::with("in.csv", "\u{feff}text;p_a;p_b\nx;0,25;0,75\n");
    folder.succeed("adapt in.csv -o out.csv");
    let expected = "\u{feff}text;p_a;p_b;label;confidence;original_label;changed;confirmed;score_a;score_b\nx;0,25;0,75;b;0,75;b;false;false;0,25;0,75\n";
    assert_eq!(String::from_utf8(folder.read("out.csv")).unwrap(), expected);
}

#[test]
fn parquet_comes_back_with_its_own_types() {
    let folder = Folder::with("in.parquet", clean_parquet(&tickets(1500, 1)));
    folder.succeed("adapt in.parquet -o out.parquet --method tpa");
    let whole = |name| {
        ParquetRecordBatchReader::try_new(bytes::Bytes::from(folder.read(name)), 5000).unwrap().next().unwrap().unwrap()
    };
    let (before, after) = (whole("in.parquet"), whole("out.parquet"));
    assert_eq!(before.columns(), &after.columns()[..4]);

    folder.succeed("adapt in.parquet -o out.json --method tpa --report report.json");
    let rows: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
    let labels = rows["results"].as_array().unwrap().iter().map(|row| row["label"].as_str());
    assert_eq!(after["label"].as_ref(), &arrow_array::StringArray::from_iter(labels));
    let report: Value = serde_json::from_slice(&folder.read("report.json")).unwrap();
    assert_eq!(report["classes"][1]["class"], "outage");
}

#[test]
fn validate_only_says_how_the_files_were_read() {
    let folder = Folder::with("old.csv", labelled(&tickets(10, 1), |ticket| ticket.truth));
    folder.write("new.csv", "Key,Body\n1,hello\n");
    folder.write("more.jsonl", r#"{"text": "more"}"#);
    let reading = folder.json("adapt new.csv --validate-only --source old.csv --unlabeled more.jsonl --text-column body --option fit_on=unlabeled");
    assert_eq!((&reading["classes"], &reading["document_count"]), (&json!(CLASSES), &json!(1)));
    assert_eq!((&reading["columns"]["text"], &reading["columns"]["id"]), (&json!("Body"), &json!(null)));
}

#[test]
fn a_failure_has_its_exit_code_and_leaves_the_files_as_they_were() {
    let folder = Folder::with("in.csv", "body,predicted\na,b\n");
    folder.write("out.csv", "earlier");
    for (arguments, code, words) in [
        ("adapt absent.csv -o out.csv", 1, "cannot read absent.csv"),
        ("adapt in.csv --text-column body -o out.csv --report absent/report.json", 1, "cannot write"),
        ("adapt in.csv -o out.csv --option noize=0.5", 2, "did you mean `noise`"),
        ("adapt in.csv -o out.pdf", 2, "--output-format"),
        ("adapt in.csv -o ./in.csv", 2, "overwritten"),
        ("adapt in.csv -o out.csv", 3, "--text-column"),
        ("evaluate in.csv --text-column body --truth gold", 3, "\"gold\""),
    ] {
        let ran = folder.run(arguments, b"");
        assert!(ran.code == code && ran.errors.contains(words), "{arguments}: {} {}", ran.code, ran.errors);
        assert_eq!((folder.read("out.csv"), fs::read_dir(folder.0.path()).unwrap().count()), (b"earlier".to_vec(), 2));
    }
}

#[test]
fn evaluate_counts_what_adapt_changes_on_the_labelled_rows() {
    let tickets = tickets(200, 1);
    let is_labelled = |ticket: &Ticket| !ticket.id.ends_with(['0', '1']);
    let folder =
        Folder::with("in.csv", labelled(&tickets, |ticket| if is_labelled(ticket) { ticket.truth } else { "" }));
    let lines = folder.succeed("adapt in.csv");
    let rows = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let judged: Vec<_> = (rows.zip(&tickets).filter(|(_, ticket)| is_labelled(ticket)))
        .map(|(row, ticket)| (row["original_label"] == ticket.truth, row["label"] == ticket.truth))
        .collect();
    let count = |outcome| judged.iter().filter(|&&judged| judged == outcome).count();
    let (fixed, broken, kept) = (count((false, true)), count((true, false)), count((true, true)));

    let evaluation = folder.json("evaluate in.csv --truth label --json");
    assert_eq!([&evaluation["evaluated"], &evaluation["fixed"], &evaluation["broken"]], [160, fixed, broken]);
    assert_eq!(
        evaluation["accuracy"],
        json!({"before": (kept + broken) as f64 / 160.0, "after": (kept + fixed) as f64 / 160.0})
    );
    let gain = ["low", "estimate", "high"].map(|name| evaluation["gain"][name].as_f64().unwrap());
    assert!(gain[0] > 0.0 && gain.is_sorted(), "{gain:?}");
    assert!(folder.succeed("evaluate in.csv --truth label").contains(&format!("Fixed {fixed}, broken {broken}")));
}

#[test]
fn evaluate_keeps_the_truth_from_the_method() {
    // No text says anything, so only a leak could fix a label.
    let pairs = [("a", "a"), ("a", "a"), ("a", "b"), ("b", "b"), ("b", "c")];
    let lines = pairs.map(|(given, truth)| json!({"text": "", "predicted": given, "known_label": truth}).to_string());
    let folder = Folder::with("in.jsonl", lines.join("\n"));
    folder.write(
        "in.csv",
        format!("text,predicted,known_label\n{}", pairs.map(|(given, truth)| format!(",{given},{truth}\n")).concat()),
    );
    for file in ["in.jsonl", "in.csv"] {
        let evaluation = folder.json(&format!("evaluate {file} --truth known_label --json"));
        assert_eq!(evaluation["accuracy"], json!({"before": 0.6, "after": 0.6}));
        assert_close([evaluation["macro_f1"]["after"].as_f64().unwrap() as f32], [(0.8 + 0.5 + 0.0) / 3.0]);
        assert_eq!(evaluation["classes"][0]["recall"]["after"], 1.0);
        assert!(evaluation["warnings"][0].as_str().unwrap().contains("no class for \"c\""));
    }
}
