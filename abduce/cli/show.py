"""A result, or the most that one can cost, for people to read."""

from collections import Counter
from collections.abc import Iterable

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from abduce.cache import dollars
from abduce.cli.terminal import console, counted, print_json, print_table, printable, say
from abduce.programs import Result, Solver
from abduce.programs.estimate import estimate as most_of
from abduce.signatures.wording import clipped
from abduce.tasks import Kind, Task, Value
from abduce.tasks.grid import PALETTE

MAX_REASON_CHARACTERS = 900


def result(solved: Result) -> None:
    if solved.rule:
        _section("Rule", Text(printable(solved.rule)))
    if solved.program:
        _section("Program", _program(solved.program))
    for index, attempts in enumerate(solved.attempts):
        _answer(solved, index, attempts)
    say(_verdict(solved), "bold green" if solved.status == "verified" else "bold yellow")
    cost = f"Cost: {dollars(solved.cost_usd)}, {counted(solved.calls, 'model call')}"
    say(cost + (f"; {dollars(solved.spent_usd)} paid now." if solved.calls else "."))
    for cause, count in solved.failures.items():
        say(f"{counted(count, 'sample')} lost: {cause}", "yellow")
    for note in solved.notes:
        say(note, "dim")


def estimate(
    solver: Solver, tasks: Iterable[Task], *, need_function: bool = False, as_json: bool = False
) -> None:
    calls: Counter[tuple[str, str]] = Counter()
    most: dict[tuple[str, str], float] = {}
    for task in tasks:
        for item in most_of(solver, task, need_function=need_function):
            calls[item.step, item.model] += item.calls
            most[item.step, item.model] = most.get((item.step, item.model), 0) + item.most_usd
    total = sum(most.values(), 0.0)
    if as_json:
        steps = [
            {"step": step, "model": model, "max_calls": calls[step, model], "max_cost_usd": usd}
            for (step, model), usd in most.items()
        ]
        totals = {"max_calls": calls.total(), "max_cost_usd": total, "spent_usd": 0.0}
        print_json({"dry_run": True, **totals, "steps": steps})
        return
    if most:
        rows = [[*key, f"{calls[key]:,}", dollars(usd)] for key, usd in most.items()]
        print_table(["Step", "Model", "Most calls", "Most cost"], rows)
    say(
        f"At most {counted(calls.total(), 'call')} and {dollars(total)}, if every stage runs and "
        "every reply reaches its token limit. Nothing was sent."
    )


def _section(title: str, body: RenderableType) -> None:
    say(title, "bold")
    for line in console().render_lines(body, console().options.update_width(console().width - 2)):
        text = Text.assemble("  ", *((part.text, part.style or "") for part in line))
        # Trailing blanks would be copied along with a program; coloured ones are grid cells.
        text.right_crop(max(0, len(text) - len(text.plain.rstrip()) - bool(console().color_system)))
        console().print(text, soft_wrap=True)
    say()


def _program(source: str) -> RenderableType:
    source = printable(source.rstrip())
    if not console().is_terminal:
        return Text(source)
    from rich.syntax import Syntax

    return Syntax(source, "python", theme="ansi_dark", word_wrap=True)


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
    reasons = [
        Text(printable(f"Judge {number}: {clipped(ballot.reasons, MAX_REASON_CHARACTERS)}"), "dim")
        for number, ballot in enumerate(decision.ballots, 1)
    ]
    _section(title, Group(Columns(parts), *reasons))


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
    reproduces = f"the program reproduces {fit.passed} of {counted(fit.total, 'example')}"
    if solved.status == "verified":
        return f"Verified: {reproduces}."
    return f"Unverified: {reproduces}" + (
        ", but not every answer is its own." if fit.passed == fit.total else "."
    )
