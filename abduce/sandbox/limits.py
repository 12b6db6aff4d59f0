"""What a program may use, and how it is told that it used more."""

import signal
from dataclasses import dataclass, fields

from abduce.errors import InputError
from abduce.sandbox.worker import OUT_OF_MEMORY

LATE = "Timeout: the program did not finish in time."


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 2.0
    """For one input of `run`, or one script."""
    wall_seconds: float = 10.0
    """The same, for a program that blocks. Generous, so that a busy machine does not reach it."""
    row_seconds: float = 0.5
    """CPU time for one row of `map`, which gets twice as much wall time."""
    memory_mb: int = 512
    """On top of the interpreter and its libraries."""
    output_bytes: int = 2**20
    """For one returned value, as JSON."""
    printed_bytes: int = 8000
    """How much of a script's output is kept: its start and its end."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if not getattr(self, field.name) > 0:
                raise InputError(f"The sandbox limit {field.name} must be above zero.")


class ProgramError(Exception):
    """A program's process ended, or was ended, before it had answered."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


def explain_exit(status: int, limits: Limits) -> ProgramError:
    """`status` is an exit status, or a signal's number negated."""
    if status == -signal.SIGPROF:
        return ProgramError("Timeout: the program ran out of CPU time. It may loop forever.")
    if status == OUT_OF_MEMORY:
        return ProgramError(f"MemoryError: the program needs more than {limits.memory_mb} MB.")
    if status == -signal.SIGKILL:
        return ProgramError("Killed: the program's process was stopped.", transient=True)
    return ProgramError("Crash: the program's process ended without returning a value.")
