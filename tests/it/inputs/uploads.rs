//! A file that is uploaded once, looked at, and read with one choice of columns after another.

use std::io::Write;
use std::path::PathBuf;

use reqwest::{Method, RequestBuilder};

use super::commands::Folder;
use super::*;
use crate::server::{TestServer, expect, json_of, refused, succeeded};

const EXPORT: &str = "Export of May\nKey,Subject,Body,predicted,id\n7,Bill,Charged twice for it,billing,1\n8,Net,It drops every hour,outage,1\n";

/// The path and the bytes of every blob.
pub(super) fn stored_files(server: &TestServer) -> Vec<(PathBuf, Vec<u8>)> {
    let (mut open, mut files) = (vec![server.settings.server.data_dir.join("blobs")], Vec::new());
    while let Some(path) = open.pop() {
        match path.read_dir() {
            Ok(entries) => open.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.extend(std::fs::read(&path).ok().map(|bytes| (path, bytes))),
        }
    }
    files
}

fn copies(server: &TestServer) -> usize {
    stored_files(server).iter().filter(|(_, bytes)| memchr::memmem::find(bytes, b"Charged twice").is_some()).count()
}

fn form(request: RequestBuilder, name: &str, file: &[u8]) -> RequestBuilder {
    let head = format!("--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n");
    request
        .header("content-type", "multipart/form-data; boundary=edge")
        .body([head.as_bytes(), file, b"\r\n--edge--"].concat())
}

async fn upload(request: RequestBuilder) -> String {
    json_of(request, 201).await["id"].as_str().unwrap().to_owned()
}

fn look(server: &TestServer, id: &str, query: &str) -> RequestBuilder {
    server.post(&format!("/v1/jobs?upload={id}&validate_only=true&{query}"))
}

#[tokio::test]
async fn every_format_and_compression_is_known_without_a_name_and_gives_the_job_that_its_body_gives() {
    let (server, tickets) = (TestServer::start().await, tickets(40, 1));
    let (csv, json) = (clean_csv(&tickets), clean(&tickets).to_string());
    let expected = server.rows(&succeeded(server.upload("?method=tpa", "text/csv", csv.clone())).await, "").await;
    for (format, file) in [
        ("csv", gzip(csv.as_bytes())),
        ("json", zstd::encode_all(json.as_bytes(), 1).unwrap()),
        ("xlsx", workbook(&[("a", &csv)])),
        ("parquet", clean_parquet(&tickets)),
    ] {
        let kept = json_of(server.post("/v1/uploads").body(file.clone()), 201).await;
        assert_eq!((&kept["format"], &kept["bytes"]), (&json!(format), &json!(file.len())));
        let submit = server.post(&format!("/v1/jobs?upload={}", kept["id"].as_str().unwrap()));
        let rows = server.rows(&succeeded(submit.json(&json!({"method": "tpa"}))).await, "").await;
        assert!(rows.iter().map(|row| &row["label"]).eq(expected.iter().map(|row| &row["label"])), "{format}");
    }
}

#[tokio::test]
async fn each_choice_can_be_changed_or_switched_off_and_a_refusal_still_shows_the_rows() {
    let server = TestServer::start().await;
    let id = upload(form(server.post("/v1/uploads"), "export.csv", EXPORT.as_bytes())).await;
    let server = server.restart().await;
    let refusal = json_of(look(&server, &id, ""), 422).await;
    let preview = &refusal["preview"];
    assert!(refusal["detail"].as_str().unwrap().contains("duplicate"));
    assert_eq!((&preview["header_row"], &preview["rows"][1][2]), (&json!(2), &json!("It drops every hour")));
    assert_eq!((&preview["columns"]["texts"], &preview["columns"]["id"]), (&json!(["Body"]), &json!("id")));

    let reading = json_of(look(&server, &id, "id_column=&text_column=Subject&text_column=Body"), 200).await;
    let columns = &reading["preview"]["columns"];
    assert_eq!((&columns["texts"], &columns["id"]), (&json!(["Subject", "Body"]), &json!(null)));
    for (parameter, role, none) in [("predicted", "predicted", json!(null)), ("text", "texts", json!([]))] {
        let refusal = json_of(look(&server, &id, &format!("id_column=&{parameter}_column=")), 422).await;
        assert_eq!(refusal["preview"]["columns"][role], none);
    }
    assert_eq!(
        json_of(look(&server, &id, "header_row=1"), 422).await["preview"]["columns"]["found"],
        json!(["Export of May"])
    );
    assert_eq!(server.job_count().await, 0);
}

#[tokio::test]
async fn sheets_and_json_are_shown_too() {
    let server = TestServer::start().await;
    let sheets = workbook(&[("May", "text,predicted\na,b\n"), ("June", "text,predicted\nc,d\n")]);
    let id = upload(server.post("/v1/uploads").body(sheets)).await;
    assert_eq!(json_of(look(&server, &id, ""), 422).await["preview"]["sheets"], json!(["May", "June"]));
    let preview = &json_of(look(&server, &id, "sheet=June"), 200).await["preview"];
    assert_eq!((&preview["sheet"], &preview["rows"]), (&json!("June"), &json!([["c", "d"]])));

    // The second file breaks off in its third line.
    let lines = "{\"text\": \"a\", \"out\": [1]}\n{\"text\": \"b\"}\n";
    for (file, status) in [(lines.to_owned(), 422), (format!("{lines}{{\"te"), 400)] {
        let id = upload(server.post("/v1/uploads").body(file)).await;
        let preview = &json_of(look(&server, &id, ""), status).await["preview"];
        assert_eq!(
            (&preview["columns"]["text"], &preview["rows"]),
            (&json!("text"), &json!([["a", "[1]"], ["b", ""]]))
        );
    }
}

#[tokio::test]
async fn an_upload_is_its_tenants_alone_and_goes_with_a_delete_of_it_or_of_its_job() {
    let server = TestServer::start().await;
    let keys = server.keys().await;
    let (acme, other) = (keys.create("acme").await.unwrap().secret, keys.create("other").await.unwrap().secret);
    let send = || upload(server.post("/v1/uploads").bearer_auth(&acme).body(EXPORT));
    let delete = |path: &str, key| server.request(Method::DELETE, path).bearer_auth(key);
    let id = send().await;
    refused(look(&server, &id, "").bearer_auth(&other), 404, "upload_not_found").await;
    refused(delete(&format!("/v1/uploads/{id}"), &other), 404, "upload_not_found").await;
    assert_eq!(copies(&server), 1);
    expect(delete(&format!("/v1/uploads/{id}"), &acme), 204).await;
    assert_eq!(copies(&server), 0);

    let id = send().await;
    let job = succeeded(server.post(&format!("/v1/jobs?upload={id}&id_column=Key")).bearer_auth(&acme)).await;
    expect(look(&server, &id, "id_column=").bearer_auth(&acme), 200).await;
    expect(delete(&job, &acme), 204).await;
    assert_eq!(copies(&server), 0);
    refused(look(&server, &id, "").bearer_auth(&acme), 404, "upload_not_found").await;
}

#[tokio::test]
async fn uploads_count_against_the_quota_until_they_are_erased() {
    let server = TestServer::start_with(|settings| settings.storage.quota = bytesize::ByteSize::kib(100)).await;
    let send = || server.post("/v1/uploads").body(EXPORT.repeat(600));
    let id = upload(send()).await;
    refused(send(), 507, "quota_exceeded").await;
    expect(server.request(Method::DELETE, &format!("/v1/uploads/{id}")), 204).await;
    upload(send()).await;
}

#[tokio::test]
async fn an_empty_upload_is_refused() {
    let server = TestServer::start().await;
    for request in [server.post("/v1/uploads"), form(server.post("/v1/uploads"), "a.csv", b"")] {
        assert!(refused(request, 400, "unreadable_body").await.contains("empty"));
    }
}

fn archive(entry: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file(entry, zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(b"content").unwrap();
    archive.finish().unwrap().into_inner()
}

#[tokio::test]
async fn a_file_of_another_kind_is_told_what_it_is_and_what_to_do_however_it_comes() {
    let server = TestServer::start().await;
    for (name, file, what, remedy) in [
        ("report.pdf", b"%PDF-1.7\n%\xe2\xe3".to_vec(), "a PDF", "row of a table"),
        ("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0".to_vec(), "(.xls)", "save it as .xlsx"),
        ("page.html", b"\n<HTML><table>".to_vec(), "web page", "save it as .xlsx"),
        ("letter.docx", archive("word/document.xml"), "Word", "row of a table"),
        ("sheet.ods", archive("content.xml"), ".ods", "save it as .xlsx"),
        ("tickets.zip", archive("tickets.csv"), "an archive", "unpack it"),
    ] {
        let kept = form(server.post("/v1/uploads"), name, &file);
        let later = match file.starts_with(b"PK") {
            true => look(&server, &upload(kept).await, ""),
            false => kept,
        };
        let misnamed = form(server.post("/v1/jobs"), "export.xlsx", &file);
        let mut details = vec![Folder::with(name, &file).run(&format!("adapt {name}"), b"").errors];
        for request in [later, misnamed, form(server.post("/v1/jobs"), name, &file)] {
            details.push(refused(request, 415, "unsupported_media_type").await);
        }
        assert!(details.iter().all(|detail| detail.contains(what) && detail.contains(remedy)), "{details:#?}");
    }
    refused(server.post("/v1/uploads"), 400, "unreadable_body").await;
    assert!(refused(server.upload("", "application/pdf", "x"), 415, "unsupported_media_type").await.contains("a PDF"));
}
