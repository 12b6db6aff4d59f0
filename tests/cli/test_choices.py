"""Settling doubts by a choice, from a script or at the prompt, and listing those that are left."""

import json
import os
import pty
import re
from pathlib import Path

import pytest

from tests.tables.samples import files, last_column, read_csv, write_csv, write_rule

FILL = ("fill", "in.csv", "--column", "city", "--out", "out.csv")
ALIKE = [[city, city, city.upper()] for city in ("Oslo", "Lima", "Cairo")]
DIFFERENT = [["Quito", "Perth", ""], ["Bern", "Accra", ""]]


@pytest.fixture
def table():
    return write_csv([["born", "lives", "city"], *ALIKE, *DIFFERENT])


@pytest.mark.parametrize(
    ("answer", "made", "later"),
    [("QUITO", "BERN", "ROME"), ("PERTH", "ACCRA", "SOFIA"), ("<blank>", "", "")],
)
def test_a_choice_settles_its_group_and_is_saved_in_the_rule(cli, table, answer, made, later):
    done = cli(*FILL, "--accept", f"5 => {answer}", "--export", "rule.py", "--json")
    assert (last_column()[-1], done.json["doubtful"]) == (made, 0)
    write_csv([["born", "lives"], ["Rome", "Sofia"]])
    assert cli("apply", "rule.py", *FILL[1:], "--fail-on-doubt").returncode == 0
    assert last_column() == [later]


def test_apply_can_accept_a_guess_and_save_it(cli, table):
    [group] = cli(*FILL, "--export", "rule.py", "--json").json["doubts"]
    cli("apply", "rule.py", *FILL[1:], "--accept", 6, "--export", "rule.py")
    assert cli("apply", "rule.py", *FILL[1:], "--json").json["doubtful"] == 0
    assert group["answers"][0] in last_column()


@pytest.mark.parametrize(("row", "cause"), [("2", "no group"), ("5 => LIMA", "could give")])
def test_a_choice_that_is_not_on_offer_writes_nothing(cli, table, row, cause):
    done = cli(*FILL, "--accept", row)
    assert (done.returncode, cause in done.stderr, files()) == (2, True, ["in.csv"])


def test_at_the_prompt_examples_are_typed_and_a_rival_is_picked(spawn):
    write_csv([["born", "lives"], *(row[:2] for row in [*ALIKE, *DIFFERENT])])
    ours, theirs = pty.openpty()
    process = spawn(*FILL, stdin=theirs, stderr=theirs, env=os.environ | {"TERM": "dumb"})
    os.close(theirs)
    shown = ""
    with pytest.raises(OSError):  # once it has exited
        while True:
            shown += os.read(ours, 4096).decode()
            if shown.endswith("city: "):
                born, lives = shown.split('"')[-4::2]
                os.write(ours, (born.upper() * (born == lives) + "\n").encode())
            elif shown.endswith("Answer: "):
                option = re.findall(r'(/\d)  "(?:PERTH|ACCRA)"', shown)[-1]
                os.write(ours, f"{option}\n".encode())
    os.close(ours)
    assert (process.wait(), last_column()[-3:]) == (0, ["CAIRO", "PERTH", "ACCRA"])


def test_doubtful_rows_go_to_a_file_with_their_reasons_and_no_formula(cli):
    write_csv([["name", "note"], ["1", "a"], ["x", "=1+1"]])
    command = "apply", write_rule("int(text)"), *FILL[1:]
    cli(*command, "--doubts", "doubts.csv")
    header, row = read_csv("doubts.csv")
    assert header[:5] == ["name", "note", "doubt_row", "doubt_column", "doubt_reason"]
    assert row[:5] == ["x", "'=1+1", "3", "city", "the rule fails"]
    cli(*command, "--doubts", "doubts.jsonl")
    assert json.loads(Path("doubts.jsonl").read_text())["note"] == "=1+1"
    for name in ("in.csv", "out.csv", "doubts.xlsx"):
        assert cli(*command, "--doubts", name).returncode == 2
