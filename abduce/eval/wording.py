"""A run's figures as sentences and tables of text, for the terminal and the HTML report alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from abduce.cache import dollars

MEASURES = {
    "score": "Official score",
    "pass_at_1": "pass@1",
    "pass_at_2": "pass@2",
    "oracle": "Oracle",
    "all_correct": "All correct",
    "fit": "Fit",
}
_ORIGINS = {
    "model": "a model",
    "sure_search": "the search, when sure",
    "doubtful_search": "the search, in doubt",
}
_LEFT_OUT = {
    "seen": "Tasks left out because the program was fitted to them",
    "not_recorded": "Tasks left out because they are not in the recording",
    "stray_tasks": "Recorded tasks left out because the data set lacks them",
    "stray_inputs": "Recorded test inputs left out because the data set lacks them",
}

Summary = dict[str, Any]


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def span(interval: list[float] | None) -> str:
    return f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}" if interval else ""


def source_name(channel: str, model: str) -> str:
    return f"{channel} · {model}" if model else channel


def cost(summary: Summary) -> str:
    total, repeats = summary["cost_usd"], _repeats(summary)
    parts = [f"{dollars(summary['cost_per_task_usd'])} a task"]
    if summary["inputs"]:
        parts.append(f"{dollars(total / repeats / summary['inputs'])} a test input")
    over = f" over {repeats} repeats" if repeats > 1 else ""
    return f"Cost: {dollars(total)}{over}" + (f" ({', '.join(parts)})" if total else "")


def _repeats(summary: Summary) -> int:
    return int(summary["repeats"]["count"]) if "repeats" in summary else 1


def method(summary: Summary) -> Iterator[str]:
    """How the score was reached, where that is not by one run under ARC's rules."""
    if not _is_official(summary):
        counted = "the first attempt" if summary["attempts"] == 1 else "the better of two attempts"
        yield f"The score is of {counted}, by the metric {summary['metric']}."
    if _repeats(summary) > 1:
        repeats = summary["repeats"]
        each = ", ".join(map(percent, repeats["scores"]))
        said = f"Shares are means over {repeats['count']} independent repeats, which scored {each}"
        if repeats["sd"] is not None:
            said += f" (mean {percent(repeats['mean'])}, standard deviation "
            said += f"{100 * repeats['sd']:.1f} points)"
        yield f"{said}."


def _is_official(summary: Summary) -> bool:
    return (summary.get("metric", "exact"), summary.get("attempts", 2)) == ("exact", 2)


def scores(summary: Summary) -> Table:
    names = MEASURES if _is_official(summary) else MEASURES | {"score": "Score"}
    rows = [
        [name, percent(summary[key]), span(summary["intervals"][key])]
        for key, name in names.items()
        if summary[key] is not None
    ]
    return Table(["Measure", "Share", "95% interval"], rows)


def side_by_side(summaries: list[Summary]) -> Table:
    headers = ["Run", "Tasks", "Score", "95% interval", "pass@1", "pass@2", "Oracle", "Per task"]
    rows = [
        [
            item["name"],
            f"{item['tasks']:,}",
            percent(item["score"]),
            span(item["interval"]),
            *(percent(item[key]) for key in ("pass_at_1", "pass_at_2", "oracle")),
            dollars(item["cost_per_task_usd"]),
        ]
        for item in summaries
    ]
    return Table(headers, rows)


def breakdowns(summary: Summary) -> list[Table]:
    """Those that have a row."""
    sources = [
        [
            source_name(item["channel"], item["model"]),
            f"{item['tasks']:,}",
            f"{item['tries']:,}",
            percent(item["right"] / item["tries"]),
            dollars(item["cost_usd"] / item["tries"]),
        ]
        for item in summary["sources"]
    ]
    channels = [
        [name, f"{item['solved']:,}", f"{item['exclusive']:,}"]
        for name, item in summary["channels"].items()
        if summary["inputs"]
    ]
    verified = [
        [name, f"{item['answers']:,}", percent(item["wrong"] / item["answers"])]
        for origin, name in _ORIGINS.items()
        if (item := summary["verified_programs"].get(origin))
    ]
    tables = [
        Table(["Source", "Tasks", "Tries", "Right", "Per try"], sources),
        Table(["Channel", "Inputs solved", "By it alone"], channels if channels[1:] else []),
        Table(["Verified program from", "Answers", "Wrong"], verified),
        *(_usage(field, totals) for field, totals in summary["usage"].items()),
    ]
    return [table for table in tables if table.rows]


def _usage(field: str, totals: dict[str, Any]) -> Table:
    amounts = "calls", "input_tokens", "output_tokens"
    rows = [
        [name, *(f"{item[amount]:,}" for amount in amounts), dollars(item["cost_usd"])]
        for name, item in totals.items()
        if item["calls"]
    ]
    return Table([f"Cost by {field}", "Calls", "Tokens in", "Tokens out", "Cost"], rows)


def findings(summary: Summary) -> Iterator[str]:
    diversity, judge = summary["diversity"], summary["judge"]
    if diversity["answers_per_input"]:
        yield (
            "An answered test input has {answers_per_input:.1f} answers on average, "
            "{distinct_per_input:.1f} of them distinct."
        ).format(**diversity)
    if judge and judge["inputs"]:
        yield (
            "Test inputs judged: {inputs:,}. The judges solved {judge_solved:,} and the vote would "
            "have solved {vote_solved:,}: {gained:,} gained ({own_answers:,} with an answer of "
            "their own), {lost:,} lost."
        ).format(**judge)
    if judge and judge["ballots"]:
        yield (
            "Position bias over {ballots:,} ballots: the candidate shown first was picked "
            "{picked_first:.0%} of the time, against {picked_first_by_chance:.0%} by chance; the "
            "mean position picked is {mean_position:.2f}, from 0 (first) to 1 (last)."
        ).format(**judge)


def caveats(summary: Summary) -> Iterator[str]:
    """What a reader has to know before trusting the score."""
    yield from method(summary)
    for cause, count in summary["unfinished_because"].items():
        yield f"Unfinished tasks, scored zero: {count:,} ({cause})."
    if summary["unscored"]:
        yield f"Tasks with no test answers, which are in no accuracy: {summary['unscored']:,}."
    for cause, count in summary["left_out"].items():
        yield f"{_LEFT_OUT.get(cause, cause)}: {count:,}."
    if summary["undescribed"]:
        yield f"Tasks that ran without a description, and are scored: {summary['undescribed']:,}."
    if is_unpriced(summary):
        yield "The recording has no prices: its cost is unknown, and is counted as $0.00."
    if summary["shortfall"]:
        yield f"Shortfall, of candidates asked for but never recorded: {summary['shortfall']:,}."
    if summary["unconfirmed_usd"]:
        yield unconfirmed(summary["unconfirmed_usd"])
    for cause, count in list(summary["failures"].items())[:3]:
        yield f"Samples lost: {count:,} ({cause})."
    yield from summary["notes"]


def is_unpriced(summary: Summary) -> bool:
    """Whether it replayed replies with no price and no tokens. A free model's have tokens."""
    usage = summary["usage"]["step"].get("replay")
    return bool(usage) and not any(usage[name] for name in ("cost_usd", "output_tokens"))


def unconfirmed(usd: float) -> str:
    return (
        f"Unconfirmed: {dollars(usd)}, reserved for calls that were dropped or abandoned and may "
        "have been billed."
    )


def verdict(comparison: dict[str, Any]) -> str:
    run, baseline, tasks = comparison["run"], comparison["baseline"], comparison["tasks"]
    said = []
    if not comparison["same_dataset"]:
        said.append(
            f"The data sets of {run} and {baseline} differ, so their scores do not compare."
        )
    if not comparison["same_metric"]:
        said.append(f"{run} and {baseline} were scored by different metrics or attempts.")
    if shared := comparison["shared_replies"]:
        said.append(
            f"{run} and {baseline} share replies ({shared:,} of the {comparison['replies']:,} that "
            f"{run} used), so they are not independent samples: eval --repeats N buys those."
        )
    elif comparison["same_recording"]:
        said.append(f"{run} and {baseline} share replies, since they replay one recording.")
    if not tasks:
        return " ".join([*said, "They have no scored task in common."])
    low, high = (100 * end for end in comparison["interval"])
    dearer = comparison["cost_per_task_usd"]
    price = "an unknown difference in cost, since a recording has no prices"
    if dearer is not None:
        price = f"{dollars(abs(dearer))} a task {'more' if dearer > 0 else 'less'}"
        price = price if round(dearer, 9) else "the same cost"
    said.append(
        f"Paired over the tasks that they share ({tasks:,}), {run} scores "
        f"{100 * comparison['difference']:+.1f} points against {baseline} (95% interval "
        f"{low:+.1f} to {high:+.1f}; better on {comparison['better']:,}, worse on "
        f"{comparison['worse']:,}), at {price}."
    )
    if comparison["noise"]:
        cause = "these tasks cannot tell the two apart"
        if not low <= 0 <= high:
            cause = f"too few tasks differ to rule out chance (p = {comparison['p_value']:.3f})"
        said.append(f"That is within noise: {cause}.")
    else:
        said.append(f"{run if comparison['difference'] > 0 else baseline} is better beyond chance.")
    if comparison["unfinished"]:
        said.append(f"Tasks unfinished in one of them, scored zero: {comparison['unfinished']:,}.")
    return " ".join(said)
