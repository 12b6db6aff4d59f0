"""DSPy's MIPROv2: it proposes instructions, then searches over them and over sets of demos."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import dspy

from abduce.dspy_private import GroundedProposer
from abduce.eval import Problem
from abduce.models import CallFailed
from abduce.optimize.compiling.demos import Pools, drawn
from abduce.optimize.compiling.reflector import Reflector
from abduce.optimize.compiling.trials import Trials
from abduce.programs.prompts import state_of
from abduce.signatures import feedback, wording

DEMO_SETS = 6
INSTRUCTIONS = 4
"""For each step. Both counts include what it has already."""
PUZZLES_SUMMARIZED = 8


def search(
    trials: Trials, train: list[Problem], pools: Pools, reflector: Reflector, count: int, seed: int
) -> None:
    most = reflector.profile.prompt_room // (2 * PUZZLES_SUMMARIZED)
    puzzles = [
        dspy.Example(puzzle=wording.clipped(wording.puzzle(problem.task), most)).with_inputs(
            "puzzle"
        )
        for problem in train[:PUZZLES_SUMMARIZED]
    ]
    with _quietly():
        _Mipro(trials, pools, reflector, seed, feedback.guidance(train[0].task)).compile(
            trials.with_prompts(trials.best_state),
            trainset=puzzles,
            valset=trials.validation,
            num_trials=count,
            minibatch=False,
        )


class _Mipro(dspy.MIPROv2):
    """Takes its demos from `pools` and its scores from `trials`, and runs nothing itself."""

    def __init__(
        self, trials: Trials, pools: Pools, reflector: Reflector, seed: int, guidance: str
    ) -> None:
        super().__init__(
            metric=None,
            prompt_model=reflector,
            task_model=reflector,
            auto=None,
            num_candidates=INSTRUCTIONS,
            seed=seed % 2**32,
        )
        self._trials, self._pools, self._guidance = trials, pools, guidance

    def _bootstrap_fewshot_examples(self, program: dspy.Module, *_: Any, **__: Any) -> Any:
        start = self._trials.best_state
        sets = [start, *(drawn(start, self._pools, self.seed, n) for n in range(DEMO_SETS - 1))]
        return {
            # The proposer reads only demos that are marked as augmented.
            at: [[{"augmented": True, **demo} for demo in state[name].demos] for state in sets]
            for at, name in enumerate(start)
        }

    def _propose_instructions(
        self, program: dspy.Module, trainset: list[Any], demo_candidates: Any, *_: Any, **__: Any
    ) -> Any:
        with redirect_stdout(io.StringIO()):  # where it reports an unreadable summary
            proposer = _Proposer(
                self._guidance,
                self.prompt_model,
                program,
                trainset,
                program_aware=False,
                use_instruct_history=False,
                set_history_randomly=False,
                rng=self.rng,
            )
        return proposer.propose_instructions_for_program(
            trainset, program, demo_candidates, trial_logs={}, N=INSTRUCTIONS
        )

    def _optimize_prompt_parameters(
        self, program: dspy.Module, instructions: Any, demos: Any, evaluate: Any, *rest: Any
    ) -> Any:
        def validate(candidate: dspy.Module, **_: Any) -> Any:
            state = {name: state_of(item) for name, item in candidate.named_predictors()}
            trial = self._trials.validate(state)
            self._trials.stop_if_perfect()
            return dspy.Prediction(score=trial.worth)

        return super()._optimize_prompt_parameters(program, instructions, demos, validate, *rest)


class _Proposer(GroundedProposer):
    def __init__(self, guidance: str, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._guidance = guidance

    def propose_instruction_for_predictor(
        self, *, predictor: Any, demo_set_i: int, tip: str, **context: Any
    ) -> str:
        """The first proposal is the present instruction, and so is any that cannot be used."""
        present: str = predictor.signature.instructions
        if not demo_set_i:
            return present
        self.use_tip = True
        tip = f"{tip} {self._guidance}".strip()
        try:
            proposed: str = super().propose_instruction_for_predictor(
                predictor=predictor, demo_set_i=demo_set_i, tip=tip, **context
            )
        except (dspy.AdapterParseError, CallFailed):
            return present
        usable = 0 < len(proposed.strip()) <= feedback.MAX_INSTRUCTION_CHARACTERS
        return proposed if usable else present


@contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("dspy")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):  # Optuna's, about MIPROv2's use of it
            yield
    finally:
        logger.setLevel(level)
