"""Data sets, runs, scores and reports. Test answers live here, where no solver can see them."""

from typing import TYPE_CHECKING, Any

from abduce.eval.dataset import Dataset, Problem
from abduce.eval.descriptions import read_descriptions
from abduce.eval.intervals import Gain
from abduce.eval.metrics import Metric, MetricLike
from abduce.eval.readers import DatasetLike, load_dataset
from abduce.eval.scores import TaskScore, summarize
from abduce.eval.submission import score_submission

if TYPE_CHECKING:
    from abduce.eval.api import evaluate

__all__ = [
    "Dataset",
    "DatasetLike",
    "Gain",
    "Metric",
    "MetricLike",
    "Problem",
    "TaskScore",
    "evaluate",
    "load_dataset",
    "read_descriptions",
    "score_submission",
    "summarize",
]


def __getattr__(name: str) -> Any:
    """`evaluate` loads DSPy, which reading a data set or a run has no need of."""
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from abduce.eval.api import evaluate

    return evaluate
