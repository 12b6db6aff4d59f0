"""These fail when a release of DSPy moves or changes a part that it does not export."""

import inspect
import re
from importlib.resources import files
from pathlib import Path

import dspy
import pytest

import abduce
from abduce import dspy_private

# The arguments that abduce passes: how many by position, and which by name.
CALLS = {
    "GroundedProposer": (3, "program_aware use_instruct_history set_history_randomly rng"),
    "InstructionProposer": (0, "base_instructions additional_instructions max_chars"),
    "LM15Engine": (1, "model_type"),
    "StdlibTransport": (0, "read_timeout max_connections trust_env"),
    "_retry_after_seconds": (1, ""),
    "anthropic_adaptive_class": (1, ""),
    "build_request": (3, ""),
    "finalize": (3, ""),
    "_get_adapter": (0, ""),
    "parse_value": (2, ""),
    "response_text": (1, ""),
    "serialize_object": (1, ""),
    "lookup": (1, ""),
    "openai_model_has_cache_options": (1, ""),
    "multipart_form_body": (0, "fields files"),
    "parse_sse": (1, ""),
    "prepare": (3, "rollout_id"),
}


@pytest.mark.parametrize("name", dspy_private.HOMES)
def test_each_part_is_where_it_was_and_takes_our_arguments(name):
    part = getattr(dspy_private, name)
    if name in CALLS:
        count, names = CALLS[name]
        inspect.signature(part).bind(*[None] * count, **dict.fromkeys(names.split()))


@pytest.mark.parametrize(
    "hook", ["_bootstrap_fewshot_examples", "_propose_instructions", "_optimize_prompt_parameters"]
)
def test_mipro_still_has_the_methods_that_compile_overrides(hook):
    assert f"self.{hook}(" in inspect.getsource(dspy.MIPROv2.compile)


def test_the_table_of_models_is_where_it_was():
    package, path = dspy_private.MODEL_TABLE
    assert (files(package) / path).is_file()


def test_no_other_file_imports_from_inside_dspy():
    inside = re.compile(r"^\s*(from|import) dspy\.(?!lm15\b)", re.M)
    sources = Path(abduce.__file__).parent.glob("**/*.py")
    assert [path.name for path in sources if inside.search(path.read_text())] == []
