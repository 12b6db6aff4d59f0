"""A result as Jupyter shows it. Every cell is text, whatever markup it holds."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from abduce.tables.result import Filled

GROUPS_SHOWN = 8
ROWS_SHOWN = 4
MAX_CELL_CHARACTERS = 200


def as_html(result: "Filled") -> str:
    report, columns = result.report, result.columns
    counts = f"{report.kept:,} kept, {result.filled:,} filled, {result.doubtful:,} doubtful"
    parts = [f"<p><b>{_text(result.column)}</b>: {counts}</p>"]
    parts += (f"<p>{escape(line)}</p>" for line in [result.rule, *result.notes] if line)
    filled = ([item.row, *item.cells, item.output] for item in report.sample)
    parts.append(_table("Some filled rows", ["Row", *columns, result.column], filled))
    doubts = (
        [
            ", ".join(map(str, group.rows[:ROWS_SHOWN])) + ", …" * (group.count > ROWS_SHOWN),
            f"{group.count:,}",
            group.reason,
            "\n".join(group.input),
            group.error or "\n".join(group.answers),
        ]
        for group in result.doubts[:GROUPS_SHOWN]
    )
    parts.append(_table("In doubt", ["Rows", "Count", "Why", "First input", "Could give"], doubts))
    kept = result.contradictions[:GROUPS_SHOWN]
    parts.append(_table("Kept, against the rule", ["Row", "Has", "The rule gives"], kept))
    # Without these classes, what lies between two dollar signs is typeset as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(caption: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    body = "".join(_row("td", row) for row in rows)
    top = f'<caption style="caption-side: top; text-align: left">{caption}</caption>'
    return body and f"<table>{top}<thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Sequence[Any]) -> str:
    style = "text-align: left; white-space: pre-wrap"
    return "<tr>" + "".join(f'<{tag} style="{style}">{_text(c)}</{tag}>' for c in cells) + "</tr>"


def _text(value: Any) -> str:
    text = str(value).encode(errors="backslashreplace").decode()
    return escape(text[:MAX_CELL_CHARACTERS] + "…" * (len(text) > MAX_CELL_CHARACTERS))
