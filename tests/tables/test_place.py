import pytest

from abduce.errors import InputError
from abduce.tables.place import Place
from tests.tables.samples import PEOPLE, read_csv, write_csv


def test_a_table_that_is_saved_meanwhile_is_not_overwritten():
    place = Place(write_csv(PEOPLE[:3]), ["initials"], in_place=True)
    with pytest.raises(InputError, match="changed meanwhile"), place.draft():
        write_csv(PEOPLE)
    assert read_csv("in.csv") == PEOPLE
