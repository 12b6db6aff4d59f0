"""Finds rules and programs in free-form replies."""

import ast
import re
import textwrap

from abduce.tasks.fences import fences
from abduce.tasks.syntax import parse_source

MAX_RULE_CHARACTERS = 3000
MAX_PROGRAM_CHARACTERS = 200_000

_PYTHON = ("", "python", "python3", "py")
_DEFINES = re.compile(r"^[ \t]*+def (\w+)", re.MULTILINE)
_RULE_LABEL = re.compile(
    r"^[-*#> \t\d.]*+(?:\w++ ){0,2}(?:rule|hypothesis)\**+:[* \t]*+", re.IGNORECASE | re.MULTILINE
)
_ITEM = re.compile(
    r"[*# ]{0,6}(?P<word>(?:category|rule|hypothesis|group) )?(?P<number>\d{1,3})(?:\.\d)?[.):]"
    r"\**+(?:\s++|$)",
    re.IGNORECASE,
)
_BULLET = re.compile(r"[-*•] +")
# What a list says about itself: "Rules: 1, 4, 9", "Rules involving symmetry".
_CITATION = re.compile(r"\(?\b(?:rules?|includes)\W{0,3}\d++(?:\W++(?:and )?\d++)*+[.)]?", re.I)
_HEADING = re.compile(r"\W*+rules\b", re.IGNORECASE)


def without_thinking(reply: str) -> str:
    """Some local servers leave a reasoning model's <think> block in the reply."""
    return reply.rpartition("</think>")[2]


def prose(reply: str) -> str:
    """The reply without its fenced blocks; its end, if it is long, since that is the conclusion."""
    pieces, position = [], 0
    for block in fences(reply):
        pieces.append(reply[position : block.start].strip())
        position = block.end
    text = "\n\n".join(filter(None, [*pieces, reply[position:].strip()]))
    return text if len(text) <= MAX_RULE_CHARACTERS else "…" + text[1 - MAX_RULE_CHARACTERS :]


def labelled_rule(reply: str) -> str:
    """What follows the last "Rule:", up to any fenced block."""
    labels = list(_RULE_LABEL.finditer(reply))
    text = reply[labels[-1].end() :] if labels else ""
    return text.partition("```")[0].strip()[:MAX_RULE_CHARACTERS]


def listed_rules(reply: str) -> list[str]:
    """The rules in a summary, which often lists its categories before the rules themselves."""
    paragraphs = [part.strip().partition("\n\n")[0] for part in _RULE_LABEL.split(reply)[1:]]
    labelled = _cleaned([_until_next_item(part) for part in paragraphs])
    lists = [_cleaned(items) for items in _numbered_lists(reply)]
    rules = [[item for item in items if not _HEADING.match(item)] for items in lists]
    bullets = _cleaned([line[2:] for line in reply.split("\n") if _BULLET.match(line)])
    # The last list is the conclusion, unless it is only a few steps inside the last rule.
    longest = max((sum(map(len, items)) for items in rules), default=0)
    numbered = next((items for items in rules[::-1] if 2 * sum(map(len, items)) >= longest), [])
    if len(numbered) > len(labelled) and all(rule in " ".join(numbered) for rule in labelled):
        labelled = []  # only some of the items have a label
    whole = _cleaned([prose(reply).rpartition(":\n\n")[2]])
    return labelled or numbered or (lists and lists[-1]) or bullets or whole


def _numbered_lists(reply: str) -> list[list[str]]:
    lists: list[list[list[str]]] = []
    previous, is_open, after_blank, after_heading = 0, False, False, False
    for line in reply.split("\n"):
        if item := _ITEM.match(line) if not line.startswith("  ") else None:
            number = int(item["number"])
            if lists and (number == previous or (after_heading and not item["word"])):
                lists[-1].pop()  # it was this item's title
            elif not lists or (number == 1 and previous > 1):
                lists.append([])
            lists[-1].append([line[item.end() :]])
            previous, is_open = number, True
        elif line.strip() and is_open:
            is_title_only = len(lists[-1][-1]) == 1 and len(lists[-1][-1][0].split()) < 8
            is_open = not after_blank or line[0] in " -*" or is_title_only
            if is_open:
                lists[-1][-1].append(line)
        after_blank, after_heading = not line.strip(), bool(item and item["word"])
    return [[" ".join(lines) for lines in items] for items in lists]


def _until_next_item(text: str) -> str:
    first, *rest = text.split("\n")
    ends = (number for number, line in enumerate(rest) if _ITEM.match(line))
    return " ".join([first, *rest[: next(ends, len(rest))]])


def _cleaned(items: list[str]) -> list[str]:
    """Without markup, and without stray single words among sentences."""
    spaced = (" ".join(_CITATION.sub("", item).replace("**", "").split()) for item in items)
    texts = [text.strip(" -:")[:MAX_RULE_CHARACTERS] for text in spaced if re.search(r"\w", text)]
    return [text for text in texts if " " in text] or texts


def last_program(reply: str) -> str:
    """The last Python block that defines `transform`, or else any function."""
    blocks = [block.body for block in fences(reply) if block.language in (*_PYTHON, "run")]
    if not blocks and parse_python(reply):
        blocks = [reply]
    defining = [(block, _DEFINES.findall(block)) for block in blocks]
    programs = [block for block, names in defining if "transform" in names]
    programs = programs or [block for block, names in defining if names]
    if not programs:
        raise ValueError("the reply holds no Python function")
    if len(programs[-1]) > MAX_PROGRAM_CHARACTERS:
        raise ValueError(f"the program is longer than {MAX_PROGRAM_CHARACTERS:,} characters")
    return textwrap.dedent(programs[-1]).strip("\n") + "\n"


def last_experiment(reply: str) -> str | None:
    """The code that a reply asks to have run, if it is not the finished program."""
    blocks = [block for block in fences(reply) if block.language in ("run", *_PYTHON[1:])]
    finished = any(
        block.language != "run" and "transform" in _DEFINES.findall(block.body) for block in blocks
    )
    if blocks and (blocks[-1].language == "run" or not finished):
        return textwrap.dedent(blocks[-1].body[:MAX_PROGRAM_CHARACTERS])
    return None


def docstring(source: str) -> str:
    """That of `transform`, on one line."""
    for node in getattr(parse_python(source), "body", []):
        if isinstance(node, ast.FunctionDef) and node.name == "transform":
            return " ".join((ast.get_docstring(node) or "").split())[:MAX_RULE_CHARACTERS]
    return ""


def parse_python(source: str) -> ast.Module | None:
    if len(source) > MAX_PROGRAM_CHARACTERS:
        return None
    try:
        return parse_source(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
