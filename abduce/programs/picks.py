"""A person's choice of hypotheses in a batch run, kept in a file that they edit."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path

from abduce.errors import InputError
from abduce.tasks import Task, read_json
from abduce.tasks.writing import write_atomically


class PicksFile:
    """{task id: [numbers or texts]}, or {task id: {"hypotheses": {…}, "picks": […]}}.

    A task that is not in the file is added with its numbered hypotheses and `"picks": null`.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._guard = threading.Lock()

    def __call__(self, task: Task, hypotheses: Sequence[str]) -> list[str] | None:
        numbered = {str(number): text for number, text in enumerate(hypotheses, 1)}
        with self._guard:
            entries = read_json(self._path) if self._path.exists() else {}
            if not isinstance(entries, dict):
                raise InputError(f"{self._path} must be a JSON object with an entry for each task")
            if task.id not in entries:
                entries[task.id] = {"picks": None, "hypotheses": numbered}
                write_atomically(self._path, json.dumps(entries, indent=1, ensure_ascii=False))
        picks = entries[task.id]
        if isinstance(picks, dict):
            numbered = dict(picks.get("hypotheses") or numbered)
            picks = picks.get("picks")
        if picks is None:
            return None
        if not isinstance(picks, list) or not all(
            isinstance(pick, str) or str(pick) in numbered for pick in picks
        ):
            raise InputError(
                f"{self._path}: the picks for {task.id} must be a list of numbers from 1 to "
                f"{len(numbered)}, or of rules in words"
            )
        return [numbered.get(str(pick), str(pick)) for pick in picks]
