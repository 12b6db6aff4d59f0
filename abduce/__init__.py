"""Find the rule behind a few examples, in words and as a verified Python function."""

from typing import TYPE_CHECKING

from abduce.lazy import on_first_use

if TYPE_CHECKING:
    from abduce.errors import AbduceError as AbduceError
    from abduce.errors import InputError as InputError
    from abduce.errors import StoppedError as StoppedError
    from abduce.eval import evaluate as evaluate
    from abduce.eval import load_dataset as load_dataset
    from abduce.eval import score_submission as score_submission
    from abduce.models import Models as Models
    from abduce.optimize.compiling import compile as compile
    from abduce.optimize.tuning import tune as tune
    from abduce.programs import Candidate as Candidate
    from abduce.programs import Result as Result
    from abduce.programs import Runtime as Runtime
    from abduce.programs import Solver as Solver
    from abduce.programs import load as load
    from abduce.programs import select as select
    from abduce.programs import solve as solve
    from abduce.programs.channels import Channel as Channel
    from abduce.programs.source import Need as Need
    from abduce.programs.source import SampledSource as SampledSource
    from abduce.programs.source import Source as Source
    from abduce.programs.steps import AnswerDirectly as AnswerDirectly
    from abduce.programs.steps import AnswerTogether as AnswerTogether
    from abduce.programs.steps import Decompose as Decompose
    from abduce.programs.steps import Explore as Explore
    from abduce.programs.steps import Implement as Implement
    from abduce.programs.steps import Judge as Judge
    from abduce.programs.steps import Propose as Propose
    from abduce.programs.steps import Repair as Repair
    from abduce.programs.steps import Shortlist as Shortlist
    from abduce.programs.steps import Step as Step
    from abduce.programs.steps import Summarize as Summarize
    from abduce.programs.steps import Write as Write
    from abduce.sandbox import allow_libraries as allow_libraries
    from abduce.signatures import Answer as Answer
    from abduce.signatures import Hypothesis as Hypothesis
    from abduce.signatures import Program as Program
    from abduce.tables import apply as apply
    from abduce.tables import fill as fill
    from abduce.tasks import Kind as Kind
    from abduce.tasks import Task as Task
    from abduce.tasks import make_task as make_task

__version__ = "0.2.0"

DEFAULT_BUDGET_USD = 5.0

# Imported on first use: DSPy alone takes longer to load than `abduce --help` may.
_HOMES = {
    "AbduceError": "errors",
    "InputError": "errors",
    "StoppedError": "errors",
    "Task": "tasks",
    "make_task": "tasks",
    "Models": "models",
    "Result": "programs",
    "Runtime": "programs",
    "Solver": "programs",
    "load": "programs",
    "solve": "programs",
    "Candidate": "programs",
    "select": "programs",
    "Channel": "programs.channels",
    "Need": "programs.source",
    "SampledSource": "programs.source",
    "Source": "programs.source",
    "AnswerDirectly": "programs.steps",
    "AnswerTogether": "programs.steps",
    "Decompose": "programs.steps",
    "Explore": "programs.steps",
    "Implement": "programs.steps",
    "Judge": "programs.steps",
    "Propose": "programs.steps",
    "Repair": "programs.steps",
    "Shortlist": "programs.steps",
    "Step": "programs.steps",
    "Summarize": "programs.steps",
    "Write": "programs.steps",
    "Kind": "tasks",
    "Answer": "signatures",
    "Hypothesis": "signatures",
    "Program": "signatures",
    "evaluate": "eval",
    "load_dataset": "eval",
    "score_submission": "eval",
    "compile": "optimize.compiling",
    "tune": "optimize.tuning",
    "allow_libraries": "sandbox",
    "apply": "tables",
    "fill": "tables",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
