"""The fork server. It never sees a program or an input: each fork reads its own.

On the control socket, the caller sends its settings and gets the probe's finding. Then, for each
job, it sends the modules to load with the job's socket attached, and later STOP or STOP_AND_REPORT.
"""

import gc
import json
import os
import resource
import signal
import socket
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from typing import NoReturn

from . import OUT_OF_MEMORY, STOP_AND_REPORT, jobs
from .confinement import Confinement


class PackageFinder:
    """Finds the allowed packages, since site-packages is not on the path."""

    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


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
    jobs.lower_limit(resource.RLIMIT_CORE, 0)
    confinement = Confinement(settings["packages"], settings["private"], settings["memory_bytes"])
    control.sendall(confinement.probe().encode() + b"\n")
    _load(settings["modules"])
    while True:
        modules, channels, _, _ = socket.recv_fds(control, 4096, 1)
        if not channels:
            return
        _load(json.loads(modules))
        if not (child := os.fork()):
            control.close()
            _work(confinement, channels[0])
        os.close(channels[0])
        try:
            order = control.recv(1)  # Also returns when the caller dies.
        finally:
            os.kill(child, signal.SIGKILL)
            _, status = os.waitpid(child, 0)
        if order == STOP_AND_REPORT:
            control.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def _load(modules: Sequence[str]) -> None:
    for name in modules:
        if name not in sys.modules:
            with suppress(ImportError):  # The program meets the error itself.
                import_module(name)
    gc.freeze()  # A collection in a fork would otherwise copy every page that it visits.


def _work(confinement: Confinement, channel: int) -> NoReturn:
    status = 1
    try:
        sys.dont_write_bytecode = True
        os.environ.clear()
        jobs.serve(channel, confinement.enter)
        status = 0
    except MemoryError:
        status = OUT_OF_MEMORY
    finally:
        os._exit(status)
