"""Data sets, runs, scores and reports. Test answers live here, where no solver can see them."""

from abduce.eval.dataset import Dataset, Problem
from abduce.eval.descriptions import read_descriptions
from abduce.eval.readers import load_dataset
from abduce.eval.scores import TaskScore, score_task, summarize

__all__ = [
    "Dataset",
    "Problem",
    "TaskScore",
    "load_dataset",
    "read_descriptions",
    "score_task",
    "summarize",
]
