import shutil
from pathlib import Path

import pytest

from tests.eval.support import recorded, replayed, set_up, task, write_jsonl
from tests.scripted import answer, program

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")]
MARKUP = "</script><!--<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def report(browser, cli):
    """report(*runs) opens their page, which must then raise no error and request nothing."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: "report.html" in request.url or faults.append(request.url))

    def open_page(*runs, place=""):
        assert cli("report", *runs, "--html", "report.html").returncode == 0
        page.goto(Path("report.html").resolve().as_uri() + place)
        return page

    yield open_page
    page.close()
    assert not faults


def unfold(page):
    page.wait_for_selector("dialog[open]")
    for summary in page.locator("dialog summary").all():
        summary.click()
    page.wait_for_selector("dialog details:last-of-type > div")
    return page.inner_text("dialog")


def listed(page):
    return page.locator("#matrix tbody th").all_inner_texts()


def test_markup_in_ids_traces_programs_and_verdicts_stays_text(cli, serve, report):
    script = {
        "propose": f"proposed {MARKUP}",
        "implement": program(f"text.upper()  # coded {MARKUP}"),
        "answer": f"traced {MARKUP}\n{answer(MARKUP)}",
        "judge": f"judged {MARKUP}\nFIRST: A\nSECOND: B",
    }
    sources = '{ channel = "hypothesis", hypotheses = 1, programs = 1 }, { channel = "text" }'
    command = set_up(serve(script), 1, sources, '[select]\nby = "judge"\njudges = 1')
    write_jsonl("tasks.jsonl", [task(0) | {"id": MARKUP}])
    assert cli(*command, "--budget", 1, "--out", "<img src=x>").returncode == 0
    page = report("<img src=x>")
    assert listed(page) == [MARKUP] and "<img src=x>" in page.inner_text("header")
    page.click("#matrix a")
    shown = unfold(page)
    assert all(f"{word} {MARKUP}" in shown for word in ("proposed", "coded", "traced", "judged"))
    assert page.evaluate("window.ran") is None and page.locator("img").count() == 0


def test_filters_choose_tasks_and_a_task_is_drawn_only_when_opened(cli, report):
    runs = replayed(cli, "base", {0, 1}, range(4)), replayed(cli, "new", {0, 1, 3}, range(4))
    page = report(*runs)
    assert "within noise" in page.inner_text(".verdict")
    assert page.locator("svg .run").count() == 2 and page.inner_html("dialog") == ""
    page.select_option("#show", "missed")
    assert listed(page) == ["t2", "t3"]
    page.select_option("#run", "1")
    assert listed(page) == ["t2"]
    page.select_option("#show", "differs")
    assert listed(page) == ["t3"]
    page.select_option("#show", "all")
    page.fill("#find", "T1")
    assert listed(page) == ["t1"]


def test_a_link_opens_a_grid_task_with_the_cells_that_differ(cli, report):
    pair = {"input": [[1, 2], [3, 4]], "output": [[2, 1], [4, 3]]}
    write_jsonl("tasks.jsonl", [{"id": "t0", "train": [pair], "test": [pair]}])
    write_jsonl("recording.jsonl", recorded(0, [[[2, 1], [4, 9]], [[5]], "not a grid"]))
    cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--out", "run")
    page = report("run", place="#0/0")
    assert "Cells that differ: 1" in unfold(page)
    first_cell = "canvas => [...canvas.getContext('2d').getImageData(9, 9, 1, 1).data]"
    assert page.locator("canvas").first.evaluate(first_cell) == [0x1E, 0x78, 0xFF, 255]


def test_a_long_matrix_grows_as_it_is_scrolled_and_follows_the_colour_scheme(cli, report):
    page = report(replayed(cli, "run", {0}, range(520)))
    assert len(listed(page)) == 500
    page.locator("#end").scroll_into_view_if_needed()
    page.wait_for_selector("#matrix tbody tr:nth-child(520)")
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paper) != light
