from abduce.tables.place import Place
from abduce.tables.preparing import Preparing
from abduce.tables.run import Run
from tests.scripted import program
from tests.tables.samples import write_csv


def test_a_reply_that_a_second_round_reuses_is_priced_once(serve):
    model = serve(
        program(
            "{'Peru': 'Lima', 'Egypt': 'Cairo', 'Norway': 'Oslo', 'Cuba': 'Havana'}.get(text, '?')"
        )
    )
    rows = [["Peru", "Lima"], ["Egypt", "Cairo"], ["Norway", "Oslo"], ["Chad", ""]]
    place = Place(write_csv([["land", "city"], *rows]), ["city"], out="out.csv")
    (preparing := Preparing(place, ["city"])).search(model.models())
    first, again = (preparing.learn() or Run(place).write(preparing.columns) for _ in range(2))
    assert (again.calls, len(model.requests)) == (1, 1)
    assert again.cost_usd == again.spent_usd == first.cost_usd > 0
