import json
import os
import resource
import time
from pathlib import Path

import pytest

from tests.tables.samples import files, last_column, read_csv, write_csv, write_rule

TO_NEW = ("--column", "new", "--out", "out.csv")


def names(*cells):
    return write_csv([["name"], *([cell] for cell in cells)])


def test_columns_are_matched_by_name_and_existing_values_are_kept(cli):
    rule = write_rule("row[0] + '/' + row[1]", ["first name", "last"])
    table = write_csv(
        [["LAST ", "New", "First_Name"], ["b", "", "a"], ["d", "mine", "c"], [""] * 3]
    )
    done = cli("apply", rule, table, *TO_NEW, "--json")
    assert [row[1] for row in read_csv()] == ["New", "a/b", "mine", ""]
    assert [done.json[key] for key in ("rows", "filled", "doubtful")] == [2, 1, 0]
    assert done.json["contradictions"] == [{"row": 3, "value": "mine", "answer": "c/d"}]


def test_a_missing_column_is_named_with_those_found(cli):
    done = cli("apply", write_rule("text"), write_csv([["id", "who"], ["1", "a"]]), *TO_NEW)
    assert done.returncode == 2
    assert "no column 'name'" in done.stderr and "'id', 'who'" in done.stderr
    assert cli("apply", "rule.py", "in.csv", *TO_NEW, "--from", "who").returncode == 0


def test_from_takes_a_list_unless_a_column_has_that_name(cli):
    table = write_csv([["a", "b", "b,a"], ["1", "2", "3"]])
    cli(
        "apply",
        write_rule("''.join(row)", "xyz"),
        table,
        *TO_NEW,
        "--from",
        "b,a",
        "--from",
        "a, b",
    )
    assert last_column() == ["312"]


def test_a_row_that_hangs_crashes_or_raises_costs_that_row_only(cli):
    Path("rule.py").write_text(
        "import os\n"
        "def transform(text):\n"
        "    while text == 'hang': pass\n"
        "    if text == 'crash': os._exit(1)\n"
        "    return {'raise': None}.get(text, text).upper()\n"
    )
    table = names(*"abcdefgh", "hang", "i", "crash", "raise", "j")
    done = cli("apply", "rule.py", table, *TO_NEW, "--from", "name", "--json")
    assert last_column() == [*"ABCDEFGH", "", "I", "", "", "J"]
    assert (done.returncode, done.json["doubtful"]) == (0, 3)


def test_the_rule_file_runs_only_in_the_sandbox(cli, tmp_path):
    rule = write_rule("text")
    rule.write_text(f"open({str(tmp_path / 'made')!r}, 'w')\n{rule.read_text()}")
    done = cli("apply", rule, names("a"), *TO_NEW)
    assert (done.returncode, "cannot be run" in done.stderr) == (2, True)
    assert files() == ["in.csv", "rule.py"]


def test_a_rule_from_solve_needs_its_columns_named(cli):
    train = [{"input": x, "output": y} for x, y in [("ab-c", "c"), ("d-ef", "ef"), ("g-h", "h")]]
    Path("task.json").write_text(json.dumps({"train": train}))
    cli("solve", "task.json", "--export", "rule.py")
    assert "--from" in cli("apply", "rule.py", names("x-y"), *TO_NEW).stderr
    cli("apply", "rule.py", "in.csv", *TO_NEW, "--from", "name")
    assert last_column() == ["y"]


def test_a_rule_on_numbers_is_given_numbers(cli):
    Path("rule.py").write_text("# It takes a number.\ndef transform(value):\n    return value * 2")
    cli("apply", "rule.py", names("21", "0.5", "x"), *TO_NEW, "--from", "name")
    assert last_column() == ["42", "1", ""]


@pytest.mark.parametrize("out", ["in.csv", "link.csv", "rule.py", "out.xlsx"])
def test_no_input_is_overwritten_and_no_format_misnamed(cli, out):
    rule, table = write_rule("text"), names("a")
    Path("link.csv").symlink_to(table)
    before = rule.read_bytes(), table.read_bytes()
    assert cli("apply", rule, table, "--column", "new", "--out", out).returncode == 2
    assert (rule.read_bytes(), table.read_bytes()) == before


def test_in_place_replaces_the_table(cli):
    cli("apply", write_rule("text * 2"), names("a"), "--column", "new", "--in-place")
    assert last_column("in.csv") == ["aa"]


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "in.jsonl", "in.xls"])
def test_a_damaged_file_gets_one_message(cli, name):
    Path(name).write_bytes(b"PK\x03\x04 not what it says")
    done = cli("apply", write_rule("text"), name, "--column", "new", "--in-place")
    assert (done.returncode, name in done.stderr) == (2, True)


def test_a_full_disk_leaves_the_earlier_output_and_nothing_else(spawn):
    rule, table = write_rule("text"), names(*map(str, range(50_000)))
    Path("out.csv").write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    process = spawn("apply", rule, table, *TO_NEW, preexec_fn=limit)
    assert "cannot write out.csv" in process.communicate()[1]
    assert Path("out.csv").read_text() == "earlier"
    assert files() == ["in.csv", "out.csv", "rule.py"]


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_a_kill_while_writing_leaves_nothing(spawn, tmp_path):
    rule = write_rule("text if len(text) < 3 else next(filter(None, iter(int, 1)))")
    process = spawn("apply", rule, names(*map(str, range(1000))), *TO_NEW)

    def is_writing():
        opened = [os.path.realpath(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir()]
        return any(
            str(tmp_path) in name and Path(name).suffix not in (".csv", ".py") for name in opened
        )

    while process.poll() is None and not is_writing():
        time.sleep(0.02)
    process.kill()
    assert process.wait() == -9
    assert files() == ["in.csv", "rule.py"]


def test_a_rule_that_hangs_on_every_row_is_given_up(cli, monkeypatch):
    monkeypatch.setattr("abduce.tables.answering.TRIAL_ROWS", 2)  # each costs half a second
    names("Ada", "Kurt", "Emmy")
    write_rule("any(False for _ in iter(int, 1))")
    done = cli("apply", "rule.py", "in.csv", "--column", "new", "--out", "out.csv")
    assert (done.returncode, "hangs" in done.stderr, files()) == (1, True, ["in.csv", "rule.py"])
