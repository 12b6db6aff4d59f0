import gzip
import json
from pathlib import Path

import pytest

import abduce

RULE = "# It takes JSON.\ndef transform(value):\n    return {'name': value['user']['name']}\n"
LINES = [
    '{"user": {"name": "Zoë"}, "n": 1.50}',
    '{"user": null}',
    "",
    "{broken",
    '{"user": {"name": 7}}',
]
RESULTS = [{"name": "Zoë"}, None, None, {"name": 7}]


@pytest.fixture(autouse=True)
def files(isolated):
    Path("rule.py").write_text(RULE)
    Path("in.jsonl").write_text("\r\n".join(LINES), "utf-8-sig")


def test_a_record_that_fails_costs_only_itself(cli):
    done = cli("apply", "rule.py", "in.jsonl", "--out", "out.jsonl", "--json")
    assert [*map(json.loads, Path("out.jsonl").read_text().splitlines())] == RESULTS
    assert (done.returncode, done.json["records"], done.json["failed"]) == (0, 4, 2)
    assert [failure["line"] for failure in done.json["failures"]] == [2, 4]
    piped = cli("apply", "rule.py", "in.jsonl", "--fail-on-doubt")
    assert (piped.returncode, piped.stdout) == (4, Path("out.jsonl").read_text())


def test_a_result_may_be_added_to_its_record_which_stays_as_it_was():
    assert abduce.apply("rule.py", "in.jsonl", "who", out="out.jsonl.gz").failed == 2
    lines = gzip.decompress(Path("out.jsonl.gz").read_bytes()).decode().splitlines()
    assert lines[0] == '{"user": {"name": "Zoë"}, "n": 1.50, "who": {"name": "Zoë"}}'
    assert lines[1:3] == ['{"user": null, "who": null}', "{broken"]


def test_bytes_that_are_no_text_cost_only_their_line_and_are_kept():
    bad, good = b'{"user": {"name": "Zo\xeb"}}', b'{"user": {"name": "Al"}}'
    Path("in.jsonl").write_bytes(bad + b"\n" + good)
    done = abduce.apply("rule.py", "in.jsonl", "who", out="out.jsonl")
    assert done.failures == {1: "the line is not Unicode text"}
    written = Path("out.jsonl").read_bytes().splitlines()
    assert written == [bad, good[:-1] + b', "who": {"name": "Al"}}']


@pytest.mark.parametrize("option", [["--in-place"], ["--out", "in.jsonl"]])
def test_results_never_replace_the_records(cli, option):
    before = Path("in.jsonl").read_bytes()
    assert cli("apply", "rule.py", "in.jsonl", *option).returncode == 2
    assert Path("in.jsonl").read_bytes() == before
