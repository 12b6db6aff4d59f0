import gzip
import io
import os
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

from tests.tables.samples import PEOPLE, files, write_csv, write_rule

NEW = ("--column", "new")


@pytest.fixture
def pipe_in(monkeypatch):
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


def test_a_piped_table_goes_to_standard_output_and_the_report_does_not(cli, pipe_in):
    pipe_in(write_csv(PEOPLE, delimiter=";", encoding="utf-8-sig").read_bytes())
    done = cli("fill", "-", "--column", "initials")
    assert done.stdout == Path("in.csv").read_text().replace(";;\n", ";;ÉB\n").replace(
        "5;\n", "5;KG\n"
    )
    assert ("2 filled" in done.stderr, files()) == (True, ["in.csv"])


@pytest.mark.parametrize(
    ("out", "write", "read"),
    [
        ("out.parquet", pd.DataFrame.to_parquet, pd.read_parquet),
        ("out.xlsx", pd.DataFrame.to_excel, pd.read_excel),
        ("out.csv.gz", lambda f, to: f.to_csv(to, compression="gzip"), pd.read_csv),
        (
            "out.jsonl",
            lambda f, to: f.to_json(to, orient="records", lines=True),
            lambda name: pd.read_json(name, lines=True),
        ),
    ],
)
def test_a_pipes_format_is_told_by_its_content(cli, pipe_in, out, write, read):
    write(pd.DataFrame({"name": ["é"]}), content := io.BytesIO())
    pipe_in(content.getvalue())
    cli("apply", write_rule("text.upper()"), "-", *NEW, "--out", out)
    assert read(out)["new"].tolist() == ["É"]


def test_a_named_pipe_is_read(cli):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=["name\na\n"], daemon=True).start()
    assert cli("apply", write_rule("text"), "pipe", *NEW, "--out", "-").stdout == "name,new\na,a\n"


def test_gzipped_text_stays_gzipped_in_place_and_a_cut_file_is_refused(cli):
    (table := Path("in.tsv.gz")).write_bytes(gzip.compress(b"name\na,b\n"))
    cli("apply", write_rule("text"), table, *NEW, "--in-place")
    assert gzip.decompress(table.read_bytes()) == b"name\tnew\na,b\ta,b\n"
    table.write_bytes(table.read_bytes()[:-9])
    done = cli("apply", "rule.py", table, *NEW, "--out", "-")
    assert (done.returncode, "damaged gzip" in done.stderr, done.stdout) == (2, True, "")


@pytest.mark.parametrize(
    ("content", "option", "cause"),
    [
        (b"", [], "is empty"),
        (b"name\na", ["--in-place"], "in place"),
        (b"name\na", ["--out", "a.jsonl"], "format"),
    ],
)
def test_a_pipe_that_cannot_be_used_gets_the_cause(cli, pipe_in, content, option, cause):
    pipe_in(content)
    done = cli("apply", write_rule("text"), "-", *NEW, *option)
    assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(("name", "status"), [("1", 0), ("x", 4)])
def test_a_doubtful_row_can_be_made_a_failure(cli, name, status):
    table, rule = write_csv([["name"], ["2"], [name]]), write_rule("int(text)")
    done = cli("apply", rule, table, *NEW, "--out", "out.csv", "--fail-on-doubt")
    assert (done.returncode, Path("out.csv").exists()) == (status, True)
