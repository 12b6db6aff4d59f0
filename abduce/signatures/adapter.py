"""The one adapter: the puzzle first and alone, plain words after it, a free-form reply."""

from typing import Any

import dspy

from dspy.lm15 import ImagePart, Message, Response, TextPart  # isort: skip
from dspy.adapters.base import Prompt
from dspy.clients.call_result import response_text
from dspy.clients.requests import build_request
from pydantic import TypeAdapter

from abduce.signatures import wording
from abduce.signatures.outputs import Hypotheses, Hypothesis, Picture
from abduce.signatures.reading import without_thinking
from abduce.tasks import Task

_UNFINISHED = {
    "length": "the reply was truncated at the token limit: raise the model's max_tokens",
    "content_filter": "the model refused to answer",
}


class FreeForm(dspy.Adapter):
    """Serves one call on one task, and keeps its `response`.

    The puzzle is the system message, the same for every step, so that providers' prefix caches
    hit. A reply that cannot be read raises `AdapterParseError`; there is never a second call.
    """

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task
        self.response: Response | None = None

    @property
    def reply(self) -> str:
        return (self.response and response_text(self.response)) or ""

    def __call__(
        self,
        lm: Any,
        lm_kwargs: dict[str, Any],
        signature: Any,
        demos: list[Any],
        inputs: dict[str, Any],
    ) -> list[dict[str, Any]]:
        request = build_request(lm, self.format(signature, demos, inputs), lm_kwargs)
        self.response = lm(request, rollout_id=lm_kwargs.get("rollout_id"))
        if problem := _UNFINISHED.get(self.response.finish_reason):
            raise UnreadableReply(problem, signature)
        return [self.parse(signature, self.reply)]

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        name, field = next(iter(signature.output_fields.items()))
        # A task is never its own demo, and one made for another step is no demo of this.
        usable = [
            d for d in demos if d.get(name) and d.get("puzzle") not in (None, inputs["puzzle"])
        ]
        shown = [pair for demo in usable if (pair := self._demo(signature, demo))]
        blocks = [
            wording.demos(shown),
            *_sections(signature, inputs),
            signature.instructions,
            _reader(field.annotation).request(self.task),
        ]
        text = _encodable("\n\n".join(filter(None, blocks)))
        pictures = [value for value in inputs.values() if isinstance(value, Picture)]
        parts = [*(ImagePart(data=picture.png_base64) for picture in pictures), TextPart(text)]
        system = _encodable(f"{wording.introduction(self.task)}\n\n{inputs['puzzle']}")
        return Prompt(system=system, messages=(Message.user(parts),))

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        name, field = next(iter(signature.output_fields.items()))
        reply = without_thinking(completion)
        try:
            if not reply.strip():
                raise ValueError("the reply is empty")
            return {name: _reader(field.annotation).read(reply, self.task.kind)}
        except ValueError as error:
            raise UnreadableReply(str(error), signature) from None

    def _demo(self, signature: Any, demo: Any) -> tuple[str, str] | None:
        """Its question and its reply; None if it holds an answer of another kind."""
        name, field = next(iter(signature.output_fields.items()))
        # A demo loaded from JSON holds plain dicts.
        output = TypeAdapter(field.annotation).validate_python(demo[name])
        if isinstance(output, list):
            reply = wording.numbered([item.text for item in output])
        elif any(map(self.task.kind.output_fault, getattr(output, "values", []))):
            return None
        else:
            reply = output.reply(self.task.kind)
        given = {key: demo.get(key) for key in signature.input_fields if key != "picture"}
        return "\n\n".join([demo["puzzle"], *_sections(signature, given)]), reply


class UnreadableReply(dspy.AdapterParseError):
    def __init__(self, reason: str, signature: Any) -> None:
        super().__init__(FreeForm.__name__, signature, "", message=reason)
        self.reason = reason


def _reader(annotation: Any) -> Any:
    return Hypotheses if annotation == list[Hypothesis] else annotation


def _sections(signature: Any, inputs: dict[str, Any]) -> list[str]:
    sections = []
    for name, field in signature.input_fields.items():
        value, heading = inputs.get(name), field.json_schema_extra["desc"]
        if isinstance(value, Picture):
            sections.append(f"{heading}.")
        elif name != "puzzle" and value not in (None, ""):
            sections.append(wording.headed(heading, str(value)))
    return sections


def _encodable(text: str) -> str:
    """A lone surrogate, which JSON files and programs can produce, is sent as its escape."""
    return text.encode(errors="backslashreplace").decode()
