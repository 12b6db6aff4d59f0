import json
from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.tasks import read_task
from abduce.tasks.files import MAX_FILE_BYTES

TASK = {"train": [{"input": "é", "output": "É"}], "test": [{"input": "ñ", "output": "SECRET"}]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_task_reads_the_same_however_it_was_saved(encoding):
    text = json.dumps(TASK, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    Path("t.json").write_bytes(text.replace('"train"', '"Train "').encode(encoding))
    task = read_task(Path("t.json"))
    assert (task.id, task.train, task.test) == ("t", (("é", "É"),), ("ñ",))
    assert "SECRET" not in repr(task)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"train": [\n{"input" 1}]}', "not valid JSON.*line 2"),
        (b"", "not valid JSON"),
        (b'{"train": [{"input": "\xe9", "output": ""}]}', "save it as UTF-8"),
        (b"[]", '"train" list'),
        (b'{"train": {}}', '"train" must be a list'),
        (b'{"train": [{"input": 1, "output": 2}], "test": [3]}', "test 1 must be an object"),
        (b"[" * 200_000, "nested too deeply"),
        (b'{"train": [{"output": 1, "input": ' + b"[" * 99 + b"]" * 99 + b"}]}", "more than 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name_and_cause(content, message):
    Path("t.json").write_bytes(content)
    with pytest.raises(InputError, match=f"t.json.*{message}"):
        read_task(Path("t.json"))


def test_a_huge_file_is_refused_before_it_is_parsed():
    with Path("t.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MB"):
        read_task(Path("t.json"))
