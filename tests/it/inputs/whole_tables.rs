//! `columns=all`: the user's own table with our columns added.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{DictionaryArray, DurationSecondArray, RecordBatch, StringArray, TimestampMillisecondArray};
use calamine::Reader;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use relabel::batch::stored::{self, StoredTable};
use relabel::batch::{Selection, write_file};

use super::commands::Folder;
use super::*;
use crate::server::{TestServer, expect, json_of, refused, succeeded};

fn results(server: &TestServer, job: &str, query: &str, format: Format) -> reqwest::RequestBuilder {
    server.get(&format!("{job}/results?{query}")).header("accept", format.media_type())
}

async fn download(server: &TestServer, job: &str, query: &str, format: Format) -> Vec<u8> {
    expect(results(server, job, query, format), 200).await.bytes().await.unwrap().into()
}

async fn csv_text(server: &TestServer, job: &str, query: &str) -> String {
    String::from_utf8(download(server, job, query, Format::Csv).await).unwrap()
}

async fn job_of(server: &TestServer, query: &str, format: Format, file: impl Into<reqwest::Body>) -> String {
    succeeded(server.upload(&format!("?method=tpa&{query}"), format.media_type(), file)).await
}

fn arrow(file: Vec<u8>) -> RecordBatch {
    ParquetRecordBatchReader::try_new(bytes::Bytes::from(file), 1 << 20).unwrap().next().unwrap().unwrap()
}

fn sheet(file: Vec<u8>) -> Vec<Vec<String>> {
    let cells = calamine::Xlsx::new(std::io::Cursor::new(file)).unwrap().worksheet_range_at(0).unwrap().unwrap();
    cells.rows().map(|row| row.iter().map(ToString::to_string).collect()).collect()
}

fn with_notes(tickets: &[Ticket]) -> String {
    table(tickets, "id,text,p_billing,p_outage,Note", ',', |ticket| {
        [plain_cells(ticket), vec![format!("note on {}", ticket.id)]].concat()
    })
}

/// Types that only Parquet has, with each text and each team's name in one row alone.
fn typed_parquet(count: usize) -> Vec<u8> {
    let names = |prefix: &str| Vec::from_iter((0..count).map(|row| format!("{prefix}-{row}")));
    let moments = TimestampMillisecondArray::from_iter_values(0..count as i64).with_timezone("Europe/Oslo");
    parquet(vec![
        ("text", Arc::new(StringArray::from(names("text")))),
        ("predicted", Arc::new(StringArray::from_iter_values((0..count).map(|row| CLASSES[row % 2])))),
        ("opened", Arc::new(moments)),
        ("took", Arc::new(DurationSecondArray::from_iter_values(0..count as i64))),
        ("team", Arc::new(DictionaryArray::<Int8Type>::from_iter(names("team").iter().map(String::as_str)))),
    ])
}

#[tokio::test]
async fn a_json_number_comes_back_to_its_last_digit() {
    let (server, numbers) =
        (TestServer::start().await, Vec::from_iter((1..200).map(|n| (f64::from(n) / 201.0).sqrt())));
    let line = |number: &f64| format!("{{\"text\": \"a\", \"predicted\": \"{}\", \"own\": {number}}}\n", *number > 0.5);
    let job = job_of(&server, "", Format::JsonLines, String::from_iter(numbers.iter().map(line))).await;
    let table = csv_text(&server, &job, "columns=all").await;
    assert!(numbers.iter().all(|number| table.contains(&format!(",{number},"))), "{table}");
}

#[tokio::test]
async fn the_service_gives_what_the_command_line_writes_from_any_format_to_any() {
    let (server, tickets) = (TestServer::start().await, tickets(40, 1));
    let csv = with_notes(&tickets);
    for (format, file) in [
        (Format::Csv, csv.clone().into_bytes()),
        (Format::Xlsx, workbook(&[("Tickets", &csv)])),
        (Format::Parquet, clean_parquet(&tickets)),
        (Format::Json, clean(&tickets).to_string().into()),
    ] {
        let (job, folder) = (job_of(&server, "", format, file.clone()).await, Folder::with("in", file));
        for (wanted, name) in [
            (Format::Csv, "out.csv"),
            (Format::Tsv, "out.tsv"),
            (Format::Xlsx, "out.xlsx"),
            (Format::Parquet, "out.parquet"),
            (Format::JsonLines, "out.jsonl"),
        ] {
            folder.succeed(&format!("adapt in -m tpa --columns all -o {name}"));
            let (served, written) = (download(&server, &job, "columns=all", wanted).await, folder.read(name));
            if wanted == Format::Xlsx {
                // A workbook holds the time of its making.
                assert_eq!(sheet(served), sheet(written), "{format:?}");
            } else {
                assert!(served == written, "{format:?} to {wanted:?}");
            }
        }
        let rows = sheet(download(&server, &job, "columns=all", Format::Xlsx).await);
        let label = rows[0].iter().position(|name| name == "label").unwrap();
        for ((cells, ticket), row) in rows[1..].iter().zip(&tickets).zip(server.rows(&job, "").await) {
            assert_eq!(
                [&cells[0], &cells[1], &cells[label]],
                [&ticket.id, &ticket.text, row["label"].as_str().unwrap()]
            );
        }
        assert_eq!(rows.len(), 41);
    }
}

#[tokio::test]
async fn corrections_are_in_the_table_and_filters_choose_its_rows() {
    let server = TestServer::start().await;
    let job = job_of(&server, "", Format::Csv, "id,text,predicted,Note\na,x,p,one\nb,y,q,two\nc,z,q,three\n").await;
    let answer = server.post(&format!("{job}/answers")).json(&json!({"answers": [{"id": "b", "label": "p"}]}));
    expect(answer.header("prefer", "wait=60"), 200).await;
    let header = "id,text,predicted,Note,label,confidence,original_label,changed,confirmed,score_p,score_q\n";
    let corrected = "b,y,q,two,p,1.0,q,true,true,1.0,\n";
    assert_eq!(csv_text(&server, &job, "columns=all&changed=true&top=1").await, format!("{header}{corrected}"));
    assert_eq!(csv_text(&server, &job, "columns=all&changed=true&revision=0").await, header);
    assert!(
        csv_text(&server, &job, "").await.starts_with("id,label,confidence,original_label,changed,score_p,score_q\n")
    );
    assert_eq!(sheet(download(&server, &job, "label=q", Format::Xlsx).await)[1][..2], ["c", "q"]);

    let by_default = expect(server.get(&format!("{job}/results?columns=all")), 200).await;
    assert_eq!(by_default.headers()["content-type"], "text/csv; charset=utf-8");
    refused(results(&server, &job, "columns=all", Format::Json), 406, "not_acceptable").await;
    refused(results(&server, &job, "columns=all&limit=1", Format::Csv), 400, "invalid_parameter").await;

    let rerun = succeeded(server.post(&format!("{job}/rerun")).json(&json!({}))).await;
    assert!(csv_text(&server.restart().await, &rerun, "columns=all").await.contains("\nb,y,q,two,p,"));
}

#[tokio::test]
async fn json_documents_come_back_with_their_own_fields() {
    let server = TestServer::start().await;
    let lines = r#"{"features": {"w": 2.5}, "vector": [0.1, -3], "predicted": "p", "key": 12345678901234567890, "label": "x"}
                   {"predicted": "q", "features": {}, "vector": [1, 2], "tags": {"by": ["me", null]}}"#;
    let job = job_of(&server, "", Format::JsonLines, lines).await;
    let rows = String::from_utf8(download(&server, &job, "columns=all", Format::JsonLines).await).unwrap();
    let own = rows.lines().map(|row| row.split_once(",\"adapted_label\":").unwrap().0);
    assert_eq!(
        Vec::from_iter(own),
        [
            r#"{"features":{"w":2.5},"vector":[0.1,-3.0],"predicted":"p","key":12345678901234567890,"label":"x","tags":null"#,
            r#"{"features":{},"vector":[1.0,2.0],"predicted":"q","key":null,"label":null,"tags":{"by":["me",null]}"#
        ]
    );
}

#[tokio::test]
async fn parquet_keeps_its_types_in_any_choice_of_rows() {
    let (server, file) = (TestServer::start().await, typed_parquet(6));
    let (job, sent) = (job_of(&server, "", Format::Parquet, file.clone()).await, arrow(file));
    assert_eq!(&arrow(download(&server, &job, "columns=all", Format::Parquet).await).columns()[..5], sent.columns());
    let some = arrow(download(&server, &job, "columns=all&original_label=outage", Format::Parquet).await);
    assert_eq!(some["took"].as_ref(), &DurationSecondArray::from(vec![1, 3, 5]));
    assert!(
        csv_text(&server, &job, "columns=all")
            .await
            .contains("text-1,outage,1970-01-01 00:00:00.001+00:00,PT1S,team-1,")
    );
}

#[tokio::test]
async fn rows_stay_with_their_results_across_many_runs() {
    let server = TestServer::start().await;
    let row = |row: usize| format!("{},{},{row}\n", "w".repeat(row % 300), CLASSES[usize::from(row % 1000 == 999)]);
    let job =
        job_of(&server, "", Format::Csv, format!("text,predicted,n\n{}", String::from_iter((0..20_000).map(row))))
            .await;
    for (query, step) in [("", 1), ("&original_label=outage", 1000)] {
        let table = csv_text(&server, &job, &format!("columns=all{query}")).await;
        assert_eq!(table.lines().count(), 1 + 20_000 / step);
        for (line, number) in table.lines().skip(1).zip((step - 1..).step_by(step)) {
            assert!(line.starts_with(&row(number).replace('\n', ",")), "{line}");
        }
    }
}

#[test]
fn without_keep_columns_no_other_column_is_stored() {
    let csv = "secret-name,text,predicted\nsecret,x,p\n";
    let columns = [("text", "x"), ("predicted", "p"), ("other", "secret")];
    let typed = parquet(columns.map(|(name, cell)| (name, Arc::new(StringArray::from(vec![cell])) as _)).into());
    let json = br#"[{"text": "x", "predicted": "p", "other": "secret"}]"#.to_vec();
    for (format, file) in [(Format::Csv, csv.into()), (Format::Parquet, typed), (Format::Json, json)] {
        for keeps in [true, false] {
            let batch = with_table(&file, format, &[("keep_columns", &keeps.to_string())]);
            assert_eq!(holds(&stored::encode_batch(batch.clone().into()).concat(), "secret"), keeps, "{format:?}");
            assert!(keeps || written(batch).starts_with("text,predicted,label,"));
        }
    }
}

fn with_table(file: &[u8], format: Format, query: &[(&str, &str)]) -> Batch {
    let mut request = Request::default().keeping_table(true);
    query.iter().for_each(|(name, value)| request.set(name, value).unwrap());
    batch::read(file, format, Compression::None, request, &Limits::default()).unwrap().batch
}

fn written(batch: Batch) -> String {
    let (results, mut out) = (adapted(&batch).results, Vec::new());
    write_file(Selection::all(&results), Some(StoredTable::of(batch.into()).unwrap()), Format::Csv, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

#[test]
fn a_row_that_is_not_kept_leaves_no_byte() {
    let kept = |file: &[u8], format| {
        batch::keep_own_rows(&with_table(file, format, &[]).table.unwrap(), |row| row != 1).unwrap()
    };
    let two_rows = with_table(b"text,predicted,n\na,p,first\nc,p,third\n", Format::Csv, &[]).table.unwrap();
    assert_eq!(kept(b"text,predicted,n\na,p,first\nb,p,second\nc,p,third\n", Format::Csv), two_rows);

    let rows = arrow(kept(&typed_parquet(3), Format::Parquet).parquet.into());
    assert_eq!(rows["text"].as_ref(), &StringArray::from(vec!["text-0", "text-2"]));
    assert_eq!(arrow_array::cast::AsArray::as_any_dictionary(&rows["team"]).values().len(), 2);
}

#[test]
fn a_batch_that_was_stored_without_its_table_gives_ids_and_texts() {
    let batch = read("id,text,predicted,n\na,x,p,1\n", Format::Csv, &[]).unwrap().batch;
    assert_eq!(
        written(batch),
        "id,text,label,confidence,original_label,changed,confirmed,score_p\na,x,p,1.0,p,false,false,1.0\n"
    );
}

#[test]
fn a_stray_cell_far_to_the_right_adds_one_column() {
    for stray_row in [0, 1] {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row_matrix(0, 0, [["text", "predicted"], ["x", "p"], ["y", "p"]]).unwrap();
        sheet.write(stray_row, 16_383, "stray").unwrap();
        let table = written(with_table(&workbook.save_to_buffer().unwrap(), Format::Xlsx, &[]));
        assert!(table.contains("stray") && table.lines().all(|line| line.split(',').count() == 9), "{table}");
    }
}

#[tokio::test]
async fn a_table_that_no_workbook_holds_is_refused_before_any_byte() {
    let server = TestServer::start().await;
    let file = format!("text,predicted,Log\n{}y,p,{}\n", "x,p,\n".repeat(5000), "a".repeat(32_768));
    let job = job_of(&server, "", Format::Csv, file).await;
    let detail = refused(results(&server, &job, "columns=all", Format::Xlsx), 406, "not_acceptable").await;
    assert!(detail.contains("\"Log\"") && detail.contains("row 5002"), "{detail}");
}

#[tokio::test]
async fn a_damaged_cell_is_never_served() {
    let (server, tickets) = (TestServer::start().await, tickets(10, 1));
    for (format, file, cell) in
        [(Format::Csv, with_notes(&tickets).into_bytes(), "note on t-7"), (Format::Parquet, typed_parquet(9), "team-7")]
    {
        let job = job_of(&server, "", format, file).await;
        let files = super::uploads::stored_files(&server).into_iter();
        let (path, mut bytes) = files.into_iter().find(|(_, bytes)| holds(bytes, cell)).unwrap();
        let place = memchr::memmem::find(&bytes, cell.as_bytes()).unwrap();
        bytes[place] ^= 1;
        std::fs::write(path, bytes).unwrap();
        refused(results(&server, &job, "columns=all", Format::Csv), 409, "job_damaged").await;
        assert_eq!(json_of(server.get(&job), 200).await["status"], "succeeded");
    }
}
