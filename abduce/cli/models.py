"""abduce models [check]"""

import json
import uuid
from typing import TYPE_CHECKING, Any

import typer

from abduce import DEFAULT_BUDGET_USD
from abduce.cli import options
from abduce.cli.terminal import print_json, print_table, say
from abduce.errors import AbduceError, InputError

if TYPE_CHECKING:
    from abduce.models import Models

app = typer.Typer(rich_markup_mode=None)

KINDS_SHOWN = ("grid", "text", "value")
NO_MODELS = (
    "no model is configured, so only the built-in search runs. Pass --model, or write abduce.toml:"
    '\n  [models.local]\n  model = "ollama_chat/qwen3"'
)


@app.callback(invoke_without_command=True)
def models(
    context: typer.Context,
    model: options.Model = None,
    config: options.Config = None,
    max_tokens: options.MaxTokens = None,
    effort: options.Effort = None,
    as_json: options.Json = False,
) -> None:
    """List the configured models: their roles, prices and limits, and what each is sent."""
    context.obj = model, config, as_json, {"max_tokens": max_tokens, "effort": effort}
    if context.invoked_subcommand:
        return
    from abduce.models import Models

    roster = Models(model, config=config, max_tokens=max_tokens, effort=effort)
    rows = [_described(roster, name) for name in roster.names]
    if as_json:
        print_json({"models": rows})
    elif rows:
        headers = ["Name", "Model", "Roles", "$ in/out per M", "Vision", "Key"]
        print_table(headers, [_cells(row) for row in rows])
        for row in rows:
            say(f"\n{row['name']} at {row['address']}", "bold")
            for kind, sent in row["sent"].items():
                say(f"  {kind}: {json.dumps(sent) if sent else 'the defaults of its server'}")
            if row["problem"]:
                say(f"  {row['problem']}", "red")
    else:
        say(NO_MODELS[0].upper() + NO_MODELS[1:])


@app.command()
def check(
    context: typer.Context,
    model: options.Model = None,
    config: options.Config = None,
    budget: options.Budget = DEFAULT_BUDGET_USD,
    as_json: options.Json = False,
) -> None:
    """Send each model one short request, to test its address and key."""
    from abduce.cache import dollars
    from abduce.models import Models

    before = context.obj  # the same options, given before the word "check"
    model, config, as_json = model or before[0], config or before[1], as_json or before[2]
    names = Models(model, config=config).names
    if not names:
        raise InputError(NO_MODELS)
    account, rows, status = uuid.uuid4().hex, [], 0
    for name in names:
        # One roster each, so that one model's bad key does not stop the others' check.
        roster = Models(name, config=config, budget=budget or 0, **before[3])
        roster.open_account(account)
        problem, failed = _problem(roster, name, account)
        status = max(status, failed)
        spent = roster.budget.spent_usd
        rows.append({"name": name, "ok": not failed, "problem": problem, "spent_usd": spent})
        if not as_json:
            say(f"{name}: {problem or f'ok, {dollars(spent)}'}", "red" if failed else None)
    if as_json:
        print_json({"models": rows})
    raise typer.Exit(status)


def _problem(roster: "Models", name: str, sample: str) -> tuple[str | None, int]:
    from abduce.models import CallFailed
    from abduce.signatures.wording import PING

    try:
        roster.lm(name)(PING, rollout_id=sample)
    except (AbduceError, CallFailed) as error:
        return str(error), getattr(error, "exit_status", 3)
    return None, 0


def _described(roster: "Models", name: str) -> dict[str, Any]:
    from abduce.models import ROLES
    from abduce.models.wire import settings_sent

    profile = roster.profile(name)
    try:
        key, problem = "set" if profile.key() else "none needed", None
    except InputError as error:
        key, problem = "needs trust" if profile.needs_trust else "missing", str(error)
    return {
        "name": name,
        "model": profile.config.model,
        "roles": [role for role in ROLES if roster.name_for(role) == name],
        "price": profile.tiers[0].model_dump(exclude_none=True),
        "max_tokens": profile.max_tokens,
        "context": profile.context,
        "vision": profile.vision,
        "key": key,
        "problem": problem,
        "address": profile.endpoint.address,
        "sent": {kind: settings_sent(roster.profile(name, kind)) for kind in KINDS_SHOWN},
    }


def _cells(row: dict[str, Any]) -> list[str]:
    from abduce.models import ROLES

    roles = "all" if len(row["roles"]) == len(ROLES) else ", ".join(row["roles"])
    price = "{input:g} / {output:g}".format(**row["price"])
    vision = "yes" if row["vision"] else "no"
    return [row["name"], row["model"], roles, price, vision, row["key"]]
