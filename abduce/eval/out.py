"""Guards --out, so that a command neither spoils what it reads nor loses an earlier result."""

import os
from collections.abc import Mapping
from pathlib import Path

from abduce.errors import InputError
from abduce.programs import Artifact


def check_out(out: Path, reads: Mapping[str, object]) -> None:
    """Raises `InputError` if `out` is, or is inside, a file or folder that a rerun reads again.

    `reads` holds the command's arguments by their names in a message. Only paths matter.
    """
    for name, given in reads.items():
        if not isinstance(given, Path | str) or not os.path.exists(given):  # noqa: PTH110
            continue  # a name, which may be too long for Path, or an object
        if out.resolve().is_relative_to(Path(given).resolve()):
            raise InputError(
                f"--out must differ from {name} and lie outside it, or a resumed run would read "
                f"its own output as part of {name}"
            )


class ProgramFile:
    """The --out of compile or tune, which holds the best program so far however a run ends.

    Making one raises `InputError` if a program may not be written there.

    Args:
        path: The file.
        command: "compile" or "tune". The progress is kept under this key of the program's figures.
        reads: As for `check_out`.
    """

    def __init__(self, path: Path | str, command: str, reads: Mapping[str, object]) -> None:
        self._path = path = Path(path)
        self._command = command
        self._saved: Artifact | None = None
        if path.suffix.lower() != ".json":
            raise InputError(f"--out must end in .json, so that --plan can read it: {path}")
        check_out(path, reads)
        if path.is_dir() or (path.exists() and path.stat().st_size):
            try:
                self._saved = Artifact.read(path)
            except InputError as error:
                raise InputError(f"--out would overwrite another file: {error}") from None

    def save(
        self, artifact: Artifact, *, job: str, trials: int, improved: bool, finished: bool = False
    ) -> bool:
        """Whether it was written: an unfinished run never replaces a program that has shown more.

        Args:
            artifact: The best so far, with its `held_out` figures once they are measured.
            job: Equal for reruns of one command.
            trials: How many this run has been through.
            improved: Whether it beat the starting program.
            finished: Whether the run reached its end.
        """
        progress = {"job": job, "trials": trials, "improved": improved, "finished": finished}
        figures = artifact.figures | {
            self._command: artifact.figures.get(self._command, {}) | progress
        }
        artifact = artifact.model_copy(update={"figures": figures})
        if self._saved and not finished and not self._is_ahead(artifact, self._saved):
            return False
        artifact.write(self._path)
        self._saved = artifact
        return True

    def _is_ahead(self, artifact: Artifact, saved: Artifact) -> bool:
        new, old = artifact.figures[self._command], saved.figures.get(self._command)
        if not isinstance(old, dict) or old.get("job") != new["job"]:
            return bool(new["improved"])
        # A resumed run passes through the same trials again, and has caught up at the same count.
        measured = [bool(item.figures.get("held_out")) for item in (artifact, saved)]
        return (new["trials"], measured[0]) >= (old.get("trials", 0), measured[1])
