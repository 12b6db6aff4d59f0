"""Writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from abduce.errors import InputError


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole and on disk."""
    target = path.resolve()
    named = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = _open_draft(named)
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            os.fsync(descriptor)
            if draft != named:
                # Only with a dir_fd does Python call linkat, which can follow /proc's link.
                os.link(draft, named, src_dir_fd=descriptor, follow_symlinks=True)
            named.replace(target)
        finally:
            os.close(descriptor)
            named.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def _open_draft(named: Path) -> tuple[int, Path]:
    """Where Linux allows it, a file with no name, of which not even a kill leaves a trace."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            descriptor = os.open(named.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
            return descriptor, Path(f"/proc/self/fd/{descriptor}")
    return os.open(named, os.O_CREAT | os.O_WRONLY, 0o666), named
