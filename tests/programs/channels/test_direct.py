import base64
import io
from dataclasses import replace

import pytest
from PIL import Image

from abduce.programs import Runtime, Solver
from abduce.programs.estimate import estimate
from abduce.signatures.forms import Form
from abduce.tasks import make_task
from tests.programs.common import REVERSE, plan, run, source
from tests.scripted import Reply, answer, answers, program

GRIDS = make_task([([[1, 2]], [[2, 1]])], [[[3, 4]]])


def pictures(server):
    urls = [part["url"] for request in server.requests for part in request.parts("image_url")]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def test_a_picture_goes_beside_the_text_in_either_style(serve):
    server = serve("4,3")
    chosen = plan([source("image"), source("image", style="exact")])
    assert run(server, chosen, GRIDS, models=server.models(vision=True)).answers == [[[4, 3]]]
    sketchy, exact = pictures(server)
    assert sketchy.tobytes() != exact.tobytes()
    assert (0x3C, 0xC8, 0x3C) in [colour for _, colour in exact.convert("RGB").getcolors()]
    assert all("3,4" in request.text for request in server.requests)


def test_no_picture_goes_to_a_model_that_cannot_see_or_for_text(serve):
    server = serve("4,3")
    chosen = plan([source("image"), source("text")])
    assert "vision = true" in run(server, chosen, GRIDS).notes[0]
    run(server, chosen, REVERSE, models=server.models(vision=True))
    assert (len(server.requests), pictures(server)) == (2, [])


class TestSpelled:
    PLAN = plan([source("spelled")])

    @pytest.mark.parametrize(
        ("given", "shown", "reply", "wanted"),
        [
            ("J. Doe", "J . _ D o e", "e o D _ . J", "eoD .J"),
            ("a_b c", "a _ b ␣ c", "c ␣ b _ a", "c b_a"),
        ],
    )
    def test_the_model_reads_and_writes_letters(self, serve, given, shown, reply, wanted):
        server = serve(answer(reply))
        result = run(server, self.PLAN, replace(REVERSE, test=(given,)))
        assert (result.answers, result.rule) == ([wanted], None)
        assert shown in server.requests[0].text

    def test_a_dry_run_counts_the_longer_prompt(self, serve):
        runtime = Runtime(serve("").models())
        plans = plan([source("text")]), self.PLAN
        plain, spelled = (estimate(Solver(item, runtime), REVERSE)[0] for item in plans)
        assert " ".join(REVERSE.test[0]) in spelled.prompt and spelled.most_usd > plain.most_usd

    def test_other_kinds_cost_nothing(self, serve):
        server = serve("4,3")
        assert (run(server, self.PLAN, GRIDS).candidates, server.requests) == ([], [])


class TestTogether:
    PLAN = plan([source("text", together=True)])
    TASK = replace(REVERSE, test=("ab", "cd", "ef"))

    def test_one_call_answers_every_input_and_its_cost_is_shared(self, serve):
        result = run(serve({"answer_all": answers("ba", "dc", "fe")}), self.PLAN, self.TASK)
        assert (result.answers, result.calls) == (["ba", "dc", "fe"], 1)
        assert [c.cost.usd for c in result.candidates] == [pytest.approx(result.cost_usd / 3)] * 3

    def test_settled_inputs_are_shown_and_not_asked_about(self, serve):
        written = program("text[::-1] if text not in ('ab', 'ef') else 1 / 0")
        server = serve({"write": written, "answer_all": answers("ba", "fe")})
        chosen = plan([source("code"), {"stop": {"lead": 2}}], [source("text", together=True)])
        assert run(server, chosen, self.TASK).answers == ["ba", "dc", "fe"]
        assert 'no answer: "cd"\n\nTest inputs:\n1. "ab"\n2. "ef"' in server.requests[1].text

    @pytest.mark.parametrize(
        ("reply", "wanted"),
        [
            ('1. "ba"\n3. "fe"', ["ba", "alone", "fe"]),
            ("They are reversed.", ["alone"] * 3),
            (answers("cba", "ba", "dc", "fe"), ["alone"] * 3),
            ('1. "ab"\nOutput: ba\n2. "cd"\nOutput: dc\n3. "ef"\nOutput: fe', ["alone"] * 3),
            (Reply("too long", status=400), ["alone"] * 3),
        ],
    )
    def test_what_a_reply_does_not_give_is_asked_alone(self, serve, reply, wanted):
        server = serve({"answer_all": reply, "answer": answer("alone")})
        result = run(server, self.PLAN, self.TASK)
        assert (result.answers, server.steps.count("answer")) == (wanted, wanted.count("alone"))
        assert sum(c.cost.usd for c in result.candidates) == pytest.approx(result.cost_usd)

    def test_a_lone_input_and_grids_are_asked_as_without_the_option(self, serve):
        server = serve(answer("olleh"))
        run(server, self.PLAN)
        assert run(server, plan([source("text")])).spent_usd == 0
        run(server, self.PLAN, replace(GRIDS, test=([[3, 4]], [[5, 6]])))
        assert "answer_all" not in server.steps and len(server.steps) == 3

    def test_chat_turns_that_were_chosen_for_the_model_are_kept(self, serve):
        server = serve("alone")
        solver = Solver(self.PLAN, Runtime(server.models()))
        solver.prompts.answer.forms["*"] = Form(layout="turns")
        assert solver(task=self.TASK).answers == ["alone"] * 3
        assert server.steps == ["answer"] * 3

    def test_many_inputs_are_split_evenly_within_the_dry_runs_count(self, serve):
        server = serve({"answer_all": answers(*range(100, 126))})
        task = make_task([(1, 2)], list(range(52)))
        assert run(server, self.PLAN, task).answers == [*range(100, 126)] * 2
        items = estimate(Solver(self.PLAN, Runtime(server.models())), task)
        assert {item.step: item.calls for item in items} == {"answer_all": 2, "answer": 52}
