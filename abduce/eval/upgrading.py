"""Resumes a run of format 1, although the presets and the default prompts have changed since."""

from pathlib import Path

import dspy

from abduce.cache import digest
from abduce.eval.folder import RunFolder
from abduce.eval.manifest import Manifest
from abduce.programs import Prompts, Solver, load_plan
from abduce.programs.prompts import PromptState
from abduce.tasks.settings import validated

_PRESETS_OF_FORMAT_1 = {
    "all-hypotheses": "16f17e02080af857",
    "auto": "b1636e14caab4b68",
    "direct": "4b08e121323dc95f",
    "human-selected": "115ecc357b23cfab",
    "human-written": "fbec9aef3fd4bc15",
    "hypothesis-search": "3d254436f97cfff3",
    "modality-search": "21148cad9cc476db",
    "parsel": "e8440e46d0ce2554",
    "program-only": "8147a373b183034f",
    "search": "ff22d234958874b7",
}
"""Such a run holds its plan and not the plan's name, so a preset is known by its digest."""


def as_begun(program: dspy.Module, plan: object, folder: RunFolder) -> dspy.Module:
    """`program`, with the plan and prompts that `plan` stood for when the run began."""
    is_compiled = isinstance(plan, Path | str) and Path(plan).suffix.lower() == ".json"
    if isinstance(plan, dspy.Module) or is_compiled or not folder.repeats():
        return program
    earlier = folder.manifest()
    if earlier.version > 1 or any(prompt.get("demos") for prompt in earlier.prompts.values()):
        return program
    was_preset = _PRESETS_OF_FORMAT_1.get(str(plan)) == digest(earlier.plan)[:16]
    kept = load_plan(earlier.plan) if was_preset else program.plan
    return Solver(kept, program.runtime, Prompts(_prompts(earlier)))


def respelled(manifest: Manifest) -> Manifest:
    """With the options that have been added since it was written, at their defaults."""
    plan = manifest.plan and load_plan(manifest.plan).model_dump(mode="json")
    prompts = {step: state.model_dump(mode="json") for step, state in _prompts(manifest).items()}
    return manifest.model_copy(update={"plan": plan, "prompts": prompts})


def _prompts(manifest: Manifest) -> dict[str, PromptState]:
    return {
        step: validated(PromptState, state, "run.json") for step, state in manifest.prompts.items()
    }
