"""A candidate's program as a file that runs anywhere."""

import ast
import textwrap

from abduce.programs.candidate import Candidate
from abduce.sandbox import entry_point
from abduce.signatures.reading import parse_python
from abduce.tasks import Task


def exported(candidate: Candidate) -> str:
    """The program, with what the sandbox would have supplied: `np`, and the name `transform`."""
    source = (candidate.program or "").strip("\n")
    tree = parse_python(source)
    if tree is None:
        return source + "\n"
    nodes = list(ast.walk(tree))
    uses_np = any(isinstance(node, ast.Name) and node.id == "np" for node in nodes)
    if uses_np and not any(isinstance(node, ast.alias) and node.asname == "np" for node in nodes):
        futures = [
            n for n in tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"
        ]
        lines = source.split("\n")
        lines.insert(
            max((node.end_lineno or 0 for node in futures), default=0), "import numpy as np\n\n"
        )
        source = "\n".join(lines)
    if (name := entry_point(source)) not in (None, "transform"):
        source += f"\n\n\ntransform = {name}"
    return source + "\n"


def rule_file(task: Task, candidate: Candidate) -> str:
    """`exported`, under a comment that states the rule and how far it was checked."""
    passed, total = candidate.fit[:2] if candidate.fit else (0, len(task.train))
    author = "its built-in search" if candidate.is_search else "a model: read it before you run it"
    rule = "".join(character if character.isprintable() else " " for character in candidate.rule)
    # The first two lines are ours, since Python would obey an encoding declared in them.
    header = [
        f"Found by abduce, with {author}.",
        f"It reproduces {passed} of {total} examples.",
        f"It takes {task.kind.takes([example.input for example in task.train])}.",
        "",
        *textwrap.wrap(rule, 96),
    ]
    comment = "\n".join(f"# {line}".rstrip() for line in header)
    return f"{comment}\n\n{exported(candidate)}"
