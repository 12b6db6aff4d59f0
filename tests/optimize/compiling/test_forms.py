"""The scripted model's success depends on the form alone. This proves plumbing only."""

import tomllib

import abduce
from tests.optimize.compiling import pupil as world


def test_the_form_that_a_model_needs_is_found_and_kept_for_that_model(serve):
    def follows_patterns(request):
        return world.reply(request, world.factor_in(request.puzzle) if request.is_chat else 1)

    server = serve(follows_patterns)
    options = {"plan": tomllib.loads(world.TEXT), "config": server.config(), "budget": 5}
    compiled = abduce.compile(world.write_tasks(), trials=1, **options)
    assert (compiled.baseline["score"], compiled.held_out["score"]) == (0, 1)
    [(model, form)] = compiled.solver.prompts.answer.forms.items()
    assert (model, form.layout) == ("hosted_vllm/scripted", "turns")
    assert [test["of"] for test in compiled.search["confirmations"]] == ["form"]
