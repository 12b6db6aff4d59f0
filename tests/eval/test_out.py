from pathlib import Path

import pytest

from abduce.errors import InputError
from abduce.eval.out import ProgramFile
from abduce.programs import Artifact, Solver


@pytest.mark.parametrize(
    ("out", "said"),
    [
        ("program.toml", "end in .json"),
        ("tasks/program.json", "part of the data set"),
        ("start.json", "differ from --plan"),
        ("notes.json", "overwrite another file"),
    ],
)
def test_a_program_is_not_written_over_or_among_other_files(out, said):
    Path("tasks").mkdir()
    Path("notes.json").write_text("{}")
    Artifact.of(Solver("direct")).write(Path("start.json"))
    with pytest.raises(InputError, match=said):
        ProgramFile(out, "compile", {"the data set": "tasks", "--plan": "start.json", "x": None})


def test_an_unfinished_run_never_replaces_a_program_that_has_shown_more():
    def saves(**progress):
        return ProgramFile("out.json", "tune", {}).save(Artifact.of(Solver("direct")), **progress)

    assert saves(job="a", trials=3, improved=False)
    assert not saves(job="a", trials=2, improved=True)
    assert not saves(job="b", trials=9, improved=False)
    assert saves(job="b", trials=1, improved=True)
    assert saves(job="c", trials=0, improved=False, finished=True)
