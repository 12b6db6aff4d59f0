"""The caller's end of a fork server and of one job on it."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from abduce.errors import InputError, StoppedError
from abduce.sandbox.libraries import package_paths, private_folders
from abduce.sandbox.limits import LATE, Limits, ProgramError, explain_exit
from abduce.sandbox.worker import OUT_OF_MEMORY, STOP, STOP_AND_REPORT

PATIENCE = 60.0
"""Seconds allowed for steps that run none of the program's code."""

# `worker` is imported as a top-level package, so the server loads nothing else of abduce.
_BOOT = "import sys; sys.path.append(sys.argv[1]); from worker.server import main; main()"
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "TZ": "UTC",
    # A BLAS thread pool does not survive a fork.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME")


class ServerLostError(StoppedError):
    def __init__(self) -> None:
        super().__init__("The sandbox's server stopped, or could not start.")


class Server:
    """One server process, used by one thread at a time. It exits once `control` is closed."""

    def __init__(
        self, limits: Limits, modules: Sequence[str] = (), libraries: tuple[str, ...] = ()
    ) -> None:
        self.limits = limits
        self.has_scipy = "scipy" in modules
        self._fault: str | None = None
        inherited = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
        settings = {
            "packages": package_paths(libraries),
            "private": private_folders(),
            "memory_bytes": limits.memory_mb * 2**20,
            "modules": modules,
            "forget": list(inherited),
        }
        self.control, theirs = socket.socketpair()
        self.control.settimeout(PATIENCE)
        with theirs:
            theirs.setblocking(True)  # Whatever the caller's default timeout is.
            self.process = subprocess.Popen(
                [sys.executable, "-SP", "-Xutf8", "-c", _BOOT, str(Path(__file__).parent)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=_ENVIRONMENT | inherited,
                start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
            )
        with suppress(OSError):  # The first use finds that the server is lost.
            self.control.sendall(json.dumps(settings).encode() + b"\n")

    def fault(self) -> str:
        """What the start-up probe found wrong with confinement; empty if nothing."""
        if self._fault is None:
            self._fault = self._reply()
        return self._fault

    @contextmanager
    def job(self, request: bytes, modules: Sequence[str]) -> Iterator["Job"]:
        """Starts a process on `request`, which bypasses the server so no later fork inherits it."""
        self.fault()
        channels: list[int] = []
        with suppress(OSError):
            self.control.sendall(json.dumps(modules).encode())
            _, channels, _, _ = socket.recv_fds(self.control, 1, 1)
        if not channels:
            raise ServerLostError
        with socket.socket(fileno=channels[0]) as channel:
            channel.set_inheritable(False)
            channel.settimeout(PATIENCE)
            started = b""
            with suppress(OSError):
                channel.sendall(request)
                channel.shutdown(socket.SHUT_WR)
                started = channel.recv(1)
            if not started:
                if self.exit_status() == OUT_OF_MEMORY:
                    raise InputError(
                        f"The inputs do not fit in the sandbox's {self.limits.memory_mb} MB."
                    )
                raise ServerLostError
            job = Job(self, channel)
            try:
                yield job
            finally:
                if job.status is None:
                    with suppress(OSError):
                        self.control.sendall(STOP)

    def exit_status(self) -> int:
        """Ends the job's process if it still runs, and says how it ended."""
        with suppress(OSError):
            self.control.sendall(STOP_AND_REPORT)
        return int(self._reply())

    def kill(self) -> None:
        """Ends the server and its job. Any thread may call it."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses for zombies.
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _reply(self) -> str:
        line = b""
        with suppress(OSError):
            while not line.endswith(b"\n") and (more := self.control.recv(4096)):
                line += more
        if not line.endswith(b"\n"):
            raise ServerLostError
        return line.decode().strip()


class Job:
    """The output of one program's process. Reading raises `ProgramError` once that has failed."""

    def __init__(self, server: Server, channel: socket.socket) -> None:
        self.status: int | None = None
        self._server = server
        self._channel = channel
        self._unread = bytearray()

    def line(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        limit = self._server.limits.output_bytes
        searched = 0
        while (end := self._unread.find(b"\n", searched, limit)) < 0:
            if (searched := len(self._unread)) >= limit:
                raise ProgramError(f"Too large: the result is more than {limit:,} bytes of JSON.")
            if not (more := self.read(deadline)):
                raise explain_exit(0, self._server.limits)
            self._unread += more
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    def read(self, deadline: float) -> bytes:
        """The next bytes, or none once the process has exited cleanly."""
        try:
            # Past the deadline, take what is there already: the delay may have been ours.
            self._channel.settimeout(max(deadline - time.monotonic(), 0))
            if data := self._channel.recv(2**16):
                return data
        except (TimeoutError, BlockingIOError):
            raise ProgramError(LATE, transient=True) from None
        self.status = self._server.exit_status()
        if self.status:
            raise explain_exit(self.status, self._server.limits)
        return b""
