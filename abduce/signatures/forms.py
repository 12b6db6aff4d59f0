"""The form of a prompt: its layout and the reply that it asks for, apart from its words."""

from typing import Any, Literal

from abduce.tasks import Kind
from abduce.tasks.settings import Settings

ANY_MODEL = "*"
CHOICES = "layout", "brief", "numbered"
"""What compile tries, those that save the most first."""


class Form(Settings):
    """How a step is put to a model. `Form()` is the form of a program file that names none.

    Example:
        solver.prompts.answer.forms["ollama_chat/qwen3"] = Form(layout="turns", greedy=True)
    """

    layout: Literal["puzzle", "turns"] = "puzzle"
    """The examples in one message or, for direct answers, as a chat with bare replies."""
    brief: bool = False
    """Ask for the result with no explanation before it."""
    numbered: bool = False
    """Give grids their sizes, and row and column numbers."""
    greedy: bool = False
    """Draw the first sample of each request at temperature 0, unless the model sets its own."""
    demos_first: bool = False
    """Put compiled demos before the puzzle, where prefix caches reuse them across tasks."""
    raises: bool = False
    """For a table, or with no test input: ask for an error where the rule does not apply."""

    def changed(self, **fields: Any) -> "Form":
        return self.model_copy(update=fields)


FIRST_FORMS = {ANY_MODEL: Form()}
"""Those of prompts that were saved before they had any."""


def default_form(step: str, kind: Kind, *, is_self_hosted: bool) -> Form:
    """The form of a step that has not been compiled for its model."""
    # A guess at a grid costs nothing, whereas one in a table is a silently wrong cell.
    form = Form(demos_first=True, raises=not kind.takes_array)
    # Self-hosted models are often small, and those follow a pattern better than an instruction.
    if is_self_hosted and step == "answer" and kind.name == "text":
        return form.changed(layout="turns", greedy=True)
    return form


def alternatives(step: str, kind: Kind, form: Form) -> dict[str, Form]:
    """For each of the `CHOICES` that this step has, `form` with that choice made the other way."""
    if form.layout == "turns":
        return {"layout": form.changed(layout="puzzle", greedy=False)}
    others = {"brief": form.changed(brief=not form.brief)}
    if step == "answer":
        others["layout"] = form.changed(layout="turns", greedy=True)
    if kind.takes_array:
        others["numbered"] = form.changed(numbered=not form.numbered)
    return others
