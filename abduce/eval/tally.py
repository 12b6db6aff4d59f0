"""A run's figures, gathered one task at a time so that no task has to stay in memory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from abduce.cache import Balance
from abduce.eval.manifest import Manifest
from abduce.eval.outcome import Answered, TaskOutcome
from abduce.eval.scores import TaskScore, mean_score, spread, summarize_repeats

_AMOUNTS = ("calls", "input_tokens", "output_tokens")
_UNITS = 10**12  # fractions are summed as whole numbers, so the order of tasks cannot matter
MAX_CAUSES = 20


def _counters() -> defaultdict[Any, Counter[str]]:
    return defaultdict(Counter)


class Tally:
    """Add each task's last outcome, once for each repeat."""

    def __init__(self, repeats: int = 1) -> None:
        self.repeats: list[dict[str, TaskScore]] = [{} for _ in range(repeats)]
        """Each one's scores, by task id."""
        self.running_score: float | None = None
        """The official score of the finished tasks alone."""
        self._usage = {"channel": _counters(), "model": _counters(), "step": _counters()}
        self._sources, self._channels, self._claims = _counters(), _counters(), _counters()
        self._counts: Counter[str] = Counter()
        self._first_picks: Counter[tuple[int, int]] = Counter()
        self._unfinished: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()
        self._only_task: dict[str, str | None] = {}
        """By note, the task that has it, or None if several do."""

    def __len__(self) -> int:
        return sum(map(len, self.repeats))

    def mean_score(self, id: str) -> TaskScore:
        return mean_score([scores[id] for scores in self.repeats])

    def add(self, outcome: TaskOutcome, repeat: int = 0) -> None:
        score = self.repeats[repeat][outcome.score.id] = outcome.score
        for usage in outcome.usage:
            amounts = {name: getattr(usage, name) for name in _AMOUNTS}
            amounts["cost_usd"] = _units(usage.cost_usd)
            for field, totals in self._usage.items():
                totals[getattr(usage, field)].update(amounts)
        if outcome.unfinished is not None:
            self._unfinished[outcome.unfinished] += 1
            return
        if score.has_answers:
            self._counts["scored"] += 1
            mean = self.running_score or 0
            self.running_score = mean + (score.score - mean) / self._counts["scored"]
        self._failures.update(outcome.failures)
        self._notes.update(outcome.notes)
        for note in outcome.notes:
            if self._only_task.setdefault(note, score.id) != score.id:
                self._only_task[note] = None
        self._counts["shortfall"] += outcome.shortfall
        for answered in outcome.inputs:
            self._add_input(answered, score.has_answers)
        for source in outcome.sources if score.has_answers else ():
            samples = source.tries / max(1, score.inputs)
            self._sources[source[:2]].update(
                tasks=1,
                tries=source.tries,
                right=source.right,
                cost_usd=_units(source.cost_usd),
                sample_cost_usd=_units(source.cost_usd / samples),
                sample_score=_units(source.right / source.tries),
            )
            self._channels[source.channel].update(solved=0, exclusive=0)

    def summary(
        self, manifest: Manifest, ledgers: Sequence[Balance], spent_usd: float = 0.0
    ) -> dict[str, Any]:
        """`summarize`'s figures and, over the finished tasks, what lies behind them."""
        counts, sha256 = self._counts, manifest.dataset_sha256
        tasks = [[scores[id] for scores in self.repeats] for id in self.repeats[0]]
        figures = summarize_repeats(
            tasks, dataset_sha256=sha256, spent_usd=spent_usd, seed=manifest.seed
        )
        return figures | {
            "repeats": spread([scores.values() for scores in self.repeats]),
            "dataset": manifest.dataset,
            "metric": manifest.metric,
            "attempts": manifest.attempts,
            "left_out": manifest.left_out,
            "undescribed": manifest.undescribed,
            "run_spent_usd": sum((balance.spent for balance in ledgers), 0.0),
            "unconfirmed_usd": sum((balance.unconfirmed for balance in ledgers), 0.0),
            "usage": {field: _plain(totals) for field, totals in self._usage.items()},
            "sources": [
                {"channel": channel, "model": model, **totals}
                for (channel, model), totals in _plain(self._sources).items()
            ],
            "channels": _plain(self._channels),
            "diversity": {
                "answers_per_input": _ratio(counts["answers"], counts["answered"]),
                "distinct_per_input": _ratio(counts["distinct"], counts["answered"]),
            },
            "judge": self._judge(),
            "verified_programs": _plain(self._claims),
            "shortfall": counts["shortfall"],
            "unfinished_because": _commonest(self._unfinished),
            "failures": _commonest(self._failures),
            "notes": [self._with_its_task(note) for note in _commonest(self._notes)],
        }

    def _with_its_task(self, note: str) -> str:
        id = self._only_task[note]
        return note if id is None or len(self.repeats[0]) == 1 else f"Task {id}: {note}"

    def _add_input(self, answered: Answered, has_answer: bool) -> None:
        self._counts.update(
            answered=answered.answers > 0, answers=answered.answers, distinct=answered.distinct
        )
        for verdict in answered.verdicts:
            if verdict.position is not None and verdict.shown > 1:
                self._first_picks[verdict.position, verdict.shown] += 1
        if not has_answer:
            return
        for channel in answered.right_channels:
            self._channels[channel].update(solved=1, exclusive=len(answered.right_channels) == 1)
        for origin, (answers, wrong) in answered.claims.items():
            self._claims[origin].update(answers=answers, wrong=wrong)
        if answered.verdicts:
            self._counts.update(
                judged=1,
                vote_solved=answered.vote_solved,
                judge_solved=answered.solved,
                gained=answered.solved > answered.vote_solved,
                lost=answered.solved < answered.vote_solved,
                own_answers=answered.solved and not answered.right_channels,
            )

    def _judge(self) -> dict[str, Any] | None:
        counts, picks = self._counts, sorted(self._first_picks.elements())
        if not counts["judged"] and not picks:
            return None
        names = "vote_solved", "judge_solved", "gained", "lost", "own_answers"
        return {
            "inputs": counts["judged"],
            **{name: counts[name] for name in names},
            "ballots": len(picks),
            "mean_position": _ratio(sum(at / (shown - 1) for at, shown in picks), len(picks)),
            "picked_first": _ratio(sum(at == 0 for at, _ in picks), len(picks)),
            "picked_first_by_chance": _ratio(sum(1 / shown for _, shown in picks), len(picks)),
        }


def _plain(groups: dict[Any, Counter[str]]) -> dict[Any, dict[str, float]]:
    def row(totals: Counter[str]) -> dict[str, float]:
        # What one sample of a source costs and scores is a mean over the tasks that it ran on.
        means = dict.fromkeys(["sample_cost_usd", "sample_score"], _UNITS * totals["tasks"])
        scales = means | {"cost_usd": _UNITS}
        return {
            name: total / scales[name] if name in scales else int(total)
            for name, total in totals.items()
        }

    return {key: row(groups[key]) for key in sorted(groups)}


def _units(fraction: float) -> int:
    return round(fraction * _UNITS)


def _ratio(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def _commonest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_CAUSES])
