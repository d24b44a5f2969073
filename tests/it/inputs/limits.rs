//! Each limit is refused by name, and before much of the input has been read.

use std::io::{self, Read};
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{DictionaryArray, Int32Array, StringArray};

use super::*;

/// Reads a body that begins with `start` and goes on with `piece(0)`, `piece(1)`, …, and fails the test if more
/// than 4 MB of it are asked for.
fn endless(start: &str, piece: fn(usize) -> String, format: Format, limits: &Limits) -> Result<Submission, Error> {
    struct Endless<I>(I, usize);
    impl<I: Iterator<Item = u8>> Read for Endless<I> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.1 += buffer.len();
            assert!(self.1 < 4_000_000, "the reader went on long after the limit");
            buffer.fill_with(|| self.0.next().unwrap());
            Ok(buffer.len())
        }
    }
    let bytes = start.bytes().chain((0..).flat_map(|index| piece(index).into_bytes()));
    batch::read(Endless(bytes, 0), format, Compression::None, Request::default(), limits)
}

fn small() -> Limits {
    Limits {
        body_bytes: 3_000_000,
        documents: 2_000,
        document_bytes: 50_000,
        classes: 20,
        scores: 10_000,
        nesting: 8,
        ..Limits::default()
    }
}

#[test]
fn an_endless_body_is_refused_at_the_limit_that_it_meets() {
    type Case = (Format, &'static str, fn(usize) -> String, &'static str, &'static str);
    let cases: [Case; 12] = [
        (Format::Json, "[", |_| r#"{"text": "", "predicted": "a"},"#.into(), "too_many_documents", "limits.documents"),
        (Format::Csv, "text,predicted\n", |_| "x,a\n".into(), "too_many_documents", "limits.documents"),
        (Format::Json, r#"[{"text": ""#, |_| "word ".into(), "document_too_large", "limits.document_bytes"),
        (Format::Json, r#"{"metadata": ["#, |_| "1,".into(), "document_too_large", "limits.document_bytes"),
        (Format::JsonLines, "", |_| "\n".repeat(99), "document_too_large", "limits.document_bytes"),
        (Format::Csv, "text,predicted\n\"", |_| "word\n".into(), "document_too_large", "limits.document_bytes"),
        (Format::Csv, "text,predicted\n", |_| "\n".repeat(99), "document_too_large", "limits.document_bytes"),
        (Format::Csv, "", |_| ",".repeat(99), "document_too_large", "limits.document_bytes"),
        (Format::Csv, "text,predicted\n", |index| format!("x,c{index}\n"), "too_many_classes", "limits.classes"),
        (
            Format::JsonLines,
            "",
            |_| json!({"text": "", "scores": vec![0.1; 10]}).to_string(),
            "too_many_scores",
            "limits.scores",
        ),
        (Format::Json, r#"[{"extra": "#, |_| "[".into(), "nesting_too_deep", "limits.nesting"),
        (Format::Csv, "text,predicted\n", |_| "x".repeat(9_000) + ",a\n", "body_too_large", "limits.body_bytes"),
    ];
    for (format, start, piece, code, setting) in cases {
        assert_refused(endless(start, piece, format, &small()), code, &[setting]);
    }
}

#[test]
fn sparse_scores_are_held_to_the_size_of_the_table_that_they_make() {
    let lines = |count| (0..count).map(|index| format!("x,c{}\n", index % 20)).collect::<String>();
    let read = |count| {
        batch::read(
            format!("text,predicted\n{}", lines(count)).as_bytes(),
            Format::Csv,
            Compression::None,
            Request::default(),
            &small(),
        )
    };
    assert_eq!(read(500).unwrap().batch.documents.len(), 500);
    assert_refused(read(501), "too_many_scores", &["10000"]);
}

#[test]
fn a_small_file_that_expands_past_the_limit_is_refused() {
    let text = "x".repeat(30_000);
    let table = format!("text,predicted\n{}", format!("{text},a\n").repeat(110));
    let distinct: String = (0..110).map(|index| format!("{text}{index},a\n")).collect();
    let repeated = |value: &str| {
        let values = Arc::new(StringArray::from(vec![value]));
        Arc::new(DictionaryArray::<Int32Type>::new(Int32Array::from(vec![0; 110]), values))
    };
    for (format, compression, file) in [
        (Format::Csv, Compression::Gzip, gzip(table.as_bytes())),
        (Format::Csv, Compression::Zstd, zstd::encode_all(table.as_bytes(), 1).unwrap()),
        (Format::Xlsx, Compression::None, workbook(&[("shared", &table)])),
        (Format::Xlsx, Compression::None, workbook(&[("deflated", &format!("text,predicted\n{distinct}"))])),
        (Format::Parquet, Compression::None, parquet(vec![("text", repeated(&text)), ("predicted", repeated("a"))])),
    ] {
        assert!(file.len() < 100_000, "{format:?} is {} bytes", file.len());
        let refusal = batch::read(&file[..], format, compression, Request::default(), &small());
        assert_refused(refusal, "body_too_large", &["limits.body_bytes"]);
    }
}

#[test]
fn a_body_that_expands_suspiciously_is_measured_before_it_is_kept() {
    let megabyte = zstd::encode_all(&[b'x'; 1 << 20][..], 1).unwrap();
    let limits = Limits { body_bytes: 100 << 20, ..Limits::default() };
    let given = |megabytes| {
        let body = megabyte.repeat(megabytes);
        let mut plain = Compression::Zstd.decompress(&body[..], &limits).unwrap().take(u64::MAX);
        (io::copy(&mut plain, &mut io::sink()).is_ok(), (u64::MAX - plain.limit()) >> 20)
    };
    assert_eq!(given(100), (true, 100));
    assert_eq!(given(101), (false, 16));
}

#[test]
fn a_string_that_fills_too_many_cells_is_found_out_before_they_are_kept() {
    // Were the rows collected up to the limit, the duplicate ids past the first 30 MB would be the refusal.
    let ids = Int32Array::from_iter_values((0..100).map(|row| row.min(60)));
    let repeated = |value: String| {
        Arc::new(DictionaryArray::<Int32Type>::new(
            Int32Array::from(vec![0; 100]),
            Arc::new(StringArray::from(vec![value])),
        ))
    };
    let columns: [(_, arrow_array::ArrayRef); 3] =
        [("id", Arc::new(ids)), ("text", repeated("x".repeat(500_000))), ("predicted", repeated("a".into()))];
    let (file, limits) = (parquet(columns.to_vec()), Limits { body_bytes: 45_000_000, ..Limits::default() });
    assert_refused(
        batch::read(&file[..], Format::Parquet, Compression::None, Request::default(), &limits),
        "body_too_large",
        &[],
    );
}

#[test]
fn a_parquet_page_is_judged_before_it_is_inflated() {
    let columns = [("text", "x".repeat(20 << 20)), ("predicted", "a".into())];
    let columns =
        columns.map(|(name, value)| (name, Arc::new(StringArray::from(vec![value])) as arrow_array::ArrayRef));
    let batch = arrow_array::RecordBatch::try_from_iter(columns).unwrap();
    let zstd = parquet::basic::Compression::ZSTD(Default::default());
    let properties = parquet::file::properties::WriterProperties::builder().set_compression(zstd).build();
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    let mut file = writer.into_inner().unwrap();
    // Were the page inflated, this damage would be the refusal.
    let frame = file.windows(4).position(|bytes| bytes == [0x28, 0xb5, 0x2f, 0xfd]).unwrap();
    file[frame] = 0;
    let read = |limits| batch::read(&file[..], Format::Parquet, Compression::None, Request::default(), &limits);
    assert_refused(read(Limits::default()), "document_too_large", &["limits.document_bytes"]);
    let memory = batch::Meter::new(|bytes| bytes < 20 << 20);
    assert_refused(
        read(Limits { document_bytes: 30 << 20, memory, ..Limits::default() }),
        "body_too_large",
        &["memory"],
    );
}
