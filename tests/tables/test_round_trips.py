"""A table goes to the service and comes back in pandas and in LibreOffice."""

import datetime
import io
import re
import subprocess
from pathlib import Path

import openpyxl
import pandas
import pytest

from benches.service import serve

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", '=HYPERLINK("http://example.invalid")', "x;=1+1"]
TEXTS = [*FORMULAS, 'two\nlines, "quoted"', "Ça coûte 5 € 故障 😀", "<b>&amp;</b>", " padded "]


@pytest.fixture(scope="module")
def service():
    with serve() as started:
        yield started


def test_the_documented_lines_bring_a_frame_back_whole(service, monkeypatch):
    frame = pandas.read_json("examples/reviews.jsonl", lines=True)
    frame["opened"] = pandas.date_range("2026-03-28", periods=len(frame), freq="h", tz="Europe/Oslo")
    frame["took"] = frame["opened"] - frame["opened"][0]
    frame["truth"] = frame["truth"].astype("category")
    frame["stars"] = pandas.array([None, *range(1, len(frame))], dtype="Int32")
    frame.index = pandas.Index(frame.index[::-1] * 3, name="key")
    (lines,) = re.findall(r"```python\n(.*?)```", Path("docs/tables.md").read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.setenv("no_proxy", "*")
    names = {"frame": frame}
    exec(lines.replace("http://127.0.0.1:8080", service.url), names)  # noqa: S102

    adapted = names["adapted"]
    pandas.testing.assert_frame_equal(adapted[frame.columns], frame)
    assert list(adapted["label"]) == [row["label"] for row in service.results(names["job"])]
    assert adapted["changed"].dtype == bool and adapted["changed"].any()


def as_libreoffice_opens(table, name, folder):
    """The cells that it holds, with formulas as formulas."""
    (folder / name).write_bytes(table)
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    # The choices of its import dialog: commas, double quotes and UTF-8.
    command += ["--infilter=CSV:44,34,76"] if name.endswith(".csv") else []
    subprocess.run([*command, "--convert-to", "xlsx", "--outdir", "opened", name], cwd=folder, check=True, timeout=120)
    header, *rows = openpyxl.load_workbook(folder / "opened" / Path(name).with_suffix(".xlsx")).active.iter_rows()
    # It saves a boolean as a formula.
    assert {cell.value for row in rows for cell in row if cell.data_type == "f"} <= {"=TRUE()", "=FALSE()"}
    return [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in rows]


def test_libreoffice_opens_the_workbook_and_the_csv(service, tmp_path):
    book, day, sent = openpyxl.Workbook(), datetime.datetime(2026, 5, 4), io.BytesIO()
    book.active.append(["Body", "predicted", "Zip", "Day", "Fee"])
    for number, text in enumerate(TEXTS):
        book.active.append([text, "billing" if number % 2 else "outage", "01234", day, 12.5])
        book.active.cell(number + 2, 1).data_type = "s"
    book.save(sent)
    job = service.run_job(sent.getvalue(), XLSX, "?text_column=Body")
    answer = b'{"answers": [{"id": 0, "label": "billing"}]}'
    service.fetch("POST", f"/v1/jobs/{job['id']}/answers", answer, Content_Type="application/json", Prefer="wait=60")
    results = service.results(job)
    assert results[0]["label"] == "billing"

    workbook = as_libreoffice_opens(service.download(job, XLSX, "?columns=all"), "workbook.xlsx", tmp_path)
    assert {(row["Zip"], row["Day"], row["Fee"]) for row in workbook} == {("01234", day, 12.5)}
    text = as_libreoffice_opens(service.download(job, "text/csv", "?columns=all"), "text.csv", tmp_path)
    for rows in (workbook, text):
        assert [(row["label"], row["confidence"]) for row in rows] == [(r["label"], r["confidence"]) for r in results]
    assert [row["Body"] for row in workbook] == TEXTS
    assert [row["Body"].removeprefix("'") for row in text] == TEXTS
