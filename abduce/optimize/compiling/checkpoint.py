"""The file at --out, which holds the best program so far however a run ends."""

from pathlib import Path

from abduce.errors import InputError
from abduce.programs import Artifact


class Checkpoint:
    """An unfinished run never replaces a program with one that has shown less."""

    def __init__(self, path: Path, job: str) -> None:
        if path.suffix.lower() != ".json":
            raise InputError(f"--out must end in .json, so that --plan can read it: {path}")
        self._path = path
        self._job = job
        self._saved: Artifact | None = None
        if path.is_dir() or (path.exists() and path.stat().st_size):
            try:
                self._saved = Artifact.read(path)
            except InputError as error:
                raise InputError(f"--out would overwrite another file: {error}") from None

    def save(self, artifact: Artifact, *, finished: bool = False) -> bool:
        """Whether `artifact` was written."""
        if self._saved and not finished and not self._is_progress(artifact, self._saved):
            return False
        artifact.write(self._path)
        self._saved = artifact
        return True

    def _is_progress(self, artifact: Artifact, saved: Artifact) -> bool:
        new, old = artifact.figures["compile"], saved.figures.get("compile")
        if not isinstance(old, dict) or old.get("job") != self._job:
            return bool(new["improved"])
        # A resumed run passes through the same trials again, and has caught up at the same count.
        measured = [bool(item.figures.get("held_out")) for item in (artifact, saved)]
        return (new["trials"], measured[0]) >= (old.get("trials", 0), measured[1])
