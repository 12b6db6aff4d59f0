"""abduce plans"""

from typing import Annotated, Any

import typer

from abduce.cli import options
from abduce.cli.terminal import counted, print_json, say


def plans(
    name: Annotated[
        str | None, typer.Argument(metavar="[PLAN]", help="A preset, plan file or PROGRAM.json.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show each plan's stages, and the most calls that it makes for one test input."""
    from abduce.programs import presets
    from abduce.programs.api import plan_in

    shown = {item: plan_in(item) for item in ([name] if name else presets())}
    if as_json:
        listed = [
            {"name": item, "most_calls": plan.most_calls(), **plan.model_dump(mode="json")}
            | {"select": dict(plan.select)}
            for item, plan in shown.items()
        ]
        print_json({"plans": listed})
        return
    for item, plan in shown.items():
        say(f"{item}: at most {counted(plan.most_calls(), 'call')}", "bold")
        if plan.description:
            say(f"  {plan.description}")
        for line in described(plan):
            say(f"  {line}", "dim")
        say()


def described(plan: Any) -> list[str]:
    """A line for each stage, and one for the selector."""
    lines = []
    for number, stage in enumerate(plan.stage, 1):
        sources = " + ".join(f"{s.channel}({_settings(s, 'channel')})" for s in stage.sources)
        sources += f" for {' and '.join(stage.kinds)}" if stage.kinds else ""
        stop = _settings(stage.stop)
        lines.append(
            f"{number}. {sources.replace('()', '')}" + (f"; stop at {stop}" if stop else "")
        )
    return [*lines, f"select by {plan.select.by}({_settings(plan.select, 'by')})".replace("()", "")]


def _settings(item: Any, *hidden: str) -> str:
    chosen = item.model_dump(exclude_defaults=True, exclude=set(hidden))
    if hasattr(item, "samples"):
        chosen = {"samples": item.samples} | chosen
    return ", ".join(key if value is True else f"{key}={value}" for key, value in chosen.items())
