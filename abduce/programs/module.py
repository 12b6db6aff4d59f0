"""What all of abduce's DSPy modules do alike: `acall`, and saving without a key."""

import asyncio
import copy
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any

import dspy

from abduce.signatures.forms import FIRST_FORMS, Form

cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)
"""Set once nobody awaits the result any more, so that no further call is paid for."""

# asyncio's own pool has a few threads, and a solve holds one for as long as its models think.
_THREADS = ThreadPoolExecutor(1024, "abduce-solve")
_SECRET_WORDS = ("key", "secret", "_token", "credential", "password", "header")


class Module(dspy.Module):
    async def acall(self, *arguments: Any, **options: Any) -> Any:
        if hasattr(self, "aforward"):
            return await super().acall(*arguments, **options)
        context, abandoned = copy_context(), threading.Event()
        context.run(cancelled.set, abandoned)
        try:
            return await asyncio.wrap_future(
                _THREADS.submit(context.run, self, *arguments, **options)
            )
        finally:
            abandoned.set()

    def save(self, *arguments: Any, **options: Any) -> None:
        saved = self.deepcopy()
        for predictor in saved.predictors():
            predictor.lm = _without_secrets(predictor.lm)
        dspy.Module.save(saved, *arguments, **options)


class Predictor(dspy.Predict):
    """A step's own predictor. It is pickled without its LM's key, in whatever module it lies."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.forms: dict[str, Form] = {}
        """By model, as PROVIDER/MODEL, or "*" for all others. With neither, the default form."""

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        forms = {model: form.model_dump() for model, form in self.forms.items()}
        return dict(super().dump_state(json_mode), forms=forms)

    def load_state(self, state: dict[str, Any], **options: Any) -> Any:
        saved = state.get("forms", FIRST_FORMS)
        forms = {model: Form.model_validate(form) for model, form in saved.items()}
        return super().load_state(state | {"forms": forms}, **options)

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__(), lm=_without_secrets(self.lm))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Predictor":
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(copy.deepcopy(super().__getstate__(), memo))
        return twin


def _without_secrets(lm: Any) -> Any:
    """Once loaded, it takes its key from the environment."""
    if not isinstance(lm, dspy.LM):
        return lm
    bare = lm.copy()
    bare.kwargs = {
        name: value
        for name, value in lm.kwargs.items()
        if name.endswith("_tokens") or not any(word in name for word in _SECRET_WORDS)
    }
    return bare
