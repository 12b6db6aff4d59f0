"""The file at --out, which holds the best program so far however a run ends."""

from pathlib import Path

from abduce.programs import Artifact


class Checkpoint:
    """An unfinished run never replaces a program with one that has shown less."""

    def __init__(self, path: Path, job: str, saved: Artifact | None) -> None:
        self._path = path
        self._job = job
        self._saved = saved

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
