import os
from pathlib import Path

import pytest

from tests.tables.samples import PEOPLE, write_csv

FILL = ("fill", "in.csv", "--column", "initials", "--out", "out.csv", "--export", "rule.py")


def test_a_closed_pipe_ends_quietly_and_loses_no_file(spawn):
    write_csv(PEOPLE)
    reading, writing = os.pipe()
    os.close(reading)
    process = spawn(*FILL, stdout=writing)
    os.close(writing)
    assert (process.stderr.read(), process.wait()) == ("Wrote rule.py.\n", 141)
    assert Path("rule.py").exists() and Path("out.csv").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_output_gets_one_message(spawn):
    with Path("/dev/full").open("w") as full:
        process = spawn("--version", stdout=full)
    message = "abduce: cannot write to standard output: No space left on device\n"
    assert (process.stderr.read(), process.wait()) == (message, 2)


def test_what_an_ascii_output_cannot_show_is_escaped(spawn):
    write_csv([["name"], ["Ada"]], "é.csv")
    Path("rule.py").write_text("def transform(text): return text")
    options = "--from", "name", "--column", "new", "--in-place"
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert (
        "\\xe9.csv" in spawn("apply", "rule.py", "é.csv", *options, env=ascii_only).communicate()[0]
    )
