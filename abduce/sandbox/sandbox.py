"""The three ways to run a program: on a task's inputs, on a table's rows, and as a script."""

import json
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self, TypeVar

from abduce.errors import InputError, StoppedError
from abduce.sandbox.connection import Job, Server
from abduce.sandbox.libraries import NUMPY, allowed_libraries, import_names, modules_for
from abduce.sandbox.limits import GIVEN_UP, Limits, ProgramError, Timeouts
from abduce.sandbox.pool import Pool
from abduce.sandbox.replies import Batch, read_batch, read_printed
from abduce.sandbox.worker import MAX_BATCH
from abduce.sandbox.worker.program import Program
from abduce.tasks import Value

T = TypeVar("T")

OPT_IN = "ABDUCE_ALLOW_UNCONFINED"
BATCH_SHARE = 1 / 5
"""The share of one row's time after which a batch is given up, to be redone row by row."""
MAP_OUTPUTS = 128
"""One call of `map` may return this many times `Limits.output_bytes`."""


@dataclass(frozen=True)
class Outcome:
    value: Value = None
    """The JSON form of what the function returned."""
    error: str | None = None
    """Short, and the same on every run, since it enters cached prompts."""
    transient: bool = False
    """The failure may not repeat, so it should not be cached."""

    @property
    def is_timeout(self) -> bool:
        return (self.error or "").startswith("Timeout")


class Mapped(NamedTuple):
    values: list[Value]
    """One for each row; None where the row failed."""
    errors: dict[int, str]


class Sandbox:
    """Thread-safe. Calls from several threads run on several cores.

    `trusted` marks abduce's own programs, which run even where they cannot be confined. For any
    other program, each method raises as `require_confinement` does.
    """

    def __init__(
        self,
        limits: Limits = Limits(),  # noqa: B008
        *,
        libraries: Sequence[str] = (),
        allow_unconfined: bool = False,
    ) -> None:
        self.limits = limits
        self.libraries = import_names(tuple(libraries))
        """What programs may import besides NumPy, SciPy and the standard library."""
        self._allow_unconfined = allow_unconfined
        self._pool = Pool(limits, self.libraries)
        weakref.finalize(self, self._pool.close)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def key(self) -> dict[str, Value]:
        """All that a result depends on besides the program and its input, for cache keys."""
        return vars(self.limits) | ({"libraries": self.libraries} if self.libraries else {})

    def warm(self, *, as_array: bool = False) -> None:
        """Starts a server without waiting for it. With `as_array`, it loads NumPy too."""
        if hasattr(os, "fork"):
            self._pool.warm(NUMPY if as_array else ())

    def require_confinement(self) -> None:
        """Raises `InputError` unless programs are confined here, or the user has opted in."""
        self._use(lambda _: None, (), trusted=False)

    def run(
        self,
        program: str,
        inputs: Sequence[Value],
        *,
        as_array: bool = False,
        trusted: bool = False,
        afresh: bool = True,
    ) -> list[Outcome]:
        """One outcome for each input. With `afresh`, the source is executed anew for each."""
        if trusted and not hasattr(os, "fork"):
            return [_outcome(_run_here(program, [value], as_array)) for value in inputs]
        outcomes: list[Outcome] = []
        timeouts = Timeouts()
        modules = modules_for(program, as_array, self.libraries)

        def work(server: Server) -> None:
            # A process with less time gets one input, so that the next has all of it again.
            batch = list(inputs[len(outcomes) : len(outcomes) + 1 if timeouts.in_a_row else None])
            share = timeouts.share
            request = self._request("run", program, batch, as_array, share=share, afresh=afresh)
            with server.job(request, modules) as job:
                for _ in batch:
                    line = job.line(self.limits.wall_seconds * share)
                    outcomes.append(_outcome(read_batch(line, 1)))
                    timeouts.in_a_row = 0

        try:
            while len(outcomes) < len(inputs):
                try:
                    self._use(work, modules, trusted)
                except ProgramError as error:
                    outcomes.append(Outcome(error=str(error), transient=error.transient))
                    timeouts.add(error)
                    if timeouts.are_too_many(len(outcomes)):
                        outcomes += [Outcome(error=GIVEN_UP)] * (len(inputs) - len(outcomes))
        except StoppedError as error:
            outcomes += [Outcome(error=str(error), transient=True)] * (len(inputs) - len(outcomes))
        return outcomes

    def script(self, code: str, variables: Mapping[str, Value], *, as_array: bool = False) -> str:
        """What `code` prints, then the value of a last bare expression, then any error.

        Each variable is a list of values, which `as_array` turns into a list of arrays.
        """
        request = self._request("script", code, dict(variables), as_array)
        modules = ["ast", *modules_for(code, as_array, self.libraries)]

        def work(server: Server) -> str:
            with server.job(request, modules) as job:
                return read_printed(job, self.limits)

        return self._use(work, modules, trusted=False)

    def map(self, program: str, rows: Sequence[Value], *, trusted: bool = False) -> Mapped:
        """Calls the function on every row, with the source executed once, not once a row.

        Rows are answered in batches. When one is lost, its rows are redone singly to find the
        culprit. Raises `StoppedError` if the sandbox itself fails, which is no fault of a row.
        """
        if trusted and not hasattr(os, "fork"):
            return Mapped(*_run_here(program, rows, as_array=False))
        values: list[Value] = []
        errors: dict[int, str] = {}
        modules = modules_for(program, False, self.libraries)
        singly_until = 0
        timeouts = Timeouts()
        allowance = MAP_OUTPUTS * self.limits.output_bytes

        def fail(error: str, count: int) -> None:
            errors.update(dict.fromkeys(range(len(values), len(values) + count), error))
            values.extend([None] * count)

        def answer(job: Job, end: int, seconds: float) -> None:
            nonlocal allowance
            while len(values) < end:
                line = job.line(2 * seconds)
                if (allowance := allowance - len(line)) < 0:
                    fail("Too large: earlier rows used up the output.", len(rows) - len(values))
                    return
                more, failed = read_batch(line, end - len(values))
                errors.update({len(values) + index: error for index, error in failed.items()})
                values.extend(more)
                timeouts.in_a_row = 0

        def work(server: Server) -> None:
            nonlocal singly_until
            singly = len(values) < singly_until or timeouts.in_a_row > 0
            end = len(values) + 1 if timeouts.in_a_row else singly_until if singly else len(rows)
            seconds = self.limits.row_seconds * (1 if singly else BATCH_SHARE)
            batch = list(rows[len(values) : end])
            cpu = seconds * timeouts.share
            request = self._request("map", program, batch, singly=singly, row_seconds=cpu)
            with server.job(request, modules) as job:
                if error := _load_error(job, self.limits):
                    fail(error, len(rows) - len(values))
                    return
                try:
                    answer(job, end, seconds)
                except ProgramError as lost:
                    if singly:
                        fail(str(lost), 1)
                        timeouts.add(lost)
                    else:
                        singly_until = min(len(values) + MAX_BATCH, len(rows))

        while len(values) < len(rows):
            self._use(work, modules, trusted)
            if timeouts.are_too_many(len(values)):
                fail(GIVEN_UP, len(rows) - len(values))
        return Mapped(values, errors)

    def close(self) -> None:
        """Stops the servers and what they are running. A later call starts new ones."""
        self._pool.close()

    def _use(self, work: Callable[[Server], T], modules: Sequence[str], trusted: bool) -> T:
        if not hasattr(os, "fork"):
            raise InputError("Model-written code needs Linux or macOS. On Windows, use WSL 2.")

        def checked(server: Server) -> T:
            # Each server has its own probe: one that starts later may be less lucky.
            if (fault := server.fault()) and not (trusted or self._allow_unconfined):
                raise InputError(
                    f"Model-written code cannot be confined on this machine: {fault}. "
                    f"To run it anyway, with access to your files and network, set {OPT_IN}=1."
                )
            return work(server)

        return self._pool.use(checked, modules)

    def _request(
        self,
        mode: str,
        source: str,
        inputs: Value,
        as_array: bool = False,
        *,
        share: float = 1,
        **options: float,
    ) -> bytes:
        request = {
            "mode": mode,
            "source": source,
            "inputs": inputs,
            "as_array": as_array,
            "seconds": self.limits.cpu_seconds * share,
            "output_bytes": self.limits.output_bytes,
        }
        return json.dumps(request | options, check_circular=False).encode()


def shared() -> Sandbox:
    """The process-wide sandbox. It is closed at exit, and a forked child gets its own servers."""
    return _shared(os.environ.get(OPT_IN) == "1", allowed_libraries())


@cache
def _shared(allow_unconfined: bool, libraries: tuple[str, ...]) -> Sandbox:
    return Sandbox(libraries=libraries, allow_unconfined=allow_unconfined)


def _outcome(batch: Batch) -> Outcome:
    values, errors = batch
    return Outcome(values[0], errors.get(0))


def _load_error(job: Job, limits: Limits) -> str | None:
    try:
        return _outcome(read_batch(job.line(limits.wall_seconds), 1)).error
    except ProgramError as error:
        return str(error)


def _run_here(source: str, inputs: Sequence[Value], as_array: bool) -> Batch:
    """For trusted programs on a system with no fork: in this process, with no limits."""
    if not inputs:
        return [], {}
    line = Program(source, as_array).answer(json.loads(json.dumps(inputs)))
    return read_batch(line, len(inputs))
