import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce.errors import InputError
from abduce.eval import Dataset, Problem
from tests.eval.support import task

PROBLEMS = [Problem.parse(task(number), id=f"t{number}") for number in range(20)]
DATASET = Dataset("twenty", PROBLEMS)


def test_problems_come_back_as_they_went_in():
    assert list(DATASET) == PROBLEMS


def test_the_hash_follows_the_answers_but_not_the_order():
    assert Dataset("other", PROBLEMS[::-1]).sha256 == DATASET.sha256
    changed = Problem(PROBLEMS[0].task, ("other",))
    assert Dataset("twenty", [changed, *PROBLEMS[1:]]).sha256 != DATASET.sha256


@given(st.integers(1, 25), st.integers())
def test_a_larger_sample_holds_the_smaller_whatever_the_order(count, seed):
    sample = set(DATASET.sample(count, seed).ids)
    assert len(sample) == min(count, 20)
    assert sample <= set(Dataset("reversed", PROBLEMS[::-1]).sample(count + 1, seed).ids)


def test_another_seed_draws_other_tasks():
    assert DATASET.sample(5, 0).ids != DATASET.sample(5, 1).ids


@given(st.integers(1, 20))
def test_shards_are_even_and_hold_each_task_once(count):
    shards = [DATASET.shard(number, count).ids for number in range(1, count + 1)]
    assert sorted(id for shard in shards for id in shard) == sorted(DATASET.ids)
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


def test_an_unknown_id_is_refused():
    with pytest.raises(InputError, match="no task 'nope'"):
        DATASET.select(["t1", "nope"])
