from pathlib import Path

import pytest

from abduce.tasks.writing import replacing, write_atomically


def test_a_write_that_fails_leaves_the_old_file_and_no_draft():
    write_atomically(Path("out.txt"), "old")
    with pytest.raises(RuntimeError), replacing(Path("out.txt")) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
