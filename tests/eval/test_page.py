import shutil
from pathlib import Path

import pytest

import abduce
from abduce.eval.page import details
from tests.eval.support import recorded, replayed, set_up, task, write_jsonl
from tests.scripted import answer, program

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")]
NO_NETWORK = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = {"width": 375, "height": 700}
MARKUP = "</script><!--<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=NO_NETWORK)


@pytest.fixture
def report(browser, cli):
    """report(*runs) opens their page, which must then raise no error and request nothing."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: ".html" in request.url or faults.append(request.url))

    def open_page(*runs, place=""):
        assert cli("report", *runs, "--html", "report.html").returncode == 0
        page.goto(Path("report.html").resolve().as_uri() + place)
        return page

    yield open_page
    page.close()
    assert not faults


def unfold(page):
    page.wait_for_selector("dialog[open]")
    while (closed := page.locator("dialog details:not([open])")).count():
        closed.evaluate_all("all => all.forEach(one => one.firstChild.click())")
        page.wait_for_selector("dialog details[open]:not(:has(> div))", state="detached")
    return page.inner_text("dialog")


def replay(cli, tasks, lines):
    write_jsonl("tasks.jsonl", tasks)
    write_jsonl("recording.jsonl", lines)
    done = cli("eval", "tasks.jsonl", "--replay", "recording.jsonl", "--out", "run")
    assert done.returncode == 0, done.stderr
    return "run"


def answers(page, test=0):
    """The start of each answer's line."""
    rows = page.locator(".test").nth(test).locator(".answer > summary").all()
    return [row.locator("> *").all_inner_texts()[:3] for row in rows]


def focus(page):
    return page.evaluate("document.activeElement.textContent")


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
    assert page.locator("svg .run").count() == 2 and page.inner_html("#task-body") == ""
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
    lines = recorded(0, [[[2, 1], [4, 9]], [[5]], "not a grid"])
    run = replay(cli, [{"id": "t0", "train": [pair], "test": [pair]}], lines)
    page = report(run, place="#run=run&task=t0")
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


def test_a_program_recorded_for_one_input_is_marked_on_that_input(cli, report):
    lines = recorded(0, ["CEDAR0", None], program="one")
    lines += recorded(0, ["DELTA0"], program="two", test_index=1)
    page = report(replay(cli, [task(0, tests=2)], lines), place="#task=t0")
    assert answers(page, 0) == [["right", "1 vote", "attempt 1"], ["No answer", "1 candidate"]]
    assert answers(page, 1) == [["right", "1 vote", "attempt 1"]]
    shown = unfold(page)
    assert shown.count("fits 2 of 2") == 2 and "not recorded as fitting" in shown
    assert " of 1" not in shown


def test_back_from_another_page_restores_the_run_and_the_filters_together(cli, report):
    page = report(replayed(cli, "a", {0}, range(3)), replayed(cli, "b", {1}, range(3)))
    page.select_option("#run", label="b")
    page.select_option("#show", "missed")
    page.fill("#find", "t")
    Path("elsewhere.html").write_text("<link rel=icon href=data:,>")
    page.goto(Path("elsewhere.html").resolve().as_uri())
    page.go_back()
    assert [page.input_value(id) for id in ("#run", "#show", "#find")] == ["1", "missed", "t"]
    assert listed(page) == ["t0", "t2"]


def test_a_saved_link_opens_the_same_task_in_a_report_of_other_runs(cli, report):
    base, name = replayed(cli, "base", {0}, range(4)), "b&task=#ü 1"
    page = report(base, replayed(cli, name, {1}, range(1, 4)))
    page.select_option("#run", label=name)
    page.select_option("#show", "missed")
    page.click("#matrix >> text=t3")
    place = page.evaluate("location.hash")
    page.goto("about:blank")
    report(name, base, place=place)
    assert page.inner_text("#task-id") == "t3" and name in page.inner_text("#task-result")
    assert listed(page) == ["t2", "t3"]
    page.evaluate("location.hash = 'run=base&task=t9'")
    page.wait_for_selector("#lost:has-text('t9')")
    page.evaluate("location.hash = 'run=gone&task=t3'")
    page.wait_for_selector("#lost:has-text('gone')")
    assert not page.is_visible("dialog")


def test_next_keeps_the_focus_and_closing_leaves_no_dead_history(cli, report):
    page = report(replayed(cli, "run", {1}, range(4)), place="#run=run&show=missed")
    start = page.url
    page.click("#matrix >> text=t0")
    for id in ("t2", "t3", "t3"):
        page.keyboard.press("Enter")
        assert (page.inner_text("#task-id"), focus(page)) == (id, "Next")
    page.keyboard.press("Escape")
    page.wait_for_url(start)
    assert focus(page) == "t3"
    page.click("#matrix >> text=t0")
    page.click("#close")
    page.wait_for_url(start)
    page.go_forward()
    page.wait_for_selector("dialog[open]")
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    page.go_back()
    assert page.url == "about:blank"


def test_closing_a_task_that_a_link_opened_stays_on_the_page(cli, report):
    page = report(replayed(cli, "run", {0}, [0]), place="#run=run&task=t0")
    page.click("#close")
    page.wait_for_url("**/report.html#run=run")


def test_a_partly_recorded_task_says_so_and_disagrees_with_no_whole_one(cli, report):
    lines = recorded(0, ["CEDAR0"])
    Path(replay(cli, [task(0, tests=2)], lines)).rename("part")
    page = report("part", replay(cli, [task(0, 2)], lines + recorded(0, ["x"], test_index=1)))
    assert "part: Tasks that are only partly recorded: 1" in page.inner_text(".caveat")
    assert "solved 1 of 2 inputs recorded" in page.text_content("#matrix tbody")
    page.click("#matrix a")
    assert "lacks 1 of this task's 2 test inputs" in page.inner_text("dialog .caveat")
    page.click("#close")
    page.wait_for_url("**/report.html")
    page.select_option("#show", "differs")
    assert listed(page) == []


def test_answers_are_grouped_with_the_right_one_first_and_whole(cli, report, monkeypatch):
    monkeypatch.setattr(details, "ROOM_FOR_RIGHT_TRACES", 0)
    monkeypatch.setattr(details, "ROOM_FOR_OTHER_TRACES", 4000)
    lines = recorded(0, ["x", "x", "x"], trace="short")
    lines += recorded(0, ["y", "y"], trace="w" * 5000, model="other")
    lines += recorded(0, ["CEDAR0", None], trace="r" * 5000, model="last")
    page = report(replay(cli, [task(0)], lines), place="#task=t0")
    assert answers(page) == [
        ["right", "1 vote", '"CEDAR0"'],
        ["wrong", "3 votes", "attempt 1"],
        ["wrong", "2 votes", "attempt 2"],
        ["No answer", "1 candidate"],
    ]
    assert page.locator(".candidate").count() == 1
    shown = unfold(page)
    assert shown.count("r" * 5000) == 1 and shown.count("Trace, less 3,672 characters") == 3


def test_thin_grids_and_long_text_can_be_read_on_a_phone(cli, report):
    row = {"input": [[1] * 72], "output": [[2] * 72]}
    words = {"input": "a long input " * 20, "output": "an\u00a0output"}
    tasks = [{"id": f"t{n}", "train": [p], "test": [p]} for n, p in enumerate([row, words])]
    lines = recorded(0, [row["input"]]) + recorded(1, ["an output"])
    page = report(replay(cli, tasks, lines), place="#task=t0")
    page.set_viewport_size(PHONE)
    boxes = [canvas.bounding_box() for canvas in page.locator("canvas").all()]
    assert len(boxes) == 6 and all(box["height"] >= 10 and box["width"] < 375 for box in boxes)
    page.click("#next")
    output = page.locator(".example pre").last
    assert output.inner_text() == r'"an\u00a0output"' and output.bounding_box()["height"] < 40
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("dialog").evaluate("box => box.scrollWidth === box.clientWidth")


def test_a_task_shows_its_hypotheses_repairs_and_the_judges_reasons(cli, serve, report):
    script = {
        "propose": "Rule: shout it.",
        "implement": program("text.title()"),
        "repair": program("text.upper()"),
        "answer": answer("other"),
        "judge": "Capitals fit both examples.\nFIRST: A\nSECOND: B",
    }
    sources = '{ channel = "hypothesis", hypotheses = 1, programs = 1, repairs = 1 }'
    select = '[select]\nby = "judge"\njudges = 1'
    command = set_up(serve(script), 1, sources + ', { channel = "text" }', select)
    assert cli(*command, "--budget", 1, "--out", "run").returncode == 0
    page = report("run", place="#show=judged&task=t0")
    unfold(page)
    assert listed(page) == ["t0"]
    judge = page.inner_text(".judge > div")
    assert "Pick 1" in judge and "Capitals fit both examples." in judge
    right, direct, faulty = page.locator(".answer").all_inner_texts()
    assert "repair 1 · fits 2 of 2" in right and "text.upper()" in right
    assert "Hypothesis\n\nshout it." in right and "Hypothesis" not in direct
    assert all(part in faulty for part in ("0 votes", "1 failing program", "fits 0 of 2", "title"))


def test_a_task_with_no_tests_lists_the_programs_that_fit_first(cli, report):
    bodies = "text", "text.upper()"
    lines = [{"task": "t0", "program": f"def transform(text): return {body}"} for body in bodies]
    page = report(replay(cli, [task(0, tests=0)], lines), place="#task=t0")
    unfold(page)
    fitting, others = page.locator(".answer").all_inner_texts()
    assert "text.upper()" in fitting and "fits 0 of 2" in others


def test_curves_are_drawn_and_a_recording_with_no_prices_is_not_shown_as_free(cli, report):
    lines = recorded(0, ["CEDAR0", "x"], cost_usd=None) + recorded(1, ["x"], cost_usd=None)
    page = report(replay(cli, [task(0), task(1)], lines))
    last = page.locator(".curve tbody tr").last.locator("> *").all_inner_texts()
    assert last == ["2", "50.0%", "50.0% to 100.0%", "$0.00", "1"]
    assert page.locator(".curve circle.short").count() == 2
    assert "cost is unknown" in page.inner_text(".caveat") and not page.locator(".chart").count()


def test_answers_are_marked_by_the_runs_own_metric_and_attempts(report):
    def grade(wanted, got):
        return 1 if got.upper() == wanted else 0.5 * got.startswith("C")

    lines = write_jsonl("recording.jsonl", recorded(0, ["C", "C", "cedar0", "x"]))
    abduce.evaluate([task(0)], replay=lines, metric=grade, attempts=1, out="run")
    page = report("run", place="#show=overlooked&task=t0")
    assert [row[0] for row in answers(page)] == ["right", "graded 0.5", "wrong"]
    assert listed(page) == ["t0"] and page.inner_text("#task-result").startswith("0.5 of 1")
    assert "Attempt 2 (not scored): right" in page.inner_text(".test")
