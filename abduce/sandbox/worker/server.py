"""The fork server. It never sees a program or an input: each fork reads its own.

On the control socket, the caller sends its settings and gets the probe's finding. Then, for each
job, it sends the modules to load, gets the socket of a confined fork, and ends with STOP or
STOP_AND_REPORT.
"""

import gc
import json
import os
import re
import resource
import signal
import socket
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

from . import OUT_OF_MEMORY, STOP_AND_REPORT, jobs
from .confinement import Confinement


class PackageFinder:
    """Finds the allowed packages, since site-packages is not on the path."""

    def __init__(self, paths: dict[str, str]) -> None:
        self._paths = {name: Path(path) for name, path in paths.items()}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not (own := self._paths.get(name)):
            return None
        if (file := own / "__init__.py" if own.is_dir() else own).exists():
            return spec_from_file_location(name, file)
        namespace = ModuleSpec(name, None)
        namespace.submodule_search_locations = [str(own)]
        return namespace

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Many libraries look their own version up when they are imported."""
        from importlib.metadata import PathDistribution

        wanted = re.sub(r"[-.]", "_", context.name or "").lower()
        for name, path in self._paths.items():
            if name.endswith(".dist-info") and wanted in ("", name.partition("-")[0].lower()):
                yield PathDistribution(path)


def main() -> None:
    sys.path.remove(sys.argv.pop())
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with control.makefile("rb") as reader:
        settings = json.loads(reader.readline())
    sys.meta_path.append(PackageFinder(settings["packages"]))
    warnings.simplefilter("ignore")
    # Ignored and blocked signals are inherited from the caller.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in (signal.SIGPROF, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for name in settings["forget"]:
        del os.environ[name]
    confinement = Confinement(settings["packages"], settings["private"], settings["memory_bytes"])
    try:
        control.sendall(confinement.probe().encode() + b"\n")
        _load(settings["modules"])
        _serve(control, confinement)
    finally:
        os.killpg(0, signal.SIGKILL)  # The caller has gone: take the forks along.


def _serve(control: socket.socket, confinement: Confinement) -> None:
    """Forking, confining and reaping all happen while the caller or another fork is busy."""
    spare, channel = _fork(control, confinement)
    stopped = []
    while modules := control.recv(4096):
        if _load(json.loads(modules)):
            channel.close()
            os.kill(spare, signal.SIGKILL)
            stopped.append(spare)
            spare, channel = _fork(control, confinement)
        with channel:
            socket.send_fds(control, [b"."], [channel.fileno()])
        working, (spare, channel) = spare, _fork(control, confinement)
        while stopped:
            os.waitpid(stopped.pop(), 0)
        order = control.recv(1)
        os.kill(working, signal.SIGKILL)
        if order == STOP_AND_REPORT:
            control.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(working, 0)[1]))
        else:
            stopped.append(working)


def _load(modules: Sequence[str]) -> bool:
    """Whether anything new was loaded."""
    before = len(sys.modules)
    for name in modules:
        if name not in sys.modules:
            with suppress(Exception):  # The program meets the error itself.
                import_module(name)
    return len(sys.modules) > before


def _fork(control: socket.socket, confinement: Confinement) -> tuple[int, socket.socket]:
    gc.freeze()  # A collection in the fork would otherwise copy every page that it visits.
    callers, forks = socket.socketpair()
    channel = forks.detach()
    if child := os.fork():
        os.close(channel)
        return child, callers
    status = 1
    try:
        os.close(control.fileno())
        os.close(callers.fileno())
        sys.dont_write_bytecode = True
        confinement.enter()
        jobs.serve(channel)
        status = 0
    except MemoryError:
        status = OUT_OF_MEMORY
    finally:
        os._exit(status)
