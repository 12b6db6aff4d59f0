"""The four optimizers, each a way to choose which prompts to try, and the most each can cost."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from abduce.errors import InputError
from abduce.eval import Problem
from abduce.models import Models
from abduce.optimize.compiling import demos, gepa, mipro
from abduce.optimize.compiling.trials import Reflector, Trials
from abduce.programs.estimate import Item, estimate
from abduce.signatures.feedback import MAX_INSTRUCTION_CHARACTERS


class Optimizer(NamedTuple):
    run: Callable[["Search"], None]
    most_reflections: Callable[["Search"], int] = lambda search: 0
    reflects: bool = False
    """Whether it calls the config's `reflect` model."""


class Search:
    """An optimizer with its inputs. It makes the same requests every time, so a rerun resumes."""

    def __init__(
        self,
        trials: Trials,
        models: Models,
        optimizer: str,
        described: Sequence[Problem] | None,
        count: int,
        seed: int,
    ) -> None:
        self.trials, self.count, self.seed = trials, count, seed
        self._models = models
        self.optimizer = optimizer
        """The name of the one that runs: fewshot needs labelled demos."""
        self.labelled: demos.Pools = {}
        self.notes: list[str] = []
        if trials.train and (described is not None or optimizer == "fewshot"):
            self.labelled = demos.labelled(trials, trials.train if described is None else described)
            if not self.labelled:
                self.notes.append(f"No labelled demo is used: {_why_no_labels(trials, described)}.")
        if self.notes and optimizer == "fewshot":
            self.optimizer = "bootstrap"
            self.notes.append("So the optimizer is bootstrap, which makes demos of right answers.")
        self._optimizer = OPTIMIZERS[self.optimizer]

    @property
    def reflector(self) -> Reflector:
        return Reflector(self._models.lm(self._models.name_for("reflect")).metered_engine)

    def run(self) -> None:
        """Its findings are in `trials`. Raises `Stop` if it ends early."""
        self.trials.validate(self.trials.best_state)
        self.try_demos(self.labelled, 1)
        self._optimizer.run(self)

    def try_demos(self, pools: demos.Pools, count: int) -> None:
        state = self.trials.best_state
        for number in range(count):
            self.trials.validate(demos.drawn(state, pools, self.seed, number))

    def estimate(self, held_out: Sequence[Problem]) -> Iterator[Item]:
        """As if every trial ran to its end with the longest prompts that it may have."""
        trials, run = self.trials, self._optimizer.run
        demo_bytes = (
            demos.MAX_DEMOS * demos.MAX_DEMO_BYTES * bool(run is not _gepa or self.labelled)
        )
        growth = "." * (demo_bytes + 4 * MAX_INSTRUCTION_CHARACTERS * self._optimizer.reflects)
        longest = trials.solver(
            {
                step: prompt.model_copy(update={"instructions": prompt.instructions + growth})
                for step, prompt in trials.best_state.items()
            }
        )
        tried = 1 + bool(self.labelled) + self.count
        on_train = 0 if run is _fewshot else 1 + self.count * (run is _gepa)
        for problems, times in (
            (trials.train, on_train),
            (trials.validation, tried),
            (held_out, 2),
        ):
            for problem in problems:
                yield from estimate(longest, problem.task) * times
        if trials.train and self._optimizer.reflects:
            profile, calls = self.reflector.profile, self._optimizer.most_reflections(self)
            yield Item("reflect", profile.name, calls, calls * profile.most(profile.context), "")


def _fewshot(search: Search) -> None:
    search.try_demos(search.labelled, search.count)


def _bootstrap(search: Search) -> None:
    search.try_demos(_every_demo(search), search.count)


def _mipro(search: Search) -> None:
    mipro.search(search.trials, _every_demo(search), search.reflector, search.count, search.seed)


def _gepa(search: Search) -> None:
    gepa.search(search.trials, search.reflector, search.count, search.seed)


def _every_demo(search: Search) -> demos.Pools:
    return demos.merged(demos.bootstrapped(search.trials), search.labelled)


def _why_no_labels(trials: Trials, described: Sequence[Problem] | None) -> str:
    """Raises `InputError` where the cause is a wrong file, and not the plan or the tasks."""
    if not set(demos.LABELLED_STEPS) & set(trials.steps):
        return "one shows a rule or a direct answer, and this plan asks for neither"
    if described is None and "answer" not in trials.steps:
        return "this plan would show rules, and no --demos FILE gives any"
    if described is not None and not described:
        raise InputError(
            "--demos describes none of the training tasks: its ids must be the data set's"
        )
    return f"each is over {demos.MAX_DEMO_BYTES:,} bytes, or too long for the model's context"


# An unreadable reply makes DSPy ask once more, and an instruction that is too long makes GEPA.
OPTIMIZERS = {
    "fewshot": Optimizer(_fewshot),
    "bootstrap": Optimizer(_bootstrap),
    "mipro": Optimizer(
        _mipro, lambda search: 2 * (2 + (mipro.INSTRUCTIONS - 1) * len(search.trials.steps)), True
    ),
    "gepa": Optimizer(_gepa, lambda search: 2 * search.count, True),
}
