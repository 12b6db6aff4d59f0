"""What counts as a right answer, for eval, compile and tune alike."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import TypeAlias

from abduce.cache.makeup import makeup
from abduce.errors import InputError
from abduce.eval.dataset import Problem
from abduce.tasks import KINDS, Value
from abduce.tasks.plugins import extensions

Compare: TypeAlias = Callable[[Value, Value], bool | float]
"""Takes the answer wanted and the answer given. Returns a bool, or a grade from 0 to 1."""

DEFAULT_TOLERANCE = "0.0001%"


@dataclass(frozen=True)
class Metric:
    """How an answer is graded, and how many attempts count. Make one with `Metric.of`."""

    name: str = "exact"
    """Tells one metric from another in a run folder or a job's name."""
    attempts: int = 2
    compare: Compare | None = field(default=None, compare=False, repr=False)
    """None asks for the same answer, as the task's kind defines that."""

    @classmethod
    def of(cls, metric: "MetricLike" = None, attempts: int = 2) -> "Metric":
        """From the `metric` and `attempts` that a user gave.

        Args:
            metric: A function of (wanted, got); built-in names between commas (exact,
                ignore-case, ignore-spaces, tolerance=0.01, tolerance=1%); or the name of an
                entry point in the group abduce.metrics.
            attempts: 1 scores the first attempt, and 2 the better of two.

        Example:
            >>> Metric.of("ignore-case,ignore-spaces").compare("Li Wen", "liwen")
            True
        """
        if attempts not in (1, 2):
            raise InputError(f"attempts must be 1 or 2, not {attempts!r}")
        if callable(metric):
            name = getattr(metric, "__name__", type(metric).__name__).strip("<>")
            return cls(f"{name} {makeup(metric)[:12]}", attempts, metric)
        if not isinstance(metric, str | None):
            raise InputError("metric must be a name, or a function of (wanted, got)")
        names = sorted({"".join(part.split()) for part in (metric or "exact").split(",")})
        return cls(",".join(names), attempts, _named(names))

    def check(self, problems: Iterable[Problem]) -> None:
        """Raises `InputError`, before anything is spent, if it cannot grade a right answer."""
        for problem in problems if self.compare else ():
            grader = Grader(problem, self)
            for index, answer in enumerate(problem.answers or ()):
                grader.best(index, [answer])
                for error in grader.errors:
                    raise InputError(
                        f"the metric raised {error} on the right answer of task "
                        f"{problem.task.id}. It is called as metric(wanted, got)"
                    )


MetricLike: TypeAlias = Compare | str | None
EXACT = Metric()


class Grader:
    """Grades answers to one problem, each distinct answer once."""

    def __init__(self, problem: Problem, metric: Metric = EXACT) -> None:
        self.problem = problem
        self.metric = metric
        self.errors: set[str] = set()
        """What the metric raised. A model can answer anything, so such an answer is just wrong."""
        self.grades: list[dict[str, float]] = [{} for _ in problem.task.test]
        """For each test input, the answers graded so far, by their kind's key."""
        self._keys: dict[int, tuple[Value, str]] = {}

    def best(self, index: int, values: Iterable[Value]) -> float:
        """The highest grade of these answers to a test input; 0 if the answer is withheld."""
        if self.problem.answers is None:
            return 0
        key, wanted = self._key, self.problem.answers[index]
        grades, best = self.grades[index], 0.0
        if self.metric.compare is None:
            if not grades:
                grades[key(wanted)] = 1
            return int(any(key(value) in grades for value in values))
        for value in values:
            if (name := key(value)) not in grades:
                grades[name] = self._graded(self.metric.compare, wanted, value)
            best = max(best, grades[name])
        return best

    def _key(self, value: Value) -> str:
        """A grid's key is slow to make. Keeping the value keeps its id from being used again."""
        if id(value) not in self._keys:
            self._keys[id(value)] = value, self.problem.task.kind.key(value)
        return self._keys[id(value)][1]

    def _graded(self, compare: Compare, wanted: Value, got: Value) -> float:
        try:
            grade = compare(wanted, got)
        except Exception as error:
            self.errors.add(f"{type(error).__name__}: {str(error)[:200]}")
            return 0
        # NumPy's bool is not a number to Python, but it converts to one.
        if hasattr(grade, "__float__") and not getattr(grade, "ndim", 0) and 0 <= grade <= 1:
            return float(grade)
        raise InputError(
            f"the metric gave {repr(grade)[:80]} on task {self.problem.task.id}: it must give a "
            "bool, or a number from 0 to 1"
        )


@dataclass
class _Lenient:
    """The built-in metrics, which combine. They reach into lists and objects."""

    ignore_case: bool = False
    ignore_spaces: bool = False
    tolerance: Decimal | None = None
    is_relative: bool = False

    def __call__(self, wanted: Value, got: Value) -> bool:
        if isinstance(wanted, list) and isinstance(got, list):
            return len(wanted) == len(got) and all(map(self, wanted, got))
        if isinstance(wanted, dict) and isinstance(got, dict):
            return wanted.keys() == got.keys() and all(self(wanted[k], got[k]) for k in wanted)
        if isinstance(wanted, str) and isinstance(got, str):
            wanted, got = self._folded(wanted), self._folded(got)
        elif not {type(wanted), type(got)} <= {int, float}:
            return type(wanted) is type(got) and wanted == got
        same = KINDS["value"].key(wanted) == KINDS["value"].key(got)
        return same or self._is_near(wanted, got)

    def _folded(self, text: str) -> str:
        text = text.casefold() if self.ignore_case else text
        return "".join(text.split()) if self.ignore_spaces else text

    def _is_near(self, wanted: Value, got: Value) -> bool:
        if self.tolerance is None:
            return False
        try:
            # In decimal, so that 1.01 is within 0.01 of 1 as it is on paper.
            target, value = Decimal(str(wanted)), Decimal(str(got))
            return abs(value - target) <= self.tolerance * (abs(target) if self.is_relative else 1)
        except ArithmeticError:
            return False


METRICS = extensions(
    "abduce.metrics", dict.fromkeys(["exact", "ignore-case", "ignore-spaces", "tolerance"])
)


def _named(names: list[str]) -> Compare | None:
    lenient = _Lenient("ignore-case" in names, "ignore-spaces" in names)
    for name in names:
        word, has_amount, amount = name.partition("=")
        if word == "tolerance":
            amount = amount if has_amount else DEFAULT_TOLERANCE
            lenient.tolerance, lenient.is_relative = _tolerance(amount), amount.endswith("%")
        elif (outside := METRICS.named(name)) is not None:
            if names != [name] or not callable(outside):
                raise InputError(f"the metric {name} must be a function, and be named alone")
            return outside  # type: ignore[no-any-return]
    return None if lenient == _Lenient() else lenient


def _tolerance(amount: str) -> Decimal:
    try:
        number = Decimal(amount.removesuffix("%"))
        if number >= 0 and math.isfinite(number):
            return number / 100 if amount.endswith("%") else number
    except InvalidOperation:
        pass
    raise InputError(f"a tolerance is like tolerance=0.01 or tolerance=1%, not {amount!r}")
