import re
from dataclasses import replace

import pytest

from abduce.models import estimate_tokens
from abduce.programs import Recording, Runtime, load_plan
from abduce.programs.job import Job
from abduce.programs.steps import Judge
from abduce.programs.vote import tally
from abduce.tasks import make_task
from tests.data import PUBLIC_DATA, needs_public_data
from tests.programs.common import REVERSE, WRONG, in_turn, plan, run, source
from tests.scripted import Reply, answer, answers

JUDGED = plan([source("text", samples=6)], by="judge", judges=3)


def five_wrong_one_right():
    return in_turn(answer("olleh"), answer("wrong"))


def label_of(request, value):
    entries = re.findall(r"<candidate (\w+)>(.*?)</candidate", request.text, re.DOTALL)
    return next(label for label, body in entries if f'Its answer: "{value}"' in body)


def preferring(first, second):
    return lambda r: f"It fits best.\nFIRST: {label_of(r, first)}\nSECOND: {label_of(r, second)}"


def judged(server):
    return [request for request in server.requests if request.step == "judge"]


def test_the_judges_pick_beats_five_wrong_votes_and_their_reasons_are_kept(serve):
    server = serve({"answer": five_wrong_one_right(), "judge": preferring("olleh", "wrong")})
    result = run(server, JUDGED)
    assert result.attempts == [["olleh", "wrong"]]
    assert result.summary()["reasons"] == [["It fits best."] * 3]
    assert result.decisions[0].ranks[0].value == "wrong"


def test_each_judge_gets_its_own_order_by_seed_with_no_model_named(serve):
    replies = in_turn(*(answer(f"answer {n}") for n in range(6)))
    server = serve({"answer": replies, "judge": "FIRST: A\nSECOND: B"})
    for seed in (0, 0, 1):
        run(server, JUDGED, seed=seed)
    assert len({request.text for request in judged(server)}) == len(judged(server)) == 6
    assert not any("scripted" in request.text for request in judged(server))


def test_a_new_answer_from_the_judges_can_win(serve):
    server = serve(
        {"answer": five_wrong_one_right(), "judge": 'FIRST:\n```\n"new"\n```\nSECOND: A'}
    )
    result = run(server, JUDGED)
    assert (result.answers, result.status, result.support(0)) == (["new"], "unverified", (0, 6))


def test_points_are_two_and_one_and_a_judge_cannot_give_both_to_one_answer(serve):
    verdicts = in_turn(
        preferring("olleh", "olleh"), preferring("wrong", "wrong"), preferring("olleh", "wrong")
    )
    server = serve(
        {"answer": five_wrong_one_right(), "judge": lambda request: verdicts(request)(request)}
    )
    result = run(server, JUDGED)
    assert result.attempts == [["olleh", "wrong"]]
    assert sorted(len(ballot.picks) for ballot in result.decisions[0].ballots) == [1, 1, 2]


@pytest.mark.parametrize("verdict", ["I cannot decide.", "FIRST: ZZ", Reply("no", status=400)])
def test_the_vote_fills_in_when_the_judges_fail(serve, verdict):
    server = serve({"answer": five_wrong_one_right(), "judge": verdict})
    assert run(server, JUDGED).attempts == [["wrong", "olleh"]]


@pytest.mark.parametrize(("replies", "threshold"), [(["olleh"], 1.0), (["olleh", "wrong"], 0.8)])
def test_no_judge_is_asked_once_the_leader_has_its_share(serve, replies, threshold):
    server = serve({"answer": in_turn(*map(answer, replies))})
    assert (
        run(server, plan([source("text", samples=6)], by="judge", threshold=threshold)).calls == 6
    )


def test_a_judge_sees_how_each_program_did(serve):
    server = serve({"answer": five_wrong_one_right(), "write": WRONG, "judge": "FIRST: A"})
    run(server, plan([source("text", samples=2), source("code")], by="judge", judges=1))
    assert "Its program reproduces 1 of the 3 examples." in judged(server)[0].text


@needs_public_data
def test_the_largest_recorded_pool_fits_a_32k_judge_and_says_what_did_not(serve):
    import arckit

    recording = Recording.read(PUBLIC_DATA / "recordings/land-dec11.jsonl.gz")
    pools = [
        [item for item in recording.candidates(name) if item.asked == index]
        for name in recording.tasks
        for index in range(3)
    ]
    names = [name for name in recording.tasks for _ in range(3)]
    name, pool = max(
        zip(names, pools, strict=True),
        key=lambda pair: sum(map(len, {str(c.answers) for c in pair[1]})),
    )
    arc = arckit.load_data("arcagi2")[1][name]
    task, index = make_task(arc.train, [pair[0] for pair in arc.test]), pool[0].asked
    ranks = tally(
        task.kind, [c for c in pool if not task.kind.output_fault(c.answers.get(index))], index
    )

    server = serve("FIRST: A")
    with Job.open(Runtime(server.models(context=32_000, max_tokens=4000))) as job:
        Judge(judges=1)(task=task, candidates=[c for rank in ranks for c in rank.backers])

    prompt = server.requests[0].text
    shown = [rank for rank in ranks if f"Its answer:\n{task.kind.show(rank.value)}\n" in prompt]
    left_out = [rank for rank in ranks if rank not in shown]
    print(name, len(pool), len(ranks), len(shown), estimate_tokens(prompt), job.notes)
    assert estimate_tokens(prompt) <= 28_000
    assert shown[0] is ranks[0]
    assert not left_out or f"room for {len(shown)} of {len(ranks)}" in "".join(job.notes)
    assert bool(left_out) == ("other answers are not shown" in prompt)


class TestBrief:
    GRIDS = make_task([([[1, 2]], [[2, 1]])], [[[3, 4]]])
    PLAN = plan([source("text", samples=2, together=True)], by="judge", judges=1, traces="brief")

    @pytest.mark.parametrize(
        ("verdict", "picks"),
        [
            ("FIRST: {} with r0c1=3\nSECOND: none", [[[4, 3]]]),
            (
                "**FIRST:** {0}, with these cells changed:\n```\nr0c1=3\n```\nSECOND: {0}",
                [[[4, 3]], [[4, 4]]],
            ),
            ("FIRST:\n```\n4,3\n```", [[[4, 3]]]),
        ],
    )
    def test_a_judge_may_correct_a_grid_and_give_no_second_choice(self, serve, verdict, picks):
        def judge(request):
            return verdict.format(re.search(r"<candidate (\w)>[^<]*r0 4,4", request.text)[1])

        server = serve({"answer": in_turn("4,4", "1,1"), "judge": judge})
        result = run(server, self.PLAN, self.GRIDS)
        assert list(result.decisions[0].ballots[0].picks) == picks
        assert (result.answers, len(result.attempts[0])) == ([[[4, 3]]], 2)

    def test_one_call_judges_all_text_inputs_in_doubt_and_may_correct_some(self, serve):
        def judge(request):
            name = re.search(r'<candidate (\w)>[^<]*1\. "dc"\n2\. "f"', request.text)[1]
            return f'It reverses.\nFIRST: {name}\n2. "fe"\nSECOND: none'

        given = in_turn(answers("ba", "cd", "ef"), answers("ba", "dc", "f"))
        server = serve({"answer_all": given, "judge": judge})
        result = run(server, self.PLAN, replace(REVERSE, test=("ab", "cd", "ef")))
        assert (result.answers, result.calls) == (["ba", "dc", "fe"], 3)
        assert result.summary()["reasons"] == [[], ["It reverses."], ["It reverses."]]

    def test_auto_is_brief_and_plans_that_do_not_say_keep_their_stored_form(self):
        assert [load_plan(name).select.traces for name in ("auto", "modality-search")] == [
            "brief",
            "full",
        ]
        stored = load_plan(JUDGED).model_dump_json()
        assert not any(key in stored for key in ("traces", "together", "ambiguous"))
