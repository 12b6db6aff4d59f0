"""An exported rule doubts by itself, with no abduce."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

NAMES = "Ada Lovelace,A.L.\nAlan Turing,A.T.\nGrace Hopper,G.H.\nLi Wen,\nMary Ann Evans,\n"


@pytest.fixture
def exported(cli):
    Path("in.csv").write_text(f"name,initials\n{NAMES}")
    assert not cli(
        "fill", "in.csv", "--column", "initials", "--out", "a.csv", "--export", "r.py"
    ).returncode
    return Path("r.py")


def test_it_answers_what_fill_filled_and_nothing_else(exported):
    sure_or_none = runpy.run_path(exported)["sure_or_none"]
    rows = [line.split(",") for line in Path("a.csv").read_text().splitlines()[1:]]
    assert [sure_or_none(name) for name, _ in rows] == [cell or None for _, cell in rows]
    assert (sure_or_none("Li Wen"), sure_or_none("Mary Ann Evans")) == ("L.W.", None)
    assert sure_or_none("N/A") is sure_or_none(None) is sure_or_none(float("nan")) is None
    assert "import abduce" not in exported.read_text()


def test_the_file_passes_ruff(exported):
    assert not subprocess.call(
        [sys.executable, "-m", "ruff", "check", "--isolated", "-q", exported]
    )


def test_an_accent_written_apart_from_its_letter_is_never_dropped(exported):
    sure_or_none = runpy.run_path(exported)["sure_or_none"]
    assert sure_or_none("\N{LATIN CAPITAL LETTER E WITH ACUTE}mile Zola") == "É.Z."
    assert sure_or_none("E\N{COMBINING ACUTE ACCENT}mile Zola") == sure_or_none("Émile Zola")
    assert sure_or_none("Q\N{COMBINING ACUTE ACCENT}mile Zola") is None


def test_each_of_several_columns_has_its_own(cli):
    rows = "Ada Lovelace,Ada,Lovelace\nAlan Turing,Alan,Turing\nLi Wen,Li,Wen\nMax Born,,\n"
    Path("in.csv").write_text(f"name,first,last\n{rows}")
    columns = "--column", "first", "--column", "last"
    cli("fill", "in.csv", *columns, "--out", "a.csv", "--export", "r.py")
    names = runpy.run_path("r.py")
    assert [names[f"sure_or_none_{key}"]("Emmy Noether") for key in ("first", "last")] == [
        "Emmy",
        "Noether",
    ]
    assert not cli("apply", "r.py", "in.csv", "--out", "b.csv", "--export", "again.py").returncode
    assert Path("again.py").read_text().count("def _with_doubt") == 2
