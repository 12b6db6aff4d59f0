import gzip
import json
import re
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.eval import load_dataset, read_descriptions
from abduce.eval.readers import read_ids
from tests.data import PUBLIC_DATA, needs_public_data
from tests.eval.support import task, write_jsonl

GRID = {
    "id": "flip",
    "train": [{"input": [[1, 2]], "output": [[2, 1]]}],
    "test": [{"input": [[3], [4]], "output": [[3], [4]]}],
}
DIGITS = {"id": "digits", "train": [{"input": "123", "output": "321"}], "test": []}
TASKS = [task(0, tests=2), GRID, DIGITS]
LINES = "".join(json.dumps(item) + "\n" for item in TASKS)


def saved(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def as_folder():
    for depth, item in enumerate(TASKS):
        saved(f"set/{'deep/' * depth}{item['id']}.json", item)
    saved("set/.ipynb_checkpoints/flip.json", GRID)
    saved("set/README.md", b"Not a task.")
    return "set"


def as_kaggle_folder():
    hidden = {t["id"]: t | {"test": [{"input": x["input"]} for x in t["test"]]} for t in TASKS}
    saved("set/my_challenges.json", hidden)
    saved("set/my_solutions.json", {t["id"]: [x["output"] for x in t["test"]] for t in TASKS})
    saved("set/sample_submission.json", {"flip": []})
    return "set"


def as_parquet(rows):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "set[1].parquet")
    return "set[1].parquet"


FORMS = {
    "folder": as_folder,
    "kaggle folder": as_kaggle_folder,
    "kaggle file": lambda: f"{as_kaggle_folder()}/my_challenges.json",
    "list": lambda: saved("set.json", TASKS[::-1]),
    "gzip": lambda: saved("set.jsonl.gz", gzip.compress(LINES.encode())),
    "windows": lambda: saved("SET.JSONL", LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
    "utf-16": lambda: saved("set.jsonl", LINES.encode("utf-16")),
    "capitals": lambda: saved(
        "set.jsonl", re.sub(r'"\w+":', lambda m: m[0].title(), LINES).encode()
    ),
    "parquet": lambda: as_parquet([{"id": t["id"], "task": json.dumps(t)} for t in TASKS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_data_set(form):
    dataset = load_dataset(FORMS[form]())
    assert dataset.sha256 == load_dataset(write_jsonl("plain.jsonl", TASKS)).sha256
    assert dataset["t0"].answers == ("CEDAR0", "DELTA0")
    assert [dataset[id].task.kind.name for id in ("flip", "digits")] == ["grid", "text"]


def test_parquet_may_hold_examples_as_columns():
    assert load_dataset(as_parquet([GRID]))["flip"].answers == ([[3], [4]],)


def test_a_hub_data_set_with_several_splits_needs_one_named(monkeypatch, tmp_path):
    """A folder laid out as a repository stands in for the hub, which `datasets` reads alike."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hub-cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    for split in ("train", "test"):
        content = Path(as_parquet([GRID | {"id": split}])).read_bytes()
        saved(f"owner/name/data/{split}-00000-of-00001.parquet", content)
    assert load_dataset("hf:owner/name:test").ids == ["test"]
    with pytest.raises(InputError, match="hf:owner/name:train"):
        load_dataset("hf:owner/name")


def test_files_of_one_name_are_told_apart_by_their_folders():
    for name in ("a/x", "b/x", "b/y"):
        saved(f"set/{name}.json", GRID)
    assert load_dataset("set").ids == ["a/x", "b/x", "y"]


def test_withheld_answers_are_none_and_contradictions_are_kept():
    train = [{"input": "a", "output": "x"}, {"input": "a", "output": "y"}]
    [problem] = load_dataset(saved("one.json", {"train": train, "test": [{"input": "b"}]}))
    assert (problem.task.id, len(problem.task.train), problem.answers) == ("one", 2, None)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("set.jsonl", LINES.encode()[:-9], "line 3 is not valid JSON"),
        ("set.jsonl", LINES.encode() * 2, "two tasks with the id 't0'"),
        ("set.jsonl", b"\n", "holds no tasks"),
        ("set.jsonl", b'{"id": "caf\xe9"}', "save it as UTF-8"),
        ("set.jsonl", b"[" * 100_000, "nested too deeply"),
        ("set.jsonl.gz", b"plain", "cannot read"),
        ("set.parquet", b"plain", "cannot read"),
        ("set.csv", b"a,b", r"\.jsonl"),
        ("set.json", [GRID, 7], "task 2: a task is a JSON object"),
        ("set.json", GRID | {"test": [*GRID["test"], {"input": [[1]]}]}, "every test, or for none"),
        ("set.json", GRID | {"test": [{"input": [[1]], "output": [[1], []]}]}, "test 1 is ragged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_place(name, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(saved(name, content))


def test_solutions_that_do_not_match_their_challenges_are_refused():
    as_kaggle_folder()
    saved("set/my_solutions.json", {"t0": ["only one"]})
    with pytest.raises(InputError, match="each test input of task 't0'"):
        load_dataset("set")


def test_arc_comes_by_name_and_an_unknown_name_lists_the_known():
    dataset = load_dataset("arc-agi-2/evaluation")
    assert (len(dataset), sum(len(problem.answers) for problem in dataset)) == (120, 167)
    with pytest.raises(InputError, match="arc-agi-1/training"):
        load_dataset("arc-agi-3")


def test_ids_come_between_commas_or_in_a_file():
    files = saved("ids.json", ["a", "b c"]), saved("ids.txt", b"\xef\xbb\xbfa\r\n\r\nb c\r\n")
    assert [read_ids(str(given)) for given in ("a, b c", *files)] == [["a", "b c"]] * 3
    assert len(read_ids("abcdefgh," * 400)) == 400


def test_the_description_that_worked_most_often_becomes_the_hypothesis():
    weak = {"output_description": "Guess.", "successful_builds": 1}
    strong = {"input_description": "You see...words.", "output_description": "Shout."}
    rows = [{"task": "t0", "descriptions": [weak, strong | {"successful_builds": 2}]}]
    rules = read_descriptions(
        write_jsonl("rules.jsonl", [*rows, {"task": "t1", "descriptions": []}])
    )
    plain = load_dataset(write_jsonl("set.jsonl", map(task, range(2))))
    described = plain.with_hypotheses(rules)
    assert [problem.task.hypotheses for problem in described] == [("You see words.\nShout.",), ()]
    assert described.sha256 == plain.sha256


@needs_public_data
def test_the_public_sets_load_whole():
    sizes = {"sygus89": 89, "1d-arc": 901, "strings/tde.jsonl": 239}
    assert {name: len(load_dataset(PUBLIC_DATA / name)) for name in sizes} == sizes
    assert len(read_descriptions(PUBLIC_DATA / "larc.jsonl")) == 364


def test_tasks_in_memory_and_lines_in_a_json_file_give_the_same_data_set(tmp_path):
    stored = load_dataset(write_jsonl(tmp_path / "tasks.jsonl", TASKS))
    lines = write_jsonl(tmp_path / "lines.json", TASKS)
    for spec in (TASKS, {item["id"]: item for item in TASKS}, list(stored), lines):
        assert load_dataset(spec).sha256 == stored.sha256


def test_a_repeated_id_is_named_with_both_its_places():
    with pytest.raises(InputError, match="at task 2, and at task 4"):
        load_dataset([*TASKS, GRID])


TOLD = task(0) | {"context": "Its own."}


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("under-tasks.json", [{"name": "Mine", "Context": "Shared.", "Tasks": [TOLD, task(1)]}]),
        ("by-id.json", [{"context": "Shared.", "t0": TOLD, "t1": task(1)}]),
        ("both.json", [{"context": "Shared.", "tasks": {"t0": TOLD, "t1": task(1)}}]),
        ("list.json", [[{"context": "Shared."}, TOLD, task(1)]]),
        ("lines.jsonl", [{"context": "Shared.", "version": 2}, TOLD, task(1)]),
    ],
)
def test_a_file_may_give_context_for_all_its_tasks_and_for_each(name, rows):
    dataset = load_dataset(write_jsonl(name, rows), context="Asked.")
    contexts = {problem.task.id: problem.task.context for problem in dataset}
    assert contexts == {"t0": "Asked.\nShared.\nIts own.", "t1": "Asked.\nShared."}


def test_a_task_may_be_named_context_or_tasks_and_context_must_be_text():
    assert load_dataset({"context": task(0)}).ids == ["context"]
    assert load_dataset(write_jsonl("one.json", [{"tasks": task(0)}])).ids == ["tasks"]
    with pytest.raises(InputError, match='"context" must be text'):
        load_dataset({"context": ["a"], "t0": task(0)})
    with pytest.raises(InputError, match='"train"'):
        load_dataset([{"context": "a", "trian": task(0)["train"]}, task(1)])


def test_a_column_of_context_may_have_gaps():
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist([TOLD, task(1)]), "tasks.parquet")
    assert [p.task.context for p in load_dataset("tasks.parquet")] == ["Its own.", ""]
