"""A result, or the most that one can cost, for people to read."""

from collections.abc import Iterable
from typing import Any

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from abduce.cache import dollars
from abduce.cli.terminal import console, counted, print_json, print_table, printable, say
from abduce.programs import Result, Solver
from abduce.programs.estimate import Item
from abduce.programs.estimate import estimate as most_of
from abduce.programs.result import Ambiguity
from abduce.signatures.wording import clipped
from abduce.tasks import Kind, Task, Value
from abduce.tasks.grid import PALETTE

MAX_REASON_CHARACTERS = 900


def result(solved: Result) -> None:
    if solved.rule:
        _section("Rule", Text(printable(solved.rule)))
    if solved.program:
        helpers, entry, body = solved.program.partition("def transform(")
        # The search's primitives can run to pages, and say nothing about this rule.
        if solved.lead and solved.lead.is_search and "def " in helpers:
            _section("Program (--export adds its helpers)", _program(entry + body))
        else:
            _section("Program", _program(solved.program))
    for index, attempts in enumerate(solved.attempts):
        _answer(solved, index, attempts)
    if solved.ambiguity:
        _ambiguity(solved.task, solved.ambiguity)
    say(_verdict(solved), "bold green" if solved.status == "verified" else "bold yellow")
    cost = f"Cost: {dollars(solved.cost_usd)}, {counted(solved.calls, 'model call')}"
    say(cost + (f"; {dollars(solved.spent_usd)} paid now." if solved.calls else "."))
    for cause, count in solved.failures.items():
        say(f"{counted(count, 'sample')} lost: {cause}", "yellow")
    for note in solved.notes:
        say(note, "dim")


def estimate(
    solver: Solver, tasks: Iterable[Task], *, need_function: bool = False, **options: Any
) -> None:
    """What --dry-run prints. The `options` are those of `estimated`."""
    items = (item for task in tasks for item in most_of(solver, task, need_function=need_function))
    estimated(items, **options)


def estimated(
    items: Iterable[Item],
    *,
    as_json: bool = False,
    prompts: bool = False,
    extra: dict[str, Any] | None = None,
) -> None:
    """With `prompts`, also what each step would send. `extra` is added to the JSON."""
    steps: dict[tuple[str, ...], dict[str, Any]] = {}
    for item in items:
        named = {"step": item.step, "model": item.model} | (
            {"prompt": item.prompt} if prompts else {}
        )
        step = steps.setdefault(tuple(named.values()), {**named, "max_calls": 0, "max_cost_usd": 0})
        step["max_calls"] += item.calls
        step["max_cost_usd"] += item.most_usd
    rows = list(steps.values())
    calls, usd = (sum(row[key] for row in rows) for key in ("max_calls", "max_cost_usd"))
    if as_json:
        totals = {"max_calls": calls, "max_cost_usd": usd, "spent_usd": 0.0}
        print_json({"dry_run": True, **totals, "steps": rows, **(extra or {})})
        return
    for row in rows if prompts else []:
        say(f"{row['step']}, to {row['model']}:", "bold")
        say(row["prompt"] + "\n")
    if rows:
        cells = [
            [r["step"], r["model"], f"{r['max_calls']:,}", dollars(r["max_cost_usd"])] for r in rows
        ]
        print_table(["Step", "Model", "Most calls", "Most cost"], cells)
    say(
        f"At most {counted(calls, 'call')} and {dollars(usd)}, if every stage runs and every "
        "reply reaches its token limit. Nothing was sent."
    )


def _section(title: str, body: RenderableType) -> None:
    say(title, "bold")
    # The terminal wraps text itself, so that a program can be copied from it.
    console().print(body, soft_wrap=isinstance(body, Text))
    say()


def _program(source: str) -> RenderableType:
    source = printable(source.rstrip())
    if not console().is_terminal:
        return Text(source)
    from rich.syntax import Syntax

    coloured = Syntax(source, "python", theme="ansi_dark").highlight(source)
    coloured.rstrip()
    return coloured


def _answer(solved: Result, index: int, attempts: list[Value]) -> None:
    kind, given = solved.task.kind, solved.task.test[index]
    decision, title = solved.decisions[index], f"Test {index + 1}"
    if attempts:
        title += " ({} of {} agree".format(*solved.support(index))
        title += "; chosen by the judges)" if any(b.picks for b in decision.ballots) else ")"
    parts = [
        _value(kind, given),
        Text("→"),
        *([_value(kind, a) for a in attempts[:1]] or [Text("no answer")]),
    ]
    for second in attempts[1:]:
        parts += [Text("or else", "dim"), _value(kind, second)]
    # One verdict may cover many inputs: it is shown at the first.
    shown = {ballot.reasons for earlier in solved.decisions[:index] for ballot in earlier.ballots}
    reasons = [
        Text(printable(f"Judge {number}: {clipped(ballot.reasons, MAX_REASON_CHARACTERS)}"), "dim")
        for number, ballot in enumerate(decision.ballots, 1)
        if ballot.reasons not in shown
    ]
    _section(title, Group(Columns(parts), *reasons))


def _ambiguity(task: Task, ambiguity: Ambiguity) -> None:
    inputs, ask, answers, rival = ambiguity
    if rival.rule:
        _section("Another rule that fits every example", Text(printable(rival.rule)))
    parts = [_value(task.kind, task.test[ask]), Text("→"), _value(task.kind, answers[0])]
    for answer in answers[1:]:
        parts += [Text("or", "dim"), _value(task.kind, answer)]
    title = (
        f"The examples leave {counted(len(inputs), 'test input')} open. "
        f"Add test {ask + 1} to them, with its right answer"
    )
    _section(title, Columns(parts))


def _value(kind: Kind, value: Value) -> Text:
    cells = kind.cells(value)
    if cells is None or console().color_system is None or console().no_color:
        return Text(printable(kind.show(value)))
    colours = list(PALETTE.values())
    rows = [Text.assemble(*((f"{c} ", f"#606060 on {colours[c]}") for c in row)) for row in cells]
    return Text("\n").join(rows)


def _verdict(solved: Result) -> str:
    fit = solved.lead and solved.lead.fit
    if solved.status == "unsolved":
        return "Unsolved."
    if not fit:
        return "Unverified: no program stands behind these answers."
    if fit.fault:
        return "Unverified: the program answers only for the inputs that it was shown."
    reproduces = f"the program reproduces {fit.passed} of {counted(fit.total, 'example')}"
    if solved.status == "verified":
        return f"Verified: {reproduces}."
    if solved.status == "ambiguous":
        return f"Ambiguous: {reproduces}, but so does another, with other answers."
    return f"Unverified: {reproduces}" + (
        ", but not every answer is its own." if fit.passed == fit.total else "."
    )
