"""What a program may use, and how it is told that it used more."""

import signal
from dataclasses import dataclass, fields

from abduce.errors import InputError
from abduce.sandbox.worker import OUT_OF_MEMORY

LATE = "Timeout: the program did not finish in time."
GIVEN_UP = "Timeout: the program was given up, since it kept running out of time."
TIME_SHARES = (1, 1 / 4, 1 / 16)
"""The share of the time limits that an input gets after 0, 1, and more timeouts in a row."""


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


class Timeouts:
    """Keeps a program that loops from costing the full time limit on input after input."""

    def __init__(self) -> None:
        self.in_a_row = 0
        self._total = 0

    def add(self, error: ProgramError) -> None:
        if str(error).startswith("Timeout"):
            self.in_a_row += 1
            self._total += 1

    @property
    def share(self) -> float:
        return TIME_SHARES[min(self.in_a_row, len(TIME_SHARES) - 1)]

    def are_too_many(self, tried: int) -> bool:
        """Eight more than the inputs that it finished, or twenty and one in fifty of those."""
        finished = tried - self._total
        return self._total >= min(8 + finished, 20 + finished // 50)


def explain_exit(status: int, limits: Limits) -> ProgramError:
    """`status` is an exit status, or a signal's number negated."""
    if status == -signal.SIGPROF:
        return ProgramError("Timeout: the program ran out of CPU time. It may loop forever.")
    if status == OUT_OF_MEMORY:
        return ProgramError(f"MemoryError: the program needs more than {limits.memory_mb} MB.")
    if status == -signal.SIGKILL:
        return ProgramError("Killed: the program's process was stopped.", transient=True)
    return ProgramError("Crash: the program's process ended without returning a value.")
