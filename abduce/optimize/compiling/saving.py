"""Where the best prompts so far are kept: a program file, or DSPy's state for any other module."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.eval.out import ProgramFile, check_out
from abduce.programs import Artifact, Solver
from abduce.programs.module import Module
from abduce.tasks import read_json
from abduce.tasks.writing import write_atomically


class Saver:
    """Making one raises `InputError` if the program may not be written to `out`."""

    def __init__(self, out: Path, program: Any, reads: Mapping[str, object]) -> None:
        self._out, self._file = out, None
        if isinstance(program, Solver) and program.prompts.holds_all_of(program):
            self._file = ProgramFile(out, "compile", reads)
            return
        if out.suffix != ".json":
            raise InputError(f"out must end in .json, so that the module's load can read it: {out}")
        check_out(out, reads)
        held = read_json(out) if out.exists() and out.stat().st_size else {"metadata": {}}
        if not (isinstance(held, dict) and "metadata" in held):
            raise InputError(f"out would overwrite {out}, which is not a saved DSPy module")

    def save(self, program: Any, figures: dict[str, Any], **progress: Any) -> bool:
        """Whether it was written. `progress` is as for `ProgramFile.save`."""
        if self._file:
            return self._file.save(Artifact.of(program, **figures), **progress)
        if not (progress["improved"] or progress["finished"]):
            return False
        with tempfile.TemporaryDirectory() as folder:
            Module.save(program, draft := Path(folder, "state.json"))
            write_atomically(self._out, draft.read_text("utf-8"))
        return True
