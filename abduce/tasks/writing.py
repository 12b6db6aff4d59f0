"""Writes a file whole or not at all, and never widens who may read it."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from abduce.errors import InputError

_EXPORT_MARKS = (b"# Found by abduce", b"ABDUCE_TABLE")
_MAX_EXPORT_BYTES = 2**24


def write_atomically(path: Path, text: str, *, made_from: Path | None = None) -> None:
    with replacing(path, made_from=made_from) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def export_rule(path: Path, source: str, *, made_from: Path | None = None) -> None:
    require_exportable(path)
    write_atomically(path, source, made_from=made_from)


def require_exportable(path: Path) -> None:
    """Raises unless `path` names a Python file that is new, or that abduce exported."""
    if path.suffix != ".py":
        raise InputError(f"a rule is exported only as Python, so {path} must end in .py")
    require_writable(path)
    with _reporting(path):
        if path.exists():
            with path.open("rb") as file:
                content = file.read(_MAX_EXPORT_BYTES)
            if content and not any(map(content.__contains__, _EXPORT_MARKS)):
                raise InputError(f"{path} is not a rule that abduce exported: name another file")


def require_writable(path: Path) -> None:
    """Raises if `path` may not be written. Call it before work that takes time or money."""
    with _reporting(path):
        if path.exists():
            if not path.is_file():
                raise InputError(f"cannot write {path}: it is not a regular file")
            # The mode counts too, since root may write anything.
            if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
                raise InputError(f"cannot write {path}: it is read-only")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: no file can be made in {folder}")


@contextmanager
def replacing(path: Path, *, made_from: Path | None = None) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole and on disk.

    It keeps the owner, group and permissions of the file that it replaces. It is closed to the
    group or the others if `made_from`, the file whose data it holds, is.
    """
    require_writable(path)
    with _reporting(path):
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft(target, private=target.exists()) as (descriptor, draft, name):
            keeps_owner = not target.exists() or _take_over(descriptor, target)
            if made_from:
                _restrict(descriptor, made_from.stat(), is_new=not target.exists())
            yield draft
            os.fsync(descriptor)
            if draft != name:
                # Only with a dir_fd does Python call linkat, which can follow /proc's link.
                os.link(draft, name, src_dir_fd=descriptor, follow_symlinks=True)
            if keeps_owner:
                name.replace(target)
            else:
                _overwrite(target, name)


@contextmanager
def scratch_file() -> Iterator[Path]:
    """A private file in the folder for temporary files, which is gone afterwards."""
    with _draft(Path(tempfile.gettempdir(), "abduce"), private=True) as (_, draft, _):
        yield draft


@contextmanager
def _draft(target: Path, private: bool) -> Iterator[tuple[int, Path, Path]]:
    """An empty file beside `target`: its descriptor, a path to it, and a name that it may take.

    Where Linux allows it, the file has no name yet, so that not even a kill leaves a trace.
    """
    name = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:8]}.part")
    mode = 0o600 if private else 0o666
    descriptor, path = None, name
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            descriptor = os.open(name.parent, os.O_TMPFILE | os.O_WRONLY, mode)
            path = Path(f"/proc/self/fd/{descriptor}")
    if descriptor is None:
        descriptor = os.open(name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
    try:
        yield descriptor, path, name
    finally:
        os.close(descriptor)
        name.unlink(missing_ok=True)


def _take_over(descriptor: int, old: Path) -> bool:
    """Gives a draft the permissions of `old`. False if it may not have its owner and group."""
    status = old.stat()
    try:
        os.fchown(descriptor, status.st_uid, status.st_gid)
    except OSError:
        os.fchmod(descriptor, 0o600)
        return False
    if hasattr(os, "listxattr"):  # Linux keeps access control lists there
        with suppress(OSError):
            for name in os.listxattr(old):
                with suppress(OSError):
                    os.setxattr(descriptor, name, os.getxattr(old, name))
    with suppress(OSError):  # a FAT drive has no modes
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
    return True


def _restrict(descriptor: int, source: os.stat_result, is_new: bool) -> None:
    """Closes a draft to those who cannot read its source."""
    if source.st_mode & stat.S_IROTH:
        return
    if is_new and source.st_mode & stat.S_IRGRP:
        with suppress(OSError):
            os.fchown(descriptor, -1, source.st_gid)
    own = os.fstat(descriptor)
    is_for_group = source.st_mode & stat.S_IRGRP and own.st_gid == source.st_gid
    with suppress(OSError):
        os.fchmod(descriptor, own.st_mode & (0o770 if is_for_group else 0o700))


def _overwrite(target: Path, draft: Path) -> None:
    """Only writing into another user's file keeps it theirs. If that fails, the draft is kept."""
    whole = draft.rename(draft.with_suffix(".whole"))
    try:
        with whole.open("rb") as source, target.open("r+b") as file:
            shutil.copyfileobj(source, file)
            file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}. A whole copy is in {whole}") from None
    whole.unlink()


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
