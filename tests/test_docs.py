"""Runs the commands and Python in the README and the manual, against a scripted model."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import dspy
import pytest

from abduce.models import Config
from abduce.programs import load_plan
from abduce.tasks.fences import fences
from tests.data import ROOT
from tests.scripted import answer, program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# How a reader gets the project. The test run itself is proof of these.
SET_UP = ("make ", "pip install ", "python3 -m venv ", "source ", "cd ", "export ")


def reply(request):
    for field in ("proposed_instruction", "summary", "observations"):  # what MIPROv2 asks for
        if f"<{field}>" in request.text:
            return f"<{field}>Find the rule.</{field}>"
    return {
        "propose": "Rule: leave it as it is.",
        "summarize": "1. Leave it as it is.",
        "answer": answer("x"),
        "judge": "FIRST: A\nSECOND: B",
        "other": "```\nFind the rule.\n```",
    }.get(request.step, program("text"))


def config_for(server, text):
    """Whatever model a page names is the scripted one."""
    names = re.findall(r'(?:--model |model="|\[models\.)([\w/.:-]+)', text)
    tables = [server.toml(f'"{name}"') for name in dict.fromkeys(["scripted", *names])]
    return "\n".join(tables)


@pytest.fixture
def plain_dspy(monkeypatch):
    """A page may configure DSPy's own LM, which would fetch prices and outlive the test."""
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    yield
    dspy.configure(lm=None)


@pytest.fixture
def one_cache(tmp_path_factory, monkeypatch):
    """Most pages search the same example tasks. Each has its own server, so they share no reply."""
    monkeypatch.setenv("ABDUCE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "docs-cache"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_shows_works(page, cli, serve, plain_dspy, one_cache):
    text, server, names = page.read_text(), serve(reply), {}
    shutil.copytree(ROOT / "examples", "examples")
    Path("abduce.toml").write_text(config_for(server, text))
    for block in fences(text):
        if block.language == "python":
            exec(compile(block.body, page.name, "exec"), names)
        elif block.language == "toml":
            check_toml(block.body)
        elif block.language == "sh":
            for line in block.body.replace("\\\n", " ").splitlines():
                if (words := shlex.split(line, comments=True)) and not line.startswith(SET_UP):
                    assert words[0] == "abduce", f"not run by this test: {line}"
                    done = cli(*words[1:])
                    assert done.returncode == 0, f"{line}\n{done.stderr}"


def check_toml(text):
    data = tomllib.loads(text)
    if "stage" in data:
        load_plan(data)
    elif "models" in data:
        Config.model_validate(data)
    if (named := re.match(r"# (\S+\.toml)\n", text)) and "models" not in data:
        Path(named[1]).write_text(text)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
