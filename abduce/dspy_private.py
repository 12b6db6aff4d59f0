"""The parts of DSPy that abduce uses and DSPy does not export. No other file imports any.

DSPy may move or change them in any release, so `tests/test_dspy_private.py` checks each one.
A name is imported when it is first asked for: some of them take seconds to load.
"""

from importlib import import_module
from typing import Any

HOMES = {
    # An LM's call: its arguments, its result, and DSPy's history and usage.
    "CLIENT_KEYS": "dspy.clients.backend_selection",
    "CallResult": "dspy.clients.call_result",
    "build_request": "dspy.clients.requests",
    "finalize": "dspy.clients.execution",
    "prepare": "dspy.clients.execution",
    "with_callbacks": "dspy.utils.callback",
    # Adapters and predictors.
    "Prompt": "dspy.adapters.base",
    "_get_adapter": "dspy.adapters.utils",
    "parse_value": "dspy.adapters.utils",
    "response_text": "dspy.clients.call_result",
    "serialize_object": "dspy.predict.predict",
    # The parts of optimizers that write instructions.
    "GroundedProposer": "dspy.propose",
    "InstructionProposer": "dspy.teleprompt.gepa",
    # Providers and what their models take.
    "EFFORT_THINKING_BUDGETS": "dspy._vendor.lm15.types",
    "LM15Engine": "dspy.clients.engines",
    "anthropic_adaptive_class": "dspy._vendor.lm15.providers.anthropic",
    "lookup": "dspy._vendor.lm15.registry",
    "openai_model_has_cache_options": "dspy._vendor.lm15.providers.openai",
    # HTTP.
    "ConnectError": "dspy._vendor.lm15.transports",
    "LineSplitter": "dspy._vendor.lm15.transports._types",
    "StdlibTransport": "dspy._vendor.lm15.transports",
    "TransportError": "dspy._vendor.lm15.transports",
    "_retry_after_seconds": "dspy._vendor.lm15.providers.base",
    "multipart_form_body": "dspy._vendor.lm15.providers.common",
    "parse_sse": "dspy._vendor.lm15.sse",
}

MODEL_TABLE = "dspy.clients", "model_metadata/snapshot.json.gz"
"""The package and the file of DSPy's bundled table of models."""


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module("dspy.lm15")  # the others import each other in a circle unless this is first
    return getattr(import_module(HOMES[name]), name)
