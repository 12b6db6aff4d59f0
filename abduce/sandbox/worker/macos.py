"""Seatbelt, through the call that sandbox-exec makes."""

import ctypes
import errno
import json
import os
import resource
import signal
from pathlib import Path

from . import OUT_OF_MEMORY, Layer

POLL_SECONDS = 0.02


def profile(readable: list[str]) -> str:
    rules = " ".join(
        f"({'subpath' if path.is_dir() else 'literal'} {json.dumps(str(path), ensure_ascii=False)})"
        for path in (Path(entry).resolve() for entry in readable)
    )
    return (
        "(version 1) (deny default) (deny process-info*) (allow process-info* (target self)) "
        '(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os") '
        '(sysctl-name "kern.hostname") (sysctl-name "kern.version")) '
        f"(allow file-read-metadata) (allow file-read* file-map-executable {rules})"
    )


def layers(readable: list[str], memory_bytes: int) -> dict[str, Layer]:
    system = ctypes.CDLL(None)
    rules = profile(readable).encode()

    def limit_memory() -> None:
        """macOS does not hold a process to RLIMIT_AS, so its peak size, in bytes, is polled."""
        most = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + memory_bytes

        def check(*_: object) -> None:
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > most:
                os._exit(OUT_OF_MEMORY)

        signal.signal(signal.SIGVTALRM, check)
        signal.setitimer(signal.ITIMER_VIRTUAL, POLL_SECONDS, POLL_SECONDS)

    def seatbelt() -> None:
        error = ctypes.c_char_p()
        if system.sandbox_init(rules, ctypes.c_uint64(0), ctypes.byref(error)):
            raise OSError(errno.EPERM, " ".join((error.value or b"").decode().split()))

    return {"the memory limit": limit_memory, "Seatbelt": seatbelt}
