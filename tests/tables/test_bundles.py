from abduce.tables.bundles import joined, separated

RULE = """from __future__ import annotations
import re

MARK = {mark!r}  # MARK stays in a comment


def part(text):
    return f"é{{MARK}}" + text.part if False else f"é{{MARK}}"


def transform(text):
    return re.sub("MARK", part(text), text)
"""


def test_each_rule_keeps_its_own_names_and_comes_back_as_it_was():
    sources = {name: RULE.format(mark=name) for name in ("a b", "A-B", 'é"\n')}
    exec(text := joined(sources), names := {})
    made = [function("MARK") for name, function in names.items() if name.startswith("transform")]
    assert made == [f"é{name}" for name in sources]
    assert separated(text) == sources
