//! `relabel adapt --questions` and `--answers`.

use calamine::Reader;

use super::commands::Folder;
use super::*;
use crate::server::example_documents;

fn reviews() -> Folder {
    Folder::with("in.jsonl", example_documents().iter().map(|document| format!("{document}\n")).collect::<String>())
}

/// Answers every question of a workbook with its true label, and saves it as `to`.
fn fill_in(folder: &Folder, from: &str, to: &str) {
    let mut asked = calamine::Xlsx::new(std::io::Cursor::new(folder.read(from))).unwrap();
    let (asked, mut workbook) = (asked.worksheet_range_at(0).unwrap().unwrap(), rust_xlsxwriter::Workbook::new());
    let (sheet, documents) = (workbook.add_worksheet(), example_documents());
    assert_eq!(asked.headers().unwrap(), ["id", "text", "answer", "choice_1", "choice_2"]);
    for (row, cells) in (0..).zip(asked.rows()) {
        let mut cells = Vec::from_iter(cells.iter().map(ToString::to_string));
        if let Some(document) = documents.iter().find(|document| document["id"] == cells[0]) {
            assert!(document["text"] == cells[1] && cells[2].is_empty());
            cells[2] = document["truth"].as_str().unwrap().to_owned();
        }
        sheet.write_row(row, 0, cells).unwrap();
    }
    folder.write(to, workbook.save_to_buffer().unwrap());
}

fn rows(out: &str) -> Vec<Value> {
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn answers_in_a_workbook_improve_the_other_labels_and_an_audit_measures_them() {
    let folder = reviews();
    folder.succeed("adapt in.jsonl --questions 50 -o ask.xlsx");
    fill_in(&folder, "ask.xlsx", "ask.xlsx");
    let (before, after) = (folder.succeed("adapt in.jsonl"), folder.succeed("adapt in.jsonl --answers ask.xlsx"));
    let (before, after, documents) = (rows(&before), rows(&after), example_documents());
    let open = || (0..after.len()).filter(|&row| after[row]["confirmed"] == false);
    let right = |rows: &[Value]| open().filter(|&row| rows[row]["label"] == documents[row]["truth"]).count();
    assert!(open().count() == after.len() - 50 && right(&after) > right(&before));

    let again = folder.run("adapt in.jsonl --questions 50 -o ask.xlsx", b"");
    assert!(again.code == 2 && again.errors.contains("would be lost"), "{}", again.errors);

    folder.succeed("adapt in.jsonl --answers ask.xlsx --questions 300 --audit -o sample.xlsx");
    fill_in(&folder, "sample.xlsx", "sample.xlsx");
    let audit = folder.run("adapt in.jsonl --answers ask.xlsx --answers sample.xlsx --audit", b"").errors;
    assert!(audit.contains("74.8%  (74.8 to 74.8)") && audit.contains("100.0%  (100.0 to 100.0)"), "{audit}");
}

#[test]
fn a_table_may_say_cannot_tell_and_add_a_class_and_its_ids_stay_text() {
    let folder = Folder::with("in.csv", "id,text,predicted\n=A1,red car,a\n7,red bus,b\n8,blue car,a\n9,blue bus,b\n");
    let asked = folder.succeed("adapt in.csv --questions 9");
    assert!(asked.lines().count() == 5 && asked.contains("\"'=A1\",red car,,"), "{asked}");
    folder.write("told.csv", "id;Answer\n'=A1;other\n7;?\n8;\n");
    let results = rows(&folder.succeed("adapt in.csv --answers told.csv --new-class other"));
    assert_eq!(results[0]["label"], "other");
    assert_eq!(results.iter().filter(|row| row["confirmed"] == true).count(), 1);
    assert_eq!(folder.succeed("adapt in.csv --answers told.csv --new-class other --questions 9").lines().count(), 3);
}

#[test]
fn answers_that_do_not_fit_the_batch_are_refused_with_their_place() {
    let folder = reviews();
    for (table, advice) in [
        (
            "id,answer\nr-1,negative\nr-2,postive\n",
            "3: the label \"postive\" is not a class; did you mean \"positive\"",
        ),
        ("id,answer\nr-0,negative\n", "2: no document has the `id`"),
        ("id,text,answer\nr-1,Of another batch,negative\n", "has another text"),
        ("id,label\nr-1,negative\n", "the columns `id` and `answer`"),
    ] {
        folder.write("told.csv", table);
        let ran = folder.run("adapt in.jsonl --answers told.csv", b"");
        assert!(ran.code == 3 && ran.errors.contains(advice), "{}", ran.errors);
    }
}
