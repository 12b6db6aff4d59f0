import os
import re
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("Linux only", allow_module_level=True)

from abduce.sandbox.worker import linux

HEADERS = {
    "x86_64": Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h"),
    "aarch64": Path("/usr/include/asm-generic/unistd.h"),
}
ALLOW = 0x7FFF0000
NUMBERS = linux.ALLOWED | {name: rule[0] for name, rule in linux.RESTRICTED.items()}


def verdict(machine, number, argument=0, architecture=None):
    """Interprets the filter, so that the other architecture's is tested too."""
    data = {0: number, 4: architecture or linux.ARCHITECTURES[machine], 24: argument, 32: argument}
    code, position = linux.seccomp_filter(machine), 0
    while True:
        operation, if_true, if_false, operand = code[position]
        position += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            loaded = data[operand]
        else:
            holds = {0x15: loaded == operand, 0x45: loaded & operand}[operation]
            position += if_true if holds else if_false


@pytest.mark.parametrize(("column", "machine"), list(enumerate(linux.ARCHITECTURES)))
def test_system_call_numbers_match_the_kernel_headers(column, machine):
    if not HEADERS[machine].exists():
        pytest.skip("the kernel's headers are not installed")
    defined = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", HEADERS[machine].read_text())
    known = {{"fstatat": "newfstatat"}.get(name, name): int(number) for name, number in defined}
    assert {name: pair[column] for name, pair in NUMBERS.items()} == {
        name: known.get(name) for name in NUMBERS
    }
    for name in ("landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"):
        assert getattr(linux, name.upper()) == known[name]


@pytest.mark.parametrize(("column", "machine"), list(enumerate(linux.ARCHITECTURES)))
def test_the_filter_allows_the_listed_calls_and_no_other(column, machine):
    numbers = [*range(600), *range(0x40000000, 0x40000000 + 600)]  # And their x32 forms.
    allowed = {number for number in numbers if verdict(machine, number) == ALLOW}
    assert allowed == {pair[column] for pair in NUMBERS.values()} - {None}
    assert verdict(machine, NUMBERS["read"][column], architecture=0x40000003) != ALLOW
    for flag in (os.O_WRONLY, os.O_RDWR, os.O_TRUNC, os.O_CREAT):
        assert verdict(machine, NUMBERS["openat"][column], flag) != ALLOW
    assert verdict(machine, NUMBERS["fcntl"][column], 8) != ALLOW  # F_SETOWN
