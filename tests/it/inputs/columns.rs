//! Headers, columns with the user's own names, and the places that a refusal gives.

use proptest::prelude::*;

use super::*;

fn csv(file: &str, query: &[(&str, &str)]) -> Result<Submission, Error> {
    read(file, Format::Csv, query)
}

fn texts(submission: &Submission) -> Vec<&str> {
    submission.batch.documents.content.texts().unwrap().iter().collect()
}

#[test]
fn no_row_is_lost_to_a_cell_that_reads_like_a_header() {
    let rows = "Mail,P-1,one two three,a\nText,P-2,Score dropped 40 points,b\nMail,P-3,four five six,a\n";
    let chosen = [("text_column", "Body"), ("predicted_column", "Queue")];
    for (header, query) in [("Channel,Priority,Body,Queue", &chosen[..]), ("Channel,Priority,Body,AI label", &[])] {
        for above in ["", "Report:,Q3\n", "Export,Q3,,\n\n", "Description,weekly\nText\n"] {
            let reading = csv(&format!("{above}{header}\n{rows}"), query).unwrap().reading;
            assert_eq!(reading.document_count, 3, "{above}{header}");
            assert_eq!(reading.preview.header_row, Some(1 + above.lines().count() as u32));
        }
    }
    assert_eq!(texts(&csv("Report,Q3\ntext,predicted\nx,a\n", &[]).unwrap()), ["x"]);
}

#[test]
fn header_row_overrides_the_search() {
    let file = format!("text,predicted\n{}text,prediction\nnew,b\n", "old,a\n\n".repeat(70));
    assert_eq!(texts(&csv(&file, &[("header_row", "142")]).unwrap()), ["new"]);
    assert_refused(csv(&file, &[("header_row", "999")]), "invalid_request", &["`header_row`"]);
    assert_refused(csv(&file, &[("header_row", "0")]), "invalid_request", &["from 1"]);
}

#[test]
fn what_is_not_plain_is_refused_with_the_parameter_and_a_preview() {
    for (file, parameter) in [
        ("Subject,Body,predicted\none two three,four five six,a\n", "`text_column`"),
        ("text,gpt_label,claude_label\nx,a,b\n", "`source_columns`"),
        ("text,Category,Model\nx,a,b\n", "`predicted_column`"),
        ("text,gold_prediction\nx,a\n", "`predicted_column`"),
        ("text,label,score\nx,a,0.9\ny,b,0.2\n", "`predicted_column`"),
    ] {
        let error = csv(file, &[]).unwrap_err();
        assert!(error.code == "invalid_columns" && error.detail.contains(parameter), "{file}: {error}");
        assert_eq!(error.preview.unwrap().rows[0].join(","), file.lines().nth(1).unwrap());
    }
}

#[test]
fn an_id_that_repeats_can_be_switched_off() {
    let file = "id,text,predicted\n7,x,a\n7,y,b\n";
    assert_refused(csv(file, &[]), "invalid_document", &["row 3", "`id_column`"]);
    assert_eq!(csv(file, &[("id_column", "")]).unwrap().batch.documents.ids.get(1), "1");
}

#[test]
fn a_refusal_names_the_user_s_column_and_counts_the_rows_like_it() {
    let file = format!("text,Model output\nx,0.5\n{}", (0..8).map(|row| format!("x,oops{row}\n")).collect::<String>());
    let refusal = csv(&file, &[("score_columns", "Model output"), ("classes", "a,b")]);
    assert_refused(refusal, "invalid_document", &["row 3: `Model output`: it is \"oops0\"", "8 documents have"]);
}

#[test]
fn json_has_a_preview_too() {
    let lines =
        "{\"Note\": \"one two three\", \"meta\": {\"a\": 1}}\n{\"Note\": \"four five six\", \"predicted\": \"a\"}";
    let preview = read(lines, Format::JsonLines, &[]).unwrap().reading.preview;
    assert_eq!((preview.columns.texts, preview.columns.predicted), (vec!["Note".into()], Some("predicted".into())));
    assert_eq!(preview.rows, [["one two three", "{\"a\":1}", ""], ["four five six", "", "a"]]);
}

#[test]
fn a_workbook_that_is_refused_lists_its_sheets() {
    let table = "text,predicted\na,b\n";
    let error = read(workbook(&[("May", table), ("June", table)]), Format::Xlsx, &[]).unwrap_err();
    assert_eq!(error.preview.unwrap().sheets, ["May", "June"]);
}

proptest! {
    #![proptest_config(super::properties::config(400))]

    #[test]
    fn a_fault_has_the_row_that_a_spreadsheet_shows(
        rows in prop::collection::vec(prop::sample::select(&["", "x,0.5", "\"x\n\ny\",0.5", ","][..]), 0..8),
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let file = [&["", "text,scores"], &rows[..], &["x,oops", ""]].concat().join(ending);
        assert_refused(csv(&file, &[("classes", "a,b")]), "invalid_document", &[&format!("row {}:", rows.len() + 3)]);
    }

    #[test]
    fn each_line_of_an_unquoted_tsv_is_a_row(given in prop::collection::vec("[\"ab ]{0,5}[ab]", 1..6), is_last: bool) {
        let line = |text: &str, label| if is_last { format!("{label}\t{text}\n") } else { format!("{text}\t{label}\n") };
        let file = line("text", "predicted") + &given.iter().map(|text| line(text, "a")).collect::<String>();
        let submission = read(file, Format::Tsv, &[]).unwrap();
        prop_assert_eq!(texts(&submission), given);
    }

    #[test]
    fn a_quoted_tsv_keeps_its_line_breaks(given in prop::collection::vec("[ab][\"ab \n]{0,5}", 1..6), is_last: bool) {
        let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        for (text, label) in [("text", "predicted")].into_iter().chain(given.iter().map(|text| (text.as_str(), "a"))) {
            writer.write_record(if is_last { [label, text] } else { [text, label] }).unwrap();
        }
        let submission = read(writer.into_inner().unwrap(), Format::Tsv, &[]).unwrap();
        prop_assert_eq!(texts(&submission), given);
    }
}
