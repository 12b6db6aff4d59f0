"""Puts a process under the system's restrictions, and proves that they hold."""

import os
import socket
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from . import Layer


class Confinement:
    def __init__(self, packages: dict[str, str], private: list[str], memory_bytes: int) -> None:
        self._layers: dict[str, Layer] = {}
        readable = list(_readable(packages, private))
        if sys.platform == "linux":
            from . import linux

            self._layers = linux.layers(readable, memory_bytes)
        elif sys.platform == "darwin":
            from . import macos

            self._layers = macos.layers(readable, memory_bytes)

    def enter(self) -> None:
        """Cannot be undone. Raises if a layer that passed the probe fails now."""
        for layer in self._layers.values():
            layer()

    def probe(self) -> str:
        """What a confined process can still do, and why; empty if nothing.

        Layers that this system lacks are dropped, so that the rest still apply.
        """
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                os.write(writer, "\n".join([*self._findings(), "done"]).encode())
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as report:
            findings = report.read().splitlines()
        os.waitpid(child, 0)
        if not findings:
            self._layers = {}
            return "the probe's process died"
        for finding in findings:
            self._layers.pop(finding.partition(" is unavailable")[0], None)
        return "; ".join(findings[:-1])

    def _findings(self) -> Iterator[str]:
        server = os.getppid()
        for name, layer in self._layers.items():
            try:
                layer()
            except OSError as error:
                yield f"{name} is unavailable ({error.strerror})"
        attempts: dict[str, Callable[[], object]] = {
            "read files": lambda: os.open(__file__, os.O_RDONLY),
            "write files": lambda: os.open(os.devnull, os.O_WRONLY),
            "use the network": lambda: socket.socket().bind(("127.0.0.1", 0)),
            "send signals": lambda: os.kill(server, 0),
            "start processes": lambda: os.fork() or os._exit(0),
        }
        if possible := [name for name, attempt in attempts.items() if _succeeds(attempt)]:
            yield f"a program could {', '.join(possible)}"


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def _readable(packages: dict[str, str], private: list[str]) -> Iterator[str]:
    """The standard library, the allowed packages, and the shared libraries that they link to."""
    roots = [Path(entry) for entry in sys.path]
    roots += map(Path, packages.values())
    roots += map(Path, ("/etc/ld.so.cache", "/usr/share/zoneinfo"))
    if sys.platform == "darwin":
        roots += map(Path, ("/usr/lib", "/System/Library"))
    else:
        multiarch = f"/usr/lib/{os.uname().machine}-linux-gnu"
        roots.append(Path(multiarch) if Path(multiarch).is_dir() else Path("/usr/lib"))
        roots.append(Path("/usr/lib64"))
    roots = [root.resolve() for root in roots if root.exists()]
    hidden = set(map(Path, private)) - set(roots)
    for root in roots:
        yield from _without(root, hidden)
    # Conda keeps its shared libraries here, beside much else.
    yield from (str(file) for file in Path(sys.base_prefix, "lib").glob("lib*.*") if file.is_file())


def _without(path: Path, hidden: set[Path]) -> Iterator[str]:
    """Rules cover whole trees, so a tree that holds a hidden folder is listed part by part."""
    if not (inside := {folder for folder in hidden if folder.is_relative_to(path)}):
        yield str(path)
    elif path not in inside:
        for child in path.iterdir():
            if not (child.is_symlink() and child.is_dir()):
                yield from _without(child, inside)
