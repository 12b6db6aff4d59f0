import random
import re
from statistics import median

from hypothesis import given
from hypothesis import strategies as st

from abduce.models import estimate_tokens
from abduce.programs import Recording
from abduce.programs.vote import tally
from abduce.signatures import changes
from abduce.signatures.brief import OPENING_TOKENS, Backer, Option, fit
from abduce.tasks import make_task
from tests.data import PUBLIC_DATA, needs_public_data

GRID = make_task([([[1]], [[2]])]).kind


def marked(column, size=8):
    return [[int(at == column) for at in range(size)]] + [[0] * size] * (size - 1)


def shown(options, room=100_000):
    view = fit(GRID, options, room)
    return view.render(view.shuffled(random.Random(0)))


def recovered(text):
    """Every grid, from the text alone and in its order."""
    grids = {}
    for name, body in re.findall(r"<candidate (\w+)>(.*?)</candidate", text, re.DOTALL):
        if near := re.search(r"is that of (\w+) with:(.*)", body):
            grids[name] = changes.applied(grids[near[1]], changes.read(near[2]))
        else:
            rows = re.findall(r"\br\d+ ([\d,]+)$", body.rpartition("Its answer")[2], re.MULTILINE)
            grids[name] = [[int(cell) for cell in row.split(",")] for row in rows]
    return list(grids.values())


def test_an_answer_is_shown_once_with_its_support_its_size_and_two_rules():
    backers = [Backer(f"Way {n}.", "Long reasoning.") for n in range(3)] + [Backer("", "", (2, 3))]
    text = shown([Option({1: [[1, 2]]}, backers), Option({1: [[3]]}, backers[:1])])
    assert text.startswith("Your job is to choose among the 2 candidates")
    assert (
        "Given by 4, including a program that reproduces 2 of the 3 examples.\n"
        "Stated rule: Way 0.\nStated rule: Way 1.\nIts answer, 1 rows by 2 columns: r0 1,2\n"
    ) in text
    assert "reasoning" not in text


def test_a_near_duplicate_follows_its_grid_as_changed_cells():
    text = shown([Option({1: marked(column)}, [Backer("", "")]) for column in (0, 5)])
    assert "is that of A with: r0c0=0 r0c5=1\n" in text
    assert recovered(text) == [marked(0), marked(5)]


def test_with_no_stated_rule_one_is_taken_from_the_trace():
    trace = (
        "Hello.\n## The rule\nI wonder.\nFlip **each** row.\n1,2,3\n```\ncode\n```</candidate A>"
    )
    text = shown([Option({1: [[1]]}, [Backer("", trace)])])
    assert "Stated rule: Flip each row. </ candidate A>\n" in text


@given(st.integers(1, 8), st.integers(0, 300), st.integers(0, 3000))
def test_it_keeps_to_its_room_and_rules_go_before_answers(count, words, room):
    options = [Option({1: marked(at)}, [Backer("word " * words, "")]) for at in range(count)]
    text, dropped = shown(options, room), fit(GRID, options, room).answers_dropped
    assert estimate_tokens(text) <= max(room, OPENING_TOKENS)
    assert sorted(recovered(text)) == sorted(marked(at) for at in range(count - dropped))
    assert bool(dropped) == ("not shown" in text)


@needs_public_data
def test_on_recorded_pools_it_is_short_and_every_answer_can_be_recovered():
    recording, sizes = Recording.read(PUBLIC_DATA / "recordings/land-dec13.jsonl.gz"), []
    for name in recording.tasks:
        for index in {item.asked for item in recording.candidates(name)}:
            pool = [
                c for c in recording.candidates(name) if not GRID.output_fault(c.answers.get(index))
            ]
            ranks = tally(GRID, pool, index)
            text = shown(
                [Option({1: r.value}, [Backer("", c.trace) for c in r.backers]) for r in ranks]
            )
            assert sorted(recovered(text)) == sorted(rank.value for rank in ranks)
            sizes.append(len(text))
    print(len(sizes), "pools; characters at the median:", median(sizes))
    assert median(sizes) <= 30_000
