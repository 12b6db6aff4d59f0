"""The one adapter: a puzzle in plain words, in the form asked for, and a free-form reply."""

from collections.abc import Sequence
from typing import Any

import dspy
from dspy.lm15 import ImagePart, Message, Response, TextPart
from pydantic import TypeAdapter

from abduce.dspy_private import Prompt, build_request, response_text
from abduce.models import why_unfinished
from abduce.signatures import extras, turns, wording
from abduce.signatures.forms import Form
from abduce.signatures.outputs import Answer, Hypotheses, Hypothesis, Move, Picture, Program
from abduce.signatures.reading import without_thinking
from abduce.tasks import Task


class FreeForm(dspy.Adapter):
    """Serves one call of a step on one task, and keeps the `responses`.

    The system message is what calls share, so that providers' prefix caches hit: the puzzle, or
    else compiled demos. A reply that cannot be read raises `AdapterParseError`; there is never a
    second call.

    The step's own `signature` says what is wanted. The predictor may have another, with more
    fields or plainer types, and `default_demos` are shown while it has no demos. A `reader` is a
    subclass of the output's type that asks for it in other words. `sample` is the call's number
    among those that ask the same.
    """

    def __init__(
        self,
        task: Task,
        signature: Any,
        default_demos: Sequence[Any] = (),
        reader: Any = None,
        *,
        form: Form | None = None,
        sample: int = 0,
    ) -> None:
        super().__init__()
        self.task = task
        self.responses: list[Response] = []
        self._name, field = list(signature.output_fields.items())[-1]
        self._reader = reader or _reader(field.annotation)
        self._default_demos = default_demos
        self._form, self._sample = form or Form(), sample
        self._turns: turns.Turns | None = None
        """The last prompt, if it was laid out as a chat."""

    @property
    def reply(self) -> str:
        return "\n\n".join(response_text(response) or "" for response in self.responses)

    def __call__(
        self,
        lm: Any,
        lm_kwargs: dict[str, Any],
        signature: Any,
        demos: list[Any],
        inputs: dict[str, Any],
    ) -> list[dict[str, Any]]:
        prompt = self.format(signature, demos, inputs)
        is_new = self._sample < (turns.orders(self.task) if self._turns else 1)
        if self._form.greedy and is_new and lm.kwargs.get("temperature") is None:
            lm_kwargs = {"temperature": 0.0} | lm_kwargs
        request = build_request(lm, prompt, lm_kwargs)
        self.responses.append(response := lm(request, rollout_id=lm_kwargs.get("rollout_id")))
        if problem := why_unfinished(response):
            raise UnreadableReply(problem, signature)
        return [self.parse(signature, response_text(response) or "")]

    def format(self, signature: Any, demos: Sequence[Any], inputs: dict[str, Any]) -> Prompt:
        task, (name, _, _) = self.task, self._outputs(signature)
        inputs = inputs | {"puzzle": inputs.get("puzzle") or wording.puzzle(task)}
        self._turns = (
            turns.Turns(task, inputs["test"]) if self._is_chat(signature, inputs) else None
        )
        is_compiled = any(name in demo for demo in demos)
        # A task is never its own demo, and one made for another step is no demo of this.
        shown = [
            pair
            for demo in (demos if is_compiled else self._default_demos)
            if demo.get(name) and demo.get("puzzle") not in (None, inputs["puzzle"])
            if (pair := self._demo(signature, demo))
        ]
        if self._turns:
            instruction = turns.instruction(signature.instructions) + wording.background(task)
            system = _joined(wording.demos(shown, first=True), instruction)
            return Prompt(system=system, messages=tuple(self._turns.messages(self._sample)))
        if self._form.numbered:
            inputs = wording.with_numbers(task, inputs)
        question = [*_sections(signature, inputs), signature.instructions, self._request(signature)]
        if shown and is_compiled and self._form.demos_first:
            system = _joined(wording.opening(task), wording.demos(shown, first=True))
            text = _joined(wording.background(task).strip(), inputs["puzzle"], *question)
        else:
            system = _joined(wording.introduction(task), inputs["puzzle"])
            text = _joined(wording.demos(shown), *question)
        pictures = [value for value in inputs.values() if isinstance(value, Picture)]
        parts = [*(ImagePart(data=picture.png_base64) for picture in pictures), TextPart(text)]
        return Prompt(system=system, messages=(Message.user(parts),))

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        name, reader, others = self._outputs(signature)
        reply = without_thinking(completion)
        # In a chat with no quotes, that is how the empty text is written.
        is_blank_answer = self._turns and not self._turns.is_quoted and not completion.strip()
        if not (reply.strip() or is_blank_answer):
            raise UnreadableReply("the reply is empty", signature)
        values = extras.read(others, reply)
        if not reader:  # a model that leaves out the last label has still answered
            return values | {name: reply.strip() if values[name] is None else values[name]}
        is_typed = _reader(signature.output_fields[name].annotation)
        return values | {name: self._read(reader, reply, signature) if is_typed else reply}

    def wanted(self, prediction: Any) -> Any:
        """The step's output in a prediction, where a user's predictor may have left plain text."""
        output = prediction[self._name] if self._name in prediction else prediction.values()[-1]
        if self._reader is Hypotheses and isinstance(output, list):
            return [Hypothesis(text=str(getattr(item, "text", item))) for item in output]
        if not self._reader or isinstance(output, self._reader):
            return output
        return self._read(self._reader, str(output), dspy.Signature)

    def _is_chat(self, signature: Any, inputs: dict[str, Any]) -> bool:
        """A chat has no place for a picture, a rule, advice or a field that a user added."""
        if self._form.layout != "turns":
            return False
        outputs = [field.annotation for field in signature.output_fields.values()]
        given = {name for name, value in inputs.items() if value not in (None, "")}
        is_plain = inputs["puzzle"] == wording.puzzle(self.task)
        return outputs == [Answer] and given == {"puzzle", "test"} and is_plain

    def _request(self, signature: Any) -> str:
        """How the reply must end."""
        _, reader, others = self._outputs(signature)
        ending = reader.request(self.task) if reader else ""
        # A puzzle's test inputs all have answers. A table's rows, and inputs to come, may not.
        meets_odd_inputs = self.task.columns or not self.task.test
        if self._form.raises and meets_odd_inputs and reader in (Program, Move):
            ending += f" {wording.RAISES}"
        if self._form.brief and not others:
            ending = wording.briefly(ending)
        return _joined(extras.request(others), ending)

    def _read(self, reader: Any, reply: str, signature: Any) -> Any:
        try:
            if self._turns:
                return Answer(value=self._turns.read(reply))
            return reader.read(reply, self.task.kind)
        except ValueError as error:
            raise UnreadableReply(str(error), signature) from None

    def _outputs(self, signature: Any) -> tuple[str, Any, dict[str, Any]]:
        """The field that a reply ends with, its reader, and the fields that are only labelled."""
        fields = signature.output_fields
        for name, field in fields.items():
            if reader := (name == self._name and self._reader) or _reader(field.annotation):
                return name, reader, {key: item for key, item in fields.items() if key != name}
        return list(fields)[-1], None, fields

    def _demo(self, signature: Any, demo: Any) -> tuple[str, str] | None:
        """Its question and its reply; None if it holds an answer of another kind."""
        name, reader, others = self._outputs(signature)
        paragraphs, output = extras.written(others, demo), demo[name]
        if reader and not isinstance(output, str):
            # A demo loaded from JSON holds plain dicts.
            annotation = list[Hypothesis] if reader is Hypotheses else reader
            output = TypeAdapter(annotation).validate_python(output)
            if isinstance(output, list):
                output = wording.numbered([item.text for item in output])
            elif any(map(self.task.kind.output_fault, getattr(output, "values", []))):
                return None
            elif self._turns:
                output = self._turns.written(output.value)
            else:
                output = output.reply(self.task.kind)
        given = {key: demo.get(key) for key in signature.input_fields if key != "picture"}
        question = "\n\n".join([demo["puzzle"], *_sections(signature, given)])
        return question, "\n\n".join([*paragraphs, output] if reader else paragraphs)


class UnreadableReply(dspy.AdapterParseError):
    def __init__(self, reason: str, signature: Any) -> None:
        super().__init__(FreeForm.__name__, signature, "", message=reason)
        self.reason = reason


def _reader(annotation: Any) -> Any:
    """The type that asks for and reads such a value; None for a plain type, such as `str`."""
    if annotation == list[Hypothesis]:
        return Hypotheses
    return annotation if hasattr(annotation, "request") and hasattr(annotation, "read") else None


def _sections(signature: Any, inputs: dict[str, Any]) -> list[str]:
    sections = []
    for name, field in signature.input_fields.items():
        value, heading = inputs.get(name), extras.described(name, field) or name
        if isinstance(value, Picture):
            sections.append(f"{heading}.")
        elif name not in ("puzzle", "task") and value not in (None, ""):
            sections.append(wording.headed(heading, str(value)))
    return sections


def _joined(*blocks: str) -> str:
    """A lone surrogate, which JSON files and programs can produce, is sent as its escape."""
    return "\n\n".join(filter(None, blocks)).encode(errors="backslashreplace").decode()
