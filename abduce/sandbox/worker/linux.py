"""Landlock for files and a seccomp allow-list for everything else.

Whatever can be is prepared once in the server, so a fork pays for little but the system calls.
"""

import ctypes
import errno
import os
import resource
import signal
import struct
from collections.abc import Callable
from pathlib import Path

from . import Layer

# Numbers for x86-64 (asm/unistd_64.h) and arm64 (asm-generic/unistd.h).
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
ALLOWED = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "stat": (4, None),
    "fstat": (5, 80),
    "lstat": (6, None),
    "lseek": (8, 62),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "pread64": (17, 67),
    "readv": (19, 65),
    "mremap": (25, 216),
    "setitimer": (38, 103),
    "getpid": (39, 172),
    "uname": (63, 160),
    "getcwd": (79, 17),
    "gettimeofday": (96, 169),
    "gettid": (186, 178),
    "futex": (202, 98),
    "getdents64": (217, 61),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "exit_group": (231, 94),
    "newfstatat": (262, 79),
    "getrandom": (318, 278),
    "statx": (332, 291),
}
# Before its third version, Landlock lets O_TRUNC empty any file that may be read.
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
RESTRICTED = {
    # The numbers, an argument's position, and the bits that it must not have.
    "open": ((2, None), 1, _WRITING),
    "openat": ((257, 56), 2, _WRITING),
    "fcntl": ((72, 25), 1, 0xFFFFFFFC),  # Up to F_GETFL: F_SETOWN could signal other processes.
}
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
_READ_FILE, _READ_DIR, _FIRST_VERSION_RIGHTS = 1 << 2, 1 << 3, (1 << 13) - 1
_SET_PDEATHSIG, _SET_DUMPABLE, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 1, 4, 22, 38
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _DENY, _KILL = 0x7FFF0000, 0x00050000 | errno.EACCES, 0x80000000

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, _libc.prctl


def layers(readable: list[str], memory_bytes: int) -> dict[str, Layer]:
    def limit_memory() -> None:
        statm = os.open("/proc/self/statm", os.O_RDONLY)
        most = int(os.read(statm, 64).split()[0]) * resource.getpagesize() + memory_bytes
        os.close(statm)
        current, _ = resource.getrlimit(resource.RLIMIT_AS)
        if current == resource.RLIM_INFINITY or most < current:
            resource.setrlimit(resource.RLIMIT_AS, (most, most))

    return {
        "the memory limit": limit_memory,
        "prctl": _prepared(_process_flags),
        "Landlock": _prepared(lambda: _landlock(readable)),
        "seccomp": _prepared(_seccomp),
    }


def seccomp_filter(machine: str) -> list[tuple[int, int, int, int]]:
    """Classic BPF: each instruction is a code, two jump distances and an operand."""
    column = list(ARCHITECTURES).index(machine)
    allow, deny = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _DENY)
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, ARCHITECTURES[machine]), (_RETURN, 0, 0, _KILL)]
    code.append((_LOAD, 0, 0, 0))
    for numbers, argument, bits in RESTRICTED.values():
        if (number := numbers[column]) is not None:
            code += [(_IF_EQUAL, 0, 4, number), (_LOAD, 0, 0, 16 + 8 * argument)]
            code += [(_IF_ANY_BIT, 0, 1, bits), deny, allow]
    allowed = [number for pair in ALLOWED.values() if (number := pair[column]) is not None]
    code += [(_IF_EQUAL, len(allowed) - index, 0, number) for index, number in enumerate(allowed)]
    return [*code, deny, allow]


def _prepared(prepare: Callable[[], Layer]) -> Layer:
    """The layer, or one that repeats to the probe why it could not be prepared."""
    try:
        return prepare()
    except OSError as error:
        failure = error

    def fail() -> None:
        raise failure

    return fail


def _process_flags() -> Layer:
    _call(_prctl, _SET_DUMPABLE, 0)  # Forks inherit these two.
    _call(_prctl, _SET_NO_NEW_PRIVS, 1)
    return _bound(_prctl, _SET_PDEATHSIG, signal.SIGKILL)


def _landlock(readable: list[str]) -> Layer:
    # The rights of later versions cover calls that seccomp denies.
    ruleset = _call(_syscall, LANDLOCK_CREATE_RULESET, struct.pack("Q", _FIRST_VERSION_RIGHTS), 8)
    for path in readable:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            continue
        rights = _READ_FILE | _READ_DIR if Path(path).is_dir() else _READ_FILE
        _call(_syscall, LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, target))
        os.close(target)

    restrict = _bound(_syscall, LANDLOCK_RESTRICT_SELF, ruleset)

    def enter() -> None:
        restrict()
        os.close(ruleset)

    return enter


def _seccomp() -> Layer:
    machine = os.uname().machine
    if machine not in ARCHITECTURES or struct.calcsize("P") != 8:
        raise OSError(errno.ENOSYS, "it needs 64-bit Python on x86-64 or arm64")
    code = seccomp_filter(machine)
    packed = b"".join(struct.pack("HBBI", *step) for step in code)
    return _bound(_prctl, _SET_SECCOMP, 2, ctypes.byref(_Filter(len(code), packed)))


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _bound(function: Callable[..., int], *arguments: object) -> Callable[[], int]:
    """Pads with zeros and passes whole words, as the kernel checks unused arguments."""
    words = [ctypes.c_long(x) if isinstance(x, int) else x for x in (*arguments, 0, 0, 0, 0)[:5]]

    def call() -> int:
        if (result := function(*words)) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return result

    return call


def _call(function: Callable[..., int], *arguments: object) -> int:
    return _bound(function, *arguments)()
