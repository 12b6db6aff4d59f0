"""Runs untrusted programs, each in a confined process forked from a warm server."""

from abduce.sandbox.audit import Audit, audit
from abduce.sandbox.libraries import allow_libraries, allowed_libraries
from abduce.sandbox.limits import Limits
from abduce.sandbox.sandbox import Mapped, Outcome, Sandbox, shared
from abduce.sandbox.worker.program import entry_point

__all__ = [
    "Audit",
    "Limits",
    "Mapped",
    "Outcome",
    "Sandbox",
    "allow_libraries",
    "allowed_libraries",
    "audit",
    "entry_point",
    "shared",
]
