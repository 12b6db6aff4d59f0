"""Each part fits a program to some tasks, and scores its first attempt on the held-out ones."""

import json
import statistics
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import abduce
from abduce.eval import Gain
from abduce.eval.intervals import share_interval
from abduce.models import Config
from benchmarks.real_models.baselines import Scores, bare_prompt, plain_dspy
from benchmarks.real_models.servers import LARGE, SMALL
from benchmarks.real_models.tasks import OWN_TASKS, RawTask

PARTS = "baselines", "compiled", "tuned", "swapped", "recorded"
ONE_ANSWER = {"stage": [{"sources": [{"channel": "text", "samples": 1}]}]}
COMPILE_TASKS, COMPILE_TRIALS = 48, 2
RECORDED_SAMPLES = {"text": 3, "spelled": 1}
"""Few, so that it all takes two hours or so on one core."""
PRICES_TO_TUNE_FOR = 2, 4
"""In bare prompts."""
TUNING_BUDGET = 24
"""In bare prompts for each task."""
NO_LIMIT_USD = 1.0
SIZES = {LARGE: "1.7B", SMALL: "360M"}

Row = tuple[str, ...]


class Experiments:
    def __init__(
        self, models: dict[str, Any], fit: Sequence[RawTask], held_out: Sequence[RawTask], out: Path
    ) -> None:
        self._models, self._fit, self._held_out, self._out = models, fit, held_out, out

    def baselines(self) -> Iterator[Row]:
        yield self._row("The bare prompt", LARGE, self._bare)
        yield self._row("The bare prompt", SMALL, bare_prompt(self._models[SMALL], self._held_out))
        predict = plain_dspy(self._models[LARGE], self._fit, self._held_out)
        yield self._row("`dspy.Predict` after `BootstrapFewShot`", LARGE, predict)

    def compiled(self) -> Iterator[Row]:
        yield self._row("abduce, not compiled", LARGE, self._scores(ONE_ANSWER, LARGE))
        yield self._row("abduce, compiled", LARGE, self._scores(self._for_large, LARGE))

    def tuned(self) -> Iterator[Row]:
        """The frontier of the first tune, and then each dearer tune's own plan."""
        bare = statistics.fmean(bare_prompt(self._models[LARGE], self._fit).usd)
        for times in PRICES_TO_TUNE_FOR:
            tuned = abduce.tune(
                self._fit,
                plan=self._for_large,
                config=self._config(LARGE, SMALL),
                channels=["text", "spelled"],
                attempts=1,
                cost_per_task=times * bare,
                budget=TUNING_BUDGET * bare * len(self._fit),
                out=self._out / f"tuned-for-{times}x.json",
            )
            self._keep(f"tuned-for-{times}x", tuned)
            for point in tuned.frontier if times == PRICES_TO_TUNE_FOR[0] else tuned.frontier[-1:]:
                scores = self._scores(tuned.solver.with_plan(point.plan), LARGE, SMALL)
                yield self._row(f"abduce, tuned for {point.limit_usd / bare:.2g}x", "both", scores)

    def swapped(self) -> Iterator[Row]:
        yield self._row("abduce, compiled for 1.7B", SMALL, self._scores(self._for_large, SMALL))
        again = self._compile(self._for_large, SMALL)
        yield self._row("abduce, compiled again", SMALL, self._scores(again, SMALL))

    def recorded(self) -> Iterator[Row]:
        """Makes the run whose candidates are shipped as examples/strings.recording.jsonl."""
        sources = [
            {"channel": channel, "model": model, "samples": samples}
            for model in (SMALL, LARGE)
            for channel, samples in RECORDED_SAMPLES.items()
        ]
        abduce.evaluate(
            OWN_TASKS,
            plan={"stage": [{"sources": sources}]},
            config=self._config(LARGE, SMALL),
            budget=NO_LIMIT_USD,
            out=self._out / "recorded",
        )
        yield from ()

    @cached_property
    def _bare(self) -> Scores:
        return bare_prompt(self._models[LARGE], self._held_out)

    @cached_property
    def _for_large(self) -> Path:
        return self._compile(ONE_ANSWER, LARGE)

    def _compile(self, start: Any, model: str) -> Path:
        out = self._out / f"compiled-for-{model}.json"
        compiled = abduce.compile(
            self._fit[:COMPILE_TASKS],
            out,
            plan=start,
            config=self._config(model),
            attempts=1,
            trials=COMPILE_TRIALS,
            budget=NO_LIMIT_USD,
        )
        self._keep(out.stem, compiled)
        return out

    def _keep(self, name: str, fitted: Any) -> None:
        (self._out / f"{name}.summary.json").write_text(json.dumps(fitted.summary(), indent=1))
        if fitted.halt:
            raise fitted.halt

    def _config(self, *names: str) -> Config:
        return Config.model_validate({"models": {name: self._models[name] for name in names}})

    def _scores(self, program: Any, *models: str) -> Scores:
        config = self._config(*models)
        run = abduce.evaluate(self._held_out, plan=program, config=config, budget=NO_LIMIT_USD)
        if run.halt:
            raise run.halt
        return Scores([item.first for item in run.scores], [item.cost_usd for item in run.scores])

    def _row(self, program: str, model: str, scores: Scores) -> Row:
        low, high = share_interval([(right, 1) for right in scores.right])
        right = f"{100 * statistics.fmean(scores.right):.0f} ({100 * low:.0f} to {100 * high:.0f})"
        gain = Gain(scores.right, self._bare.right)
        low, high = gain.interval
        against = f"{100 * gain.mean:+.0f} ({100 * low:+.0f} to {100 * high:+.0f})"
        cost = f"{sum(scores.usd) / sum(self._bare.usd):.2f}x"
        return program, SIZES.get(model, model), right, against, cost
