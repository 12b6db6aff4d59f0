"""The four optimizers, each a way to choose which prompts to try, and the most each can cost."""

from collections.abc import Iterator, Sequence

from abduce.errors import InputError
from abduce.eval import Problem
from abduce.models import Models
from abduce.optimize.compiling import demos, gepa, mipro
from abduce.optimize.compiling.confirming import LOOKS
from abduce.optimize.compiling.parts import Parts
from abduce.optimize.compiling.reflector import Reflector
from abduce.optimize.compiling.trials import Trials
from abduce.programs.estimate import Item, estimate
from abduce.signatures.feedback import MAX_INSTRUCTION_CHARACTERS

OPTIMIZERS = ("fewshot", "bootstrap", "mipro", "gepa")
REFLECTING = ("mipro", "gepa")
"""These have the config's `reflect` model write instructions."""


class Search:
    """An optimizer with its inputs. It makes the same requests every time, so a rerun resumes.

    Args:
        described: The tasks that a person wrote rules for; None without --demos.
        count: The most sets of prompts to try.
        room: The tokens that the smallest model has for a prompt.
    """

    def __init__(
        self,
        trials: Trials,
        parts: Parts,
        models: Models,
        optimizer: str,
        *,
        described: Sequence[Problem] | None,
        count: int,
        seed: int,
        room: int,
    ) -> None:
        self._trials, self._parts, self._models = trials, parts, models
        self._count, self._seed, self._room = count, seed, room
        self.optimizer = optimizer
        """The name of the one that runs: fewshot needs labelled demos."""
        self.pools = demos.Pools()
        self.notes: list[str] = []
        if parts.train and (described is not None or optimizer == "fewshot"):
            taught = parts.train if described is None else described
            self.pools = demos.labelled(trials, taught, room)
            if not self.pools:
                self.notes.append(f"No labelled demo is used: {_why_no_labels(trials, described)}.")
        if self.notes and optimizer == "fewshot":
            self.optimizer = "bootstrap"
            self.notes.append("So the optimizer is bootstrap, which makes demos of right answers.")
        # A written instruction can give away the tasks that its writer saw, so it sees only half.
        half = (len(parts.train) + 1) // 2
        self._reflected = parts.train[:half] if optimizer in REFLECTING else []

    def run(self) -> None:
        """Its findings are in the trials. Raises `Stop` if it ends early."""
        trials, count, seed = self._trials, self._count, self._seed
        trials.stop_if_perfect()
        self._try_demos(count if self.optimizer == "fewshot" else 1)
        if self.optimizer in ("bootstrap", "mipro"):
            right = demos.bootstrapped(trials, self._reflected or self._parts.train, self._room)
            self.pools = demos.merged(right, self.pools)
        if self.optimizer == "bootstrap":
            self._try_demos(count)
        elif self.optimizer == "mipro":
            mipro.search(trials, self._reflected, self.pools, self._reflector(), count, seed)
        elif self.optimizer == "gepa":
            gepa.search(trials, self._reflected, self._reflector(), count, seed)

    def taught_by(self) -> list[Problem]:
        """The tasks that the best prompts so far may give away."""
        state = self._trials.best_state
        shown = [
            d for name, pool in self.pools.items() for d in pool if d.fields in state[name].demos
        ]
        kept = self._trials.kept
        reworded = any(state[name].instructions != kept[name].instructions for name in state)
        return [demo.problem for demo in shown] + (self._reflected if reworded else [])

    def estimate(self, forms: int) -> Iterator[Item]:
        """As if every trial ran to its end with the longest prompts that it may have."""
        trials, parts, reflects = self._trials, self._parts, self.optimizer in REFLECTING
        has_demos = self.optimizer != "gepa" or bool(self.pools)
        growth = demos.MAX_DEMOS * demos.MAX_DEMO_BYTES * has_demos
        growth += 4 * MAX_INSTRUCTION_CHARACTERS * reflects
        longest = trials.with_prompts(
            {
                name: prompt.model_copy(update={"instructions": prompt.instructions + "." * growth})
                for name, prompt in trials.start.items()
            }
        )
        confirming = 2 * LOOKS[-1].draws * (1 + bool(forms)) * bool(parts.train)
        teaching = {"fewshot": 0, "gepa": 1 + self._count}.get(self.optimizer, 1)
        for problems, times in (
            (parts.train, teaching + confirming),
            (parts.validation, 1 + forms + bool(self.pools) + self._count),
            (parts.held_out, 2 + confirming),
        ):
            for problem in problems:
                yield from estimate(longest, problem.task) * times
        if parts.train and reflects:
            # An unreadable reply makes DSPy ask once more, and so does a long instruction in GEPA.
            proposals = 2 + (mipro.INSTRUCTIONS - 1) * len(trials.start)
            calls = 2 * (self._count if self.optimizer == "gepa" else proposals)
            profile = self._models.profile(self._models.name_for("reflect"))
            yield Item("reflect", profile.name, calls, calls * profile.most(profile.context), "")

    def _try_demos(self, count: int) -> None:
        state = self._trials.best_state
        for number in range(count if self.pools else 0):
            self._trials.validate(demos.drawn(state, self.pools, self._seed, number))
            self._trials.stop_if_perfect()

    def _reflector(self) -> Reflector:
        return Reflector(self._models.lm(self._models.name_for("reflect")))


def _why_no_labels(trials: Trials, described: Sequence[Problem] | None) -> str:
    """Raises `InputError` where the cause is a wrong file, and not the plan or the tasks."""
    steps = {step.name for step in demos.steps_of(trials.program).values()}
    if steps.isdisjoint(demos.LABELLED_STEPS):
        return "one shows a rule or a direct answer, and this plan asks for neither"
    if described is None and "answer" not in steps:
        return "this plan would show rules, and no --demos FILE gives any"
    if described is not None and not described:
        raise InputError(
            "--demos describes none of the training tasks: its ids must be the data set's"
        )
    return f"each is over {demos.MAX_DEMO_BYTES:,} bytes, or too long for the model's context"
