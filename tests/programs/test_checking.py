"""Programs that pass their examples and are no rule, through the command line."""

import json
from pathlib import Path

import pytest

from tests.scripted import program
from tests.tables.samples import write_csv

CAPITALS = {"Peru": "Lima", "Egypt": "Cairo", "Norway": "Oslo"}
MORE = {"Mali": "Bamako", "Chad": "Ndjamena", "Cuba": "Havana", "Laos": "Vientiane"}
FILL = ("fill", "table.csv", "--column", "city", "--out", "out.csv", "--json")


def setup_model(serve, script):
    Path("abduce.toml").write_text((model := serve(script)).toml())
    train = [{"input": land, "output": city} for land, city in CAPITALS.items()]
    Path("task.json").write_text(json.dumps({"train": train, "test": [{"input": "Mali"}]}))
    rows = [*CAPITALS.items(), *((land, "") for land in ("Mali", "Chad", "Narnia", "Peru"))]
    Path(write_csv([["land", "city"], *rows])).rename("table.csv")
    return model


def filled():
    lines = Path("out.csv").read_text().splitlines() if Path("out.csv").exists() else [""] * 8
    return [line.rpartition(",")[2] for line in lines[4:7]]


def test_a_table_of_the_examples_is_not_verified_or_exported_and_fills_nothing(cli, serve):
    setup_model(serve, program(f"{CAPITALS}.get(text) or 'Paris'"))
    solved = cli("solve", "task.json", "--plan", "program-only", "--export", "rule.py", "--json")
    assert (solved.returncode, solved.json["attempts"]) == (1, [[]])
    assert solved.json["status"] != "verified"
    assert "spells out" in solved.json["notes"][0]
    assert not Path("rule.py").exists()
    cli(*FILL)
    assert filled() == ["", "", ""]


def test_its_repair_is_told_why(cli, serve):
    table, rule = (program(f"{known}[text]") for known in (CAPITALS, CAPITALS | MORE))
    model = setup_model(serve, lambda request: rule if request.step == "repair" else table)
    Path("plan.toml").write_text('[[stage]]\nsources = [{ channel = "code", repairs = 1 }]')
    solved = cli("solve", "task.json", "--plan", "plan.toml", "--json").json
    assert (solved["status"], solved["attempts"]) == ("verified", [["Bamako"]])
    assert "spells out" in model.requests[-1].text


@pytest.mark.parametrize("known", [MORE, dict([*MORE.items()][:2])])
def test_a_table_fills_the_rows_that_it_holds_and_no_other(cli, serve, known):
    setup_model(serve, program(f"{CAPITALS | known}.get(text) or text[:3].upper()"))
    cli(*FILL)
    assert filled() == ["Bamako", "Ndjamena", ""]


def test_a_table_that_lacks_one_example_fills_nothing(cli, serve):
    setup_model(serve, program(f"{CAPITALS}.get(text, 'Paris')"))
    with Path("table.csv").open("a") as table:
        table.write("Cuba,Havana\n")
    cli(*FILL)
    assert filled() == ["", "", ""]


def test_a_library_is_named_to_the_model_and_allowed_only_on_request(cli, serve, monkeypatch):
    monkeypatch.setenv("ABDUCE_LIBRARIES", "")
    body = f"import dateutil\n\ndef transform(text):\n    return {CAPITALS | MORE}[text]"
    model = setup_model(serve, f"```python\n{body}\n```")
    solve = ("solve", "task.json", "--plan", "program-only", "--export", "rule.py")
    assert cli(*solve).returncode == 1
    assert cli(*solve, "--allow", "dateutil").returncode == 0
    assert "SciPy, dateutil and" in model.requests[-1].text
    monkeypatch.setenv("ABDUCE_LIBRARIES", "")
    apply = ("apply", "rule.py", *FILL[1:], "--from", "land")
    assert "--allow" in cli(*apply).stderr
    cli(*apply, "--allow", "dateutil")
    assert filled() == ["Bamako", "Ndjamena", ""]
