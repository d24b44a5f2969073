//! Tables as pandas, Excel and people save them.

use std::sync::Arc;

use arrow_array::types::{Float32Type, Int8Type};
use arrow_array::{DictionaryArray, Int64Array, ListArray, StringArray};

use super::*;

fn expected() -> Batch {
    read_json(&clean(&tickets(80, 1))).unwrap()
}

/// The tickets as a table with a `text` column, then the cells that `rest` gives.
fn after_text(header: &str, rest: impl Fn(&Ticket) -> Vec<String>) -> String {
    table(&tickets(80, 1), header, ',', |ticket| [vec![ticket.text.clone()], rest(ticket)].concat())
}

fn both_scores(ticket: &Ticket) -> Vec<String> {
    plain_cells(ticket)[2..].to_vec()
}

#[test]
fn a_table_as_it_is_really_saved_reads_as_the_clean_one() {
    let tickets = tickets(80, 1);
    let plain = clean_csv(&tickets);
    let german = table(&tickets, "ID;Text;Prob billing;Prob outage", ';', |ticket| {
        vec![
            ticket.id.clone(),
            ticket.text.clone(),
            format!("{:.0} %", 100.0 * ticket.billing()),
            ticket.outage.to_string().replace('.', ","),
        ]
    });
    let indexed = table(&tickets, ",id,text,billing,outage", ',', |ticket| {
        [vec![ticket.id[2..].to_owned()], plain_cells(ticket)].concat()
    });
    let tabbed = table(&tickets, "id\ttext\tp_billing\tp_outage", '\t', plain_cells);
    let files: [(_, Vec<u8>); 9] = [
        ("unnamed index", indexed.into()),
        ("byte-order mark", format!("\u{feff}{plain}").into()),
        ("UTF-16", format!("\u{feff}{tabbed}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&plain).0.into()),
        ("semicolons", format!("sep=;\n{german}").into()),
        ("title", format!("Tickets, March; draft\nExported by:,,text\n\n{plain}").into()),
        ("empty rows", format!(",,,\n{}\n,,,\n \n", plain.replace("\nt-9,", "\n\n,,,\nt-9,")).into()),
        ("carriage returns", plain.replace("\nt-", "\r\nt-").into()),
        ("joined files", (clean_csv(&tickets[..30]) + &clean_csv(&tickets[30..])).into()),
    ];
    for (name, file) in files {
        let batch = read(file, Format::Csv, &[]).unwrap_or_else(|error| panic!("{name}: {error}")).batch;
        assert_same(&batch, &expected());
        assert_eq!(batch.documents.ids, expected().documents.ids, "{name}");
    }
}

#[test]
fn a_legacy_encoding_is_found_however_late_it_shows() {
    let file = format!("text,predicted\n{}Le café est très fermé,a\n", "plain words,b\n".repeat(20_000));
    let batch = read(encoding_rs::WINDOWS_1252.encode(&file).0, Format::Csv, &[]).unwrap().batch;
    assert_eq!(batch.documents.content.texts().unwrap().get(20_000), "Le café est très fermé");
}

#[test]
fn scores_are_found_in_each_layout() {
    let verdict = |ticket: &Ticket| vec![ticket.verdict().0.to_owned(), ticket.verdict().1.to_string()];
    let classes = ("classes", "billing,outage");
    let layouts: [(_, &[_]); 10] = [
        (after_text("text,billing,outage,stars", |t| [both_scores(t), vec!["4".into()]].concat()), &[]),
        (after_text("text,BILLING,OUTAGE", both_scores), &[classes]),
        (after_text("text,x,y", both_scores), &[classes, ("score_columns", "x,y")]),
        (after_text("text,p_billing,p_outage,p_value", |t| [both_scores(t), vec!["0.3".into()]].concat()), &[classes]),
        (after_text("text,prob_billing", |t| vec![t.billing().to_string()]), &[classes]),
        (after_text("text,score", |t| vec![t.outage.to_string()]), &[classes]),
        (after_text("text,Predicted,Confidence", verdict), &[]),
        (after_text("review,label,score", verdict), &[("predicted_column", "label"), ("text_column", "Review")]),
        (
            after_text("text,scores", |t| {
                vec![format!("[{{'label': '{}', 'score': {}}}]", t.verdict().0, t.verdict().1)]
            }),
            &[],
        ),
        (after_text("text,scores", |t| vec![format!("[{} {}]", t.billing(), t.outage)]), &[classes]),
    ];
    for (file, query) in layouts {
        let header = file.lines().next().unwrap();
        assert_same(
            &read(&file, Format::Csv, query).unwrap_or_else(|error| panic!("{header}: {error}")).batch,
            &expected(),
        );
    }
}

#[test]
fn other_numbers_are_not_mistaken_for_scores() {
    let reading =
        read("text,predicted,p_value,score,year,known_label\na,x,0.1,5,2020,NA\nb,y,0.9,1,2021,y\n", Format::Csv, &[])
            .unwrap();
    assert_eq!(reading.reading.columns.unwrap().scores, [""; 0]);
    assert!(reading.batch.documents.black_boxes[0].labels_only);
    assert_eq!(reading.batch.documents.known_labels, [None, Some(1)]);
}

#[test]
fn an_ambiguous_table_lists_its_columns_and_the_parameter_that_settles_it() {
    for (file, parameter) in [
        ("title,body,predicted\na,b,c\n", "`text_column`"),
        ("text,Text,predicted\na,b,c\n", "`text_column`"),
        ("text,label\na,b\n", "`predicted_column`"),
        ("text,label,score\na,b,0.9\n", "`predicted_column`"),
        ("text,height,weight\na,1.8,80\n", "`score_columns`"),
        ("text,p_a,p_b,score_a,score_b\nx,0,1,1,0\n", "`score_columns`"),
        ("text,p_a\nx,0.2\n", "`classes`"),
    ] {
        let header: Vec<_> = file.lines().next().unwrap().split(',').collect();
        assert_refused(read(file, Format::Csv, &[]), "invalid_columns", &[parameter, &format!("\"{}\"", header[1])]);
        assert_eq!(read(file, Format::Csv, &[]).unwrap_err().columns, header);
    }
}

#[test]
fn a_row_that_has_slipped_is_refused_and_not_misread() {
    for (file, code, words) in [
        ("predicted,text\na,fine\nb,one, two\n", "invalid_document", "put quotes"),
        ("predicted,text\na,fine\nTotal\n", "invalid_document", "complete the row"),
        ("predicted,text\na,fine\nb,\"cut off\na,here", "malformed_table", "never closed"),
        ("predicted,text\na,fine\nb,\"5 inch\na,lost\nb,a \"good\" one\n", "malformed_table", "never closed"),
        ("text,p_a,p_b\nx,0.1,0.9\ny,,0.9\n", "invalid_document", "the column \"p_a\""),
    ] {
        assert_refused(read(file, Format::Csv, &[]), code, &["row 3", words]);
    }
    assert_eq!(
        read("predicted\ttext\na\t\"Great\" and 5\" wide\nb\tx\n", Format::Tsv, &[]).unwrap().batch.documents.len(),
        2
    );
}

#[test]
fn the_sheet_with_the_batch_is_found_among_others() {
    let (table, notes) = (format!("Weekly export\n\n{}", clean_csv(&tickets(80, 1))), "Read me\nowner,date\n");
    assert_same(&read(workbook(&[("Notes", notes), ("Data", &table)]), Format::Xlsx, &[]).unwrap().batch, &expected());
    let twice = workbook(&[("May", "text,predicted\na,b\n"), ("June", &table)]);
    assert_refused(read(&twice, Format::Xlsx, &[]), "invalid_request", &["`sheet`", "\"May\", \"June\""]);
    assert_same(&read(&twice, Format::Xlsx, &[("sheet", "june")]).unwrap().batch, &expected());
}

#[test]
fn a_workbook_whose_two_headers_differ_in_a_flag_is_read() {
    let csv = clean_csv(&tickets(10, 1));
    let mut file = workbook(&[("Tickets", &csv)]);
    let entries = Vec::from_iter(memchr::memmem::find_iter(&file, b"PK\x03\x04"));
    // The flag says that the entry's size follows its data.
    entries.into_iter().for_each(|start| file[start + 6] ^= 8);
    assert_same(&read(file, Format::Xlsx, &[]).unwrap().batch, &read(csv, Format::Csv, &[]).unwrap().batch);
}

#[test]
fn parquet_s_lists_and_dictionaries_are_read() {
    let list =
        |rows: [[f32; 2]; 2]| ListArray::from_iter_primitive::<Float32Type, _, _>(rows.map(|row| Some(row.map(Some))));
    let file = parquet(vec![
        ("id", Arc::new(Int64Array::from(vec![7, 9]))),
        ("text", Arc::new(StringArray::from(vec![Some("a"), None]))),
        ("scores", Arc::new(list([[0.25, 0.75], [1.0, 0.0]]))),
        ("vector", Arc::new(list([[1.0, 2.0], [3.0, 4.0]]))),
        ("known_label", Arc::new(DictionaryArray::<Int8Type>::from_iter([None, Some("y")]))),
    ]);
    let expected = json!({"classes": ["x", "y"], "documents": [
        {"id": 7, "text": "a", "scores": [0.25, 0.75], "vector": [1, 2]},
        {"id": 9, "text": "", "scores": [1, 0], "vector": [3, 4], "known_label": "y"},
    ]});
    assert_eq!(read(file, Format::Parquet, &[("classes", "x,y")]).unwrap().batch, read_json(&expected).unwrap());
}
