"""The HTML report: one file that requests nothing, and draws a task only when it is opened."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from abduce import __version__
from abduce.eval import curves, gaps, wording
from abduce.eval.page import chart, details, tasks
from abduce.eval.runs import Run
from abduce.tasks.grid import PALETTE
from abduce.tasks.writing import replacing

SCRIPTS = ("values.js", "task.js", "page.js")
"""Joined in this order: each uses those before it."""


def write_page(
    path: Path,
    runs: Sequence[Run],
    comparisons: Sequence[dict[str, Any]],
    sample_curves: Sequence[list[dict[str, Any]]],
) -> None:
    """`comparisons` are of each later run with the first, and `sample_curves` of each run."""
    assets = files(__name__)
    template, style, *scripts = (
        (assets / name).read_text(encoding="utf-8") for name in ("page.html", "page.css", *SCRIPTS)
    )
    script = "\n".join(scripts)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    parts = environment.from_string(template).generate(
        runs=runs,
        comparisons=comparisons,
        chart=chart.lay_out(runs),
        index={"palette": [*PALETTE.values()], "runs": [tasks.matrix(run) for run in runs]},
        details=lambda run: details.records(run, len(runs)),
        settings=_settings,
        sample_curves=sample_curves,
        lay_out_curves=chart.lay_out_curves,
        curves=curves,
        gaps=gaps,
        wording=wording,
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(parts)


def _settings(run: Run) -> str:
    shown = {"dataset_sha256", "plan", "models", "roles", "seed", "replay_sha256", "versions"}
    return json.dumps(run.manifest.model_dump(include=shown), indent=2, ensure_ascii=False)
