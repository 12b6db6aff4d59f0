import runpy
from pathlib import Path

import numpy as np
import pytest

from abduce.programs.candidate import Candidate, Fit
from abduce.programs.export import rule_file
from tests.programs.common import REVERSE


def loaded(program, rule="A rule."):
    candidate = Candidate("code", "m", 0, rule=rule, program=program, fit=Fit(3, 3))
    Path("rule.py").write_text(rule_file(REVERSE, candidate))
    return runpy.run_path("rule.py")


def test_the_file_supplies_what_the_sandbox_would_have():
    program = "from __future__ import annotations\ndef flip(grid):\n    return np.fliplr(grid)"
    assert loaded(program)["transform"](np.array([[1, 2]])).tolist() == [[2, 1]]


@pytest.mark.parametrize("escape", ["\n", "\r", "\f", "\0", '"""\n', " coding: utf-7 +AAo-"])
def test_the_rules_words_never_become_code(escape):
    names = loaded("def transform(text):\n    return text", f"Fine.{escape}escaped = True")
    assert "escaped" not in names
