import os
import pty
import random
from pathlib import Path

import pytest

from tests.data import ROOT
from tests.scripted import Reply, program
from tests.tables.samples import INITIALS, PEOPLE, files, last_column, read_csv, write_csv

FILL = ("fill", "in.csv", "--column", "initials", "--out", "out.csv")
LONG_NAMES = [["1", "Mary Ann de la Cruz", "", ""], ["2", "Anna Maria van der Berg", "", ""]]
SORTED = "''.join(sorted(text.lower().replace(' ', '')))"  # beyond the built-in search


def counts(done):
    return [done.json[key] for key in ("rows", "filled", "doubtful")]


def many_names(count):
    chance = random.Random(0)

    def word():
        return "".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 8))).title()

    return [f"{word()} {word()}" for _ in range(count)]


def sorted_table(names, typed=3):
    rows = [
        [f"secret-{at}", name, "".join(sorted(name.lower().replace(" ", ""))) * (at < typed)]
        for at, name in enumerate(names)
    ]
    write_csv([["token", "name", "initials"], *rows])
    return rows


@pytest.mark.parametrize(
    ("top", "blanks", "saved"),
    [
        ([PEOPLE[0]], [], {}),
        ([PEOPLE[0]], [], {"delimiter": ";", "encoding": "cp1252", "lineterminator": "\r\n"}),
        ([PEOPLE[0]], [], {"delimiter": "\t", "encoding": "utf-16"}),
        ([PEOPLE[0]], [[], [""] * 4], {"encoding": "utf-8-sig"}),
        ([["Initials"], [], [" ID", "Name ", "amount", " INITIALS "]], [], {}),
    ],
)
def test_a_file_as_people_save_it_gives_the_result_of_a_clean_one(cli, top, blanks, saved):
    write_csv([*top, *PEOPLE[1:3], *blanks, *PEOPLE[3:]], **saved)
    assert counts(cli(*FILL, "--json")) == [5, 2, 0]
    rows = [[*row[:3], initials] for row, initials in zip(PEOPLE[1:], INITIALS, strict=True)]
    expected = write_csv([*top, *rows[:2], *blanks, *rows[2:]], "expected.csv", **saved)
    assert Path("out.csv").read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Title"], ["id", "name"], ["1", "Ada"]], "no column 'initials'"),
        ([["id", "name", "initials", "Initials"]], "2 columns named 'initials'"),
        ([["id", "name", "initials"], ["1", "Ada", " "]], "no examples"),
    ],
)
def test_a_table_that_cannot_be_filled_gets_the_cause_and_the_columns(cli, rows, cause):
    write_csv(rows)
    done = cli(*FILL)
    assert (done.returncode, cause in done.stderr, "'id', 'name'" in done.stderr) == (2, True, True)


def test_a_longer_name_is_doubtful_and_one_more_example_settles_those_like_it(cli):
    write_csv(PEOPLE + LONG_NAMES)
    done = cli(*FILL, "--export", "rule.py")
    assert last_column() == [*INITIALS, "", ""]
    assert "Mary Ann de la Cruz" in done.stdout and "in row 7" in done.stdout
    cli("apply", "rule.py", "in.csv", "--column", "initials", "--out", "again.csv")
    assert read_csv("again.csv") == read_csv()
    assert counts(cli(*FILL, "--guess", "--json")) == [7, 4, 2]
    write_csv([*PEOPLE, [*LONG_NAMES[0][:3], "MC"], LONG_NAMES[1]])
    assert counts(cli(*FILL, "--json")) == [7, 3, 0]
    assert last_column()[-1] == "AB"


def test_in_a_terminal_it_asks_and_learns_again(spawn):
    write_csv(PEOPLE + LONG_NAMES)
    ours, theirs = pty.openpty()
    process = spawn(*FILL, stdin=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"Answer:" not in shown:
        shown += os.read(ours, 4096)
    os.write(ours, b"MC\n")
    with pytest.raises(OSError):  # once it has exited
        while True:
            os.read(ours, 4096)
    os.close(ours)
    assert b"Row 7, and 1 like it" in shown
    assert (process.wait(), last_column()) == (0, [*INITIALS, "MC", "AB"])


def test_two_columns_that_both_explain_the_examples_leave_their_quarrels_empty(cli):
    cities = ["Oslo", "Lima", "Cairo", "Paris", "Quito"]
    homes = [*cities[:4], "Perth"]
    rows = [
        [a, b, a.upper() * (at < 3)] for at, (a, b) in enumerate(zip(cities, homes, strict=True))
    ]
    write_csv([["born", "lives", "initials"], *rows])
    [group] = cli(*FILL, "--json").json["doubts"]
    assert (last_column()[3:], sorted(group["answers"])) == (["PARIS", ""], ["PERTH", "QUITO"])
    cli(*FILL, "--from", "lives")
    assert last_column()[3:] == ["PARIS", "PERTH"]


def test_a_slip_is_named_and_kept(cli):
    write_csv([*PEOPLE, ["3", "Alan Turing", "", "AY"], ["4", "Alan Turing", "", ""]])
    done = cli(*FILL)
    assert 'Row 7 has "AY", but the rule gives "AT"' in done.stdout
    assert last_column() == [*INITIALS, "AY", ""]


def test_two_examples_are_too_few_to_overrule_a_third_but_it_is_named(cli):
    rows = [["Ada Lovelace", "Lovelace"], ["Grace Hopper", "Hopper"], ["Emmy Noether", "Qwxyz"]]
    write_csv([["name", "initials"], *rows, ["Kurt Gödel", ""]])
    done = cli(*FILL)
    assert (done.returncode, "Row 4 has 'Qwxyz'" in done.stderr) == (1, True)


def test_thousands_of_examples_are_all_checked(cli):
    rows = [[name, name[0] + name.split()[1][0]] for name in many_names(9000)]
    rows[4001][1] = "??"
    rows[7001] = ["Mary Ann de la Cruz", "MC"]
    write_csv([["name", "initials"], *rows, ["Anna Maria van der Berg", ""]])
    done = cli(*FILL, "--json")
    assert [item["row"] for item in done.json["contradictions"]] == [4003]
    assert last_column()[-1] == "AB"


def test_with_no_rule_nothing_is_written(cli):
    sorted_table(many_names(5))
    done = cli(*FILL, "--export", "rule.py")
    assert (done.returncode, files()) == (1, ["in.csv"])


def test_a_model_is_not_asked_when_the_search_has_the_rule(cli, serve):
    Path("abduce.toml").write_text((model := serve(program("text"))).toml())
    table = ROOT / "examples" / "people.csv"
    assert counts(cli("fill", table, *FILL[2:], "--json")) == [10, 5, 2]
    assert not model.requests


def test_a_model_sees_a_few_rows_of_the_needed_column_as_the_dry_run_shows(cli, serve):
    Path("abduce.toml").write_text((model := serve(program(SORTED))).toml())
    rows = sorted_table([*many_names(300), "R2-D2"])
    preview = cli(*FILL, "--dry-run", "--json").json
    assert not model.requests and not Path("out.csv").exists()
    done = cli(*FILL, "--json")
    [request] = model.requests
    assert request.text == preview["steps"][0]["prompt"]
    assert "secret" not in request.text and "token" not in request.text
    assert sum(name in request.text for _, name, _ in rows) == 3 + 12
    assert counts(done) == [301, 297, 1]


def test_nothing_is_sent_when_the_column_needed_is_not_plain(cli, serve):
    Path("abduce.toml").write_text((model := serve(program("'x'"))).toml())
    pairs = [("Peru", "Lima"), ("Egypt", "Cairo"), ("Norway", "Oslo"), ("Chad", "")]
    write_csv([["pin", "land", "initials"], *([f"9{at}", *pair] for at, pair in enumerate(pairs))])
    done = cli(*FILL)
    assert (done.returncode, "--from" in done.stderr, model.requests) == (1, True, [])


def test_verified_programs_that_disagree_make_a_row_doubtful(cli, serve):
    replies = [program(SORTED), program(f"{SORTED}.replace('z', 's')")]
    Path("abduce.toml").write_text(serve(lambda request: replies[request.number]).toml())
    Path("plan.toml").write_text('[[stage]]\nsources = [{ channel = "code", samples = 2 }]')
    sorted_table([*many_names(4), "Liz Bo"])
    [group] = cli(*FILL, "--plan", "plan.toml", "--json").json["doubts"]
    assert (group["rows"], sorted(group["answers"])) == ([6], ["bilos", "biloz"])


def test_failures_become_examples_and_one_budget_covers_every_round(cli, serve):
    def reply(request):
        text = program(SORTED if "Liz" in request.text else f"{SORTED}.replace('z', 's')")
        return Reply(text, usage={"prompt_tokens": 500, "completion_tokens": 1000})

    Path("abduce.toml").write_text((model := serve(reply)).toml())
    sorted_table([*many_names(40), "Liz Bo", "Liz Ma", "Oz Li"], typed=42)
    stopped = cli(*FILL, "--budget", 0.008)  # A call costs $0.0045.
    assert (stopped.returncode, len(model.requests), Path("out.csv").exists()) == (3, 1, False)
    assert cli(*FILL).returncode == 0
    assert (len(model.requests), last_column()[-1]) == (2, "iloz")


@pytest.mark.parametrize(
    "body",
    [
        "return CAPITALS.get(text, text)",
        "if text in CAPITALS:\n        return CAPITALS[text]\n    return 'Unknown'",
    ],
)
def test_a_row_that_a_models_look_up_lacks_is_doubtful(cli, serve, body):
    known = {"Peru": "Lima", "Egypt": "Cairo", "Norway": "Oslo", "Mali": "Bamako"}
    reply = f"```python\nCAPITALS = {known}\ndef transform(text):\n    {body}\n```"
    Path("abduce.toml").write_text(serve(reply).toml())
    write_csv([["land", "initials"], *[*known.items()][:3], ["Mali", ""], ["Chad", ""]])
    assert counts(cli(*FILL, "--json")) == [5, 1, 1]
    assert last_column()[3:] == ["Bamako", ""]


def test_a_model_is_told_the_column_and_the_context(cli, serve):
    Path("abduce.toml").write_text((model := serve(program(SORTED))).toml())
    sorted_table(many_names(5))
    cli(*FILL, "--context", "Anagram keys")
    assert "'initials'. Anagram keys" in model.requests[0].text


def test_with_no_model_it_loads_neither_dspy_nor_arrays(spawn):
    write_csv(PEOPLE)
    imported = spawn(*FILL, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1]
    modules = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert last_column() == INITIALS and "typer" in modules
    assert modules.isdisjoint(["dspy", "numpy", "pyarrow"])
