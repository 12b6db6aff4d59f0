import ast
import time

from abduce.programs.parallel import each
from abduce.tasks.syntax import parse_source

SOURCE = "x = " + "[" * 20 + "1" + "]" * 20 + "\n"


class Litter:
    """Garbage whose collection hands the interpreter to another thread."""

    def __init__(self):
        self.cycle = self

    def __del__(self):
        time.sleep(0.0001)


def test_threads_can_parse_at_once_while_garbage_is_collected():
    def parse_from(depth):
        if depth:
            return parse_from(depth - 1)
        return {ast.dump(Litter() and parse_source(SOURCE * 40)) for _ in range(10)}

    assert each(parse_from, range(6)) == [{ast.dump(ast.parse(SOURCE * 40))}] * 6
