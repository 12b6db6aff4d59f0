"""GEPA: a model reads how a step's calls went when they were run, and rewrites its instruction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import dspy
from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from abduce.dspy_private import InstructionProposer
from abduce.eval import Problem
from abduce.models import CallFailed
from abduce.optimize.compiling.lessons import Lesson, lessons
from abduce.optimize.compiling.reflector import Reflector
from abduce.optimize.compiling.trials import Trials, worth
from abduce.signatures import feedback, wording
from abduce.tasks import Task

MINIBATCH = 3
MAX_FIELD_CHARACTERS = 6000
MAX_FIELDS = 8
"""Of one call, its feedback included."""

Instructions = dict[str, str]
Records = Mapping[str, Sequence[Mapping[str, Any]]]


def search(
    trials: Trials, train: list[Problem], reflector: Reflector, count: int, seed: int
) -> None:
    """Runs GEPA's engine itself, since `dspy.GEPA` learns only from calls in DSPy's trace.

    A failing call is never there, lest it become a demo.
    """
    adapter = _Adapter(trials, reflector, train[0].task)
    # A minibatch with no failure leads to no proposal, so rounds need a limit of their own.
    most_rounds = count + len(train)
    optimize(
        seed_candidate={name: prompt.instructions for name, prompt in trials.best_state.items()},
        trainset=train,
        valset=list(trials.validation),
        adapter=adapter,  # type: ignore[arg-type]
        module_selector=adapter.step_to_rewrite,
        reflection_minibatch_size=min(MINIBATCH, len(train)),
        stop_callbacks=lambda gepa_state: (
            adapter.rewritten.total() >= count or gepa_state.i + 1 >= most_rounds
        ),
        logger=adapter,
        track_best_outputs=False,
        seed=seed,
    )


class _Adapter:
    def __init__(self, trials: Trials, reflector: Reflector, task: Task) -> None:
        self.rewritten: Counter[str] = Counter()
        self._trials = trials
        self._reflector = reflector
        self._start = trials.best_state
        self._proposer = InstructionProposer(
            base_instructions=feedback.REFLECT,
            additional_instructions=feedback.guidance(task),
            max_chars=feedback.MAX_INSTRUCTION_CHARACTERS,
        )

    def evaluate(
        self, batch: list[Problem], candidate: Instructions, capture_traces: bool = False
    ) -> EvaluationBatch[list[Lesson], None]:
        trials = self._trials
        state = self._start | {
            step: self._start[step].model_copy(update={"instructions": text})
            for step, text in candidate.items()
        }
        if batch == trials.validation:
            trials.validate(state)
            trials.stop_if_perfect()
        scored = trials.run(state, batch).scored
        return EvaluationBatch(
            outputs=[None] * len(batch),
            scores=[worth(item) for item in scored],
            trajectories=[lessons(item, trials.with_prompts(state)) for item in scored],
        )

    def step_to_rewrite(
        self,
        state: Any,
        trajectories: list[Any],
        subsample_scores: list[float],
        candidate_idx: int,
        candidate: Instructions,
    ) -> list[str]:
        """Of the steps that went wrong, the one that has been rewritten least, then the first."""
        failed = [lesson.predictor for task in trajectories for lesson in task if not lesson.right]
        return sorted(failed, key=self.rewritten.__getitem__)[:1]

    def make_reflective_dataset(
        self,
        candidate: Instructions,
        eval_batch: EvaluationBatch[list[Lesson], None],
        components_to_update: list[str],
    ) -> Records:
        """One call of the step from each task: a failed one, if there is any."""
        return {
            step: [
                self._record(min(own, key=lambda lesson: lesson.right))
                for task in eval_batch.trajectories or ()
                if (own := [lesson for lesson in task if lesson.predictor == step])
            ]
            for step in components_to_update
        }

    def propose_new_texts(
        self, candidate: Instructions, reflective_dataset: Records, components_to_update: list[str]
    ) -> Instructions:
        self.rewritten.update(components_to_update)
        # Asked the same thing twice, the cache would give the proposal that was just turned down.
        lm = self._reflector.copy(rollout_id=self.rewritten.total())
        try:
            with dspy.context(lm=lm):
                return dict(self._proposer(candidate, reflective_dataset, components_to_update))
        except (dspy.AdapterParseError, ValueError, CallFailed):
            return {}

    def log(self, message: str) -> None:
        """Progress is read from the trials instead."""

    def _record(self, lesson: Lesson) -> dict[str, Any]:
        room = self._reflector.profile.prompt_room // (MINIBATCH * MAX_FIELDS)

        def shown(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: shown(item) for name, item in value.items() if item != ""}
            return wording.clipped(str(value), min(room, MAX_FIELD_CHARACTERS))

        return {
            "Inputs": shown(lesson.inputs),
            "Generated Outputs": shown(lesson.outputs),
            "Feedback": shown(lesson.feedback),
        }
