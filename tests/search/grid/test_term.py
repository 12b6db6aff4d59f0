import numpy as np
import pytest

from abduce.search.grid import arrange, cells, geometry, patterns, shapes
from abduce.search.grid.catalogue import PLAIN, Catalogue
from abduce.search.grid.term import GRID, Meter, Scene, call, source, words
from abduce.search.source import standalone
from tests.search.grid.puzzles import boxes, noise

RNG = np.random.default_rng(0)
GRIDS = [boxes(RNG, [1, 2, 2])[0], noise(RNG), np.array([[0, 2, 2, 0, 1, 0]]), np.array([[0]])]


def every_term(grid):
    catalogue = Catalogue([grid], [np.zeros((2, 2))])
    return sum(catalogue.features, PLAIN + catalogue.reshaping + catalogue.editing)


@pytest.mark.parametrize("grid", GRIDS)
def test_exported_source_gives_the_value_that_the_search_saw(grid):
    scene, seen = Scene(grid, Meter()), {}
    for term in every_term(grid):
        try:
            seen[source(term)] = scene.value(term)
        except ValueError:
            continue
    scope = {"grid": grid.copy(), "given": grid.copy()}
    program = f"values = [{', '.join(seen)}]"
    exec(standalone(program, geometry, shapes, arrange, cells, patterns), scope)
    assert len(seen) > 500
    for (text, value), exported in zip(seen.items(), scope["values"], strict=True):
        assert np.array_equal(value, exported), text
    assert np.array_equal(scope["grid"], grid)


def test_every_term_has_words_with_no_code_in_them():
    for term in every_term(GRIDS[0]):
        assert not set(words(term, "black")) & set("`_<{")


def test_no_term_is_evaluated_past_the_limit_of_work():
    with pytest.raises(ValueError, match="does not apply"):
        Scene(GRIDS[0], Meter(limit=0)).value(call(1, geometry.invert, GRID))
