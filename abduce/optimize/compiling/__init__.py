"""`abduce.compile`: better instructions and demos for one plan, proved on held-out tasks."""

from pathlib import Path

from abduce.errors import StoppedError
from abduce.eval import DatasetLike, load_dataset
from abduce.models import Config, Models
from abduce.optimize.compiling.compilation import Compilation, Compiled
from abduce.programs.api import PlanLike

__all__ = ["Compilation", "Compiled", "compile"]


def compile(
    dataset: DatasetLike,
    out: Path | str | None = None,
    *,
    optimizer: str = "bootstrap",
    demos: Path | str | None = None,
    trials: int = 12,
    limit: int | None = None,
    plan: PlanLike | None = None,
    model: str | None = None,
    config: Config | Path | str | None = None,
    budget: float | None = None,
    offline: bool = False,
    seed: int = 0,
    kind: str | None = None,
) -> Compiled:
    """Try up to `trials` sets of prompts for `plan`, and keep the best so far in `out`.

    `budget` is required for a priced model, and covers every rerun of the same call. If it or a
    provider cuts the work short, the best so far is returned with `halt` set. Bad input raises
    `InputError` before anything is spent.
    """
    compilation = Compilation(
        load_dataset(dataset, kind=kind),
        plan,
        Models(model, config=config, offline=offline),
        optimizer=optimizer,
        demos=demos,
        trials=trials,
        limit=limit,
        out=Path(out) if out else None,
        budget=budget,
        seed=seed,
    )
    try:
        return compilation.run()
    except BaseException:
        compilation.budget.halt(StoppedError("interrupted"))  # threads may still be waiting to send
        raise
