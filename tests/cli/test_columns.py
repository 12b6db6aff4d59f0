"""Several columns in one run, examples from outside the file, and cleaning in place."""

import runpy
from pathlib import Path

import openpyxl
import pytest

from abduce.tables.formats.delimited import Delimited
from tests.scripted import Reply, program
from tests.tables.samples import files, read_csv, write_csv

NAMES = ["Ada Lovelace", "Grace Hopper", "Emmy Noether", "Kurt Gödel", "Alan Turing"]
OUT = ("--out", "out.csv")
BOTH = ("--column", "first", "--column", "last")
PHONES = ["(415) 555-0134", "(212) 867-5309", "(646) 231-9902", "(303) 410-7781"]
CLEANED = [phone[1:].replace(") ", "-") for phone in PHONES]


def examples(pairs):
    return [word for given, made in [*pairs][:3] for word in ("--example", f"{given} => {made}")]


def split_table():
    rows = [[name, *(name.split() if at < 3 else ["", ""])] for at, name in enumerate(NAMES)]
    return write_csv([["name", "first", "last"], *rows])


def test_several_columns_are_filled_in_as_many_reads_as_one(cli, monkeypatch):
    reads, batches = [], Delimited.batches
    monkeypatch.setattr(Delimited, "batches", lambda *given: reads.append(1) or batches(*given))
    cli("fill", split_table(), "--column", "last", *OUT)
    alone = len(reads)
    done = cli("fill", "in.csv", *BOTH, *OUT, "--json").json
    assert read_csv()[1:] == [[name, *name.split()] for name in NAMES]
    assert (done["filled"], done["by_column"]["last"]["filled"], len(reads)) == (4, 2, 2 * alone)


def test_the_rules_of_several_columns_share_one_file_for_apply_and_for_import(cli):
    cli("fill", split_table(), "--column", "first,last", *OUT, "--export", "rule.py")
    write_csv([["name"], ["Paul Erdős"]])
    cli("apply", "rule.py", "in.csv", *OUT)
    assert read_csv() == [["name", "first", "last"], ["Paul Erdős", "Paul", "Erdős"]]
    cli("apply", "rule.py", "in.csv", "--column", "Last", *OUT)
    assert read_csv()[1] == ["Paul Erdős", "Erdős"]
    functions = runpy.run_path("rule.py")
    assert [functions[f"transform_{c}"]("Paul Erdős") for c in ("first", "last")] == [
        "Paul",
        "Erdős",
    ]


def test_if_one_column_has_no_rule_it_is_named_and_nothing_is_written(cli):
    odd = ["qzx", "wvvk", "jjh", "", ""]
    rows = [[n, n.split()[0] * bool(o), o] for n, o in zip(NAMES, odd, strict=True)]
    done = cli("fill", write_csv([["name", "first", "last"], *rows]), *BOTH, *OUT)
    assert (done.returncode, "for 'last'" in done.stderr, files()) == (1, True, ["in.csv"])


def test_one_budget_covers_all_the_columns(cli, serve):
    def reply(request):
        order = "[::-1]" * ("'last'" in request.text)
        text = program(f"''.join(sorted(text.lower().replace(' ', ''))){order}")
        return Reply(text, usage={"prompt_tokens": 500, "completion_tokens": 1000})

    Path("abduce.toml").write_text((model := serve(reply)).toml())
    letters = ["".join(sorted(name.lower().replace(" ", ""))) for name in NAMES]
    given = examples((n, f"{own} | {own[::-1]}") for n, own in zip(NAMES, letters, strict=True))
    command = "fill", write_csv([["name"], *zip(NAMES)]), *BOTH, *given, *OUT
    assert (cli(*command, "--budget", 0.008).returncode, len(model.requests)) == (3, 1)
    assert (cli(*command).returncode, len(model.requests)) == (0, 2)


def test_new_columns_need_only_examples_which_may_be_in_no_row(cli):
    write_csv([["id", "name"], *enumerate(NAMES[1:])])
    cli("fill", "in.csv", *BOTH, *examples((n, n.replace(" ", " | ")) for n in NAMES), *OUT)
    assert [row[2:] for row in read_csv()] == [["first", "last"], *map(str.split, NAMES[1:])]


def test_an_example_may_have_several_inputs(cli):
    write_csv([["a", "b"], ["Paul", "Erdős"]])
    given = examples((name.replace(" ", " | "), name) for name in NAMES)
    cli("fill", "in.csv", "--column", "name", "--from", "a,b", *given, *OUT)
    assert read_csv()[1][2] == "Paul Erdős"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--example", "Ada Lovelace"], "INPUT => ANSWER"),
        (["--example", "Nobody => N"], "no cell of in.csv is 'Nobody'"),
        (["--column", "other", "--example", "Ada Lovelace => A"], "an answer for each column"),
        (["--column", "New"], "only once"),
        ([], "no column 'new': to add it, give examples"),
    ],
)
def test_examples_that_cannot_be_used_get_the_cause(cli, options, cause):
    done = cli("fill", split_table(), "--column", "new", *options, *OUT)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_column_is_cleaned_where_it_stands_and_a_doubtful_cell_is_kept(cli):
    write_csv([["phone", "id"], *((phone, 1) for phone in [*PHONES, "ask Ada"])])
    given = examples(zip(PHONES, CLEANED, strict=True))
    done = cli("fill", "in.csv", "--column", "phone", *given, *OUT, "--export", "rule.py")
    assert read_csv() == [["phone", "id"], *([phone, "1"] for phone in [*CLEANED, "ask Ada"])]
    assert "1 doubtful and left as they were" in done.stdout
    cli("apply", "rule.py", "in.csv", "--column", "phone", "--in-place")
    assert read_csv("in.csv") == read_csv()


def test_a_rule_that_was_not_made_to_clean_replaces_its_input_only_if_told_to(cli):
    cli("fill", split_table(), "--column", "last", *OUT, "--export", "rule.py")
    command = "apply", "rule.py", "in.csv", "--column", "name", *OUT
    assert cli(*command).returncode == 2
    cli(*command, "--from", "name")
    assert read_csv()[1][0] == "Lovelace"


def test_cleaning_a_workbook_keeps_numbers_as_numbers_and_leaves_formulas(cli):
    book = openpyxl.Workbook()
    for value in ["cents", 1250, 310, 9975, 4420, "=1+1"]:
        book.active.append([value])
    book.save("in.xlsx")
    given = examples([(1250, 12.5), (310, 3.1), (9975, 99.75)])
    cli("fill", "in.xlsx", "--column", "cents", *given, "--in-place")
    made = [cell.value for cell in openpyxl.load_workbook("in.xlsx").active["A"]]
    assert made == ["cents", 12.5, 3.1, 99.75, 44.2, "=1+1"]
