"""List functions drawn at random from a grammar, so that nobody chose them to suit the search."""

import math
import random
import re
from collections import Counter

from benchmarks.json_tasks.lists import Function, swap, unique, without

# L is a list, N a number, P a small constant and B a test. One in angle brackets is the body of a
# loop, and may read the item `n` and its place `i`.
_LISTS = """[N] + L; L + [N]; L + L; [N, N]; [N] * min(N, 16); L[:N]; L[N:]; L[:-P]; L[-P:];
    L[P:][:P]; L[::-1]; sorted(L); unique(L); without(L, P); swap(L, P, P); put(L, N, [N], 0);
    put(L, P, [N], 1); put(L, P, L, 0); put(L, P, [], P); cut(L, N); list(range(N, N + 1, P)[:16]);
    [n for n in L if n != N]; [m for pair in zip(L, L) for m in pair]; L if B else L"""
_LOOPS = """[<N> for i, n in enumerate(L, 1)]; [<N> for i, n in enumerate(L, 1)];
    [n for i, n in enumerate(L, 1) if <B>]; [n for i, n in enumerate(L, 1) if <B>];
    [m for i, n in enumerate(L, 1) for m in <L>];
    [m for i, n in enumerate(L, 1) for m in [<N>, <N>]];
    [n for i, n in sorted(enumerate(L, 1), key=lambda p: (lambda i, n: <N>)(*p))]"""
_NUMBERS = """L[0]; L[0]; L[1]; L[2]; L[-1]; L[N - 1]; len(L); max(L); min(L); sum(L); prod(L);
    L.count(N); N + N; N - N; N * N; N // N; N % N; N if B else N"""
_TESTS = """N % 2 == 0; N % 2 == 1; N > N; N < N; N == N; N in L; N > N; not B; B and B; B or B"""


def put(x: list[int], at: int, new: list[int], replaced: int) -> list[int]:
    return x[:at] + new + x[at + replaced :]


def cut(x: list[int], number: int) -> list[int]:
    return without(x, x.index(number)) if number in x else x


def expression(rng: random.Random, steps: int, sort: str = "L", in_loop: bool = False) -> str:
    """Python that reads the list `x`, with about `steps` operations."""
    if sort == "P":
        return str(rng.randint(1, 4))
    if steps <= 0 and sort == "L":
        return "x"
    if steps <= 0 and sort == "N":
        fixed = str(rng.randrange(rng.choice([4, 10, 100])))
        return rng.choice(["n", "n", "n", "i", fixed] if in_loop else [fixed])
    rules = {"L": _LISTS, "N": _NUMBERS, "B": _TESTS}[sort]
    rules = _LOOPS if sort == "L" and not in_loop and rng.random() < 0.3 else rules
    rule = rng.choice(rules.split(";")).strip()
    slots = [slot.start() for slot in re.finditer(r"<?[LNB]>?", rule)]
    shares = Counter(rng.choices(slots, k=max(steps - 1, 0)))

    def filled(slot: re.Match[str]) -> str:
        is_body = slot[0].startswith("<")
        return expression(rng, shares[slot.start()], slot[0].strip("<>"), in_loop or is_body)

    return "(" + re.sub(r"<?[LNBP]>?", filled, rule) + ")"


def function(code: str) -> Function:
    names = {own.__name__: own for own in (swap, unique, without, put, cut, math.prod)}
    found: Function = eval(f"lambda x: {code}", names)
    return found
