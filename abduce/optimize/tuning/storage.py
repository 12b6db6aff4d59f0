"""Where Optuna keeps studies: a journal file or a database, which workers can share."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend

from abduce.cache.locks import Locks
from abduce.errors import InputError, StorageError

ATTEMPTS_TO_CREATE_TABLES = 3


@contextmanager
def opened(location: Path | str) -> Iterator[BaseStorage]:
    """A journal file's path, or a database's URL. No message quotes a URL."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        # A mistyped URL must not become a file that is named after its password.
        if not re.search(r"://|:.*@", str(location)):
            yield _journal(Path(location))
            return
        from sqlalchemy.exc import SQLAlchemyError

        try:
            storage = _database(str(location))
            try:
                yield storage
            finally:
                storage.remove_session()
                storage.engine.dispose()
        except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
            cause = _without_secrets(getattr(error, "orig", None) or error, str(location))
            raise StorageError(f"cannot use the --storage database: {cause}") from None
    finally:
        optuna.logging.set_verbosity(verbosity)


def _database(url: str) -> RDBStorage:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError, DBAPIError

    try:
        parsed = make_url(url)
        # A host with @ in it is the tail of a password, which the driver would print.
        is_url = "@" not in (parsed.host or "") + (parsed.database or "") or not parsed.host
    except (ArgumentError, ValueError):
        is_url = False
    if not is_url:
        raise InputError(
            "--storage is not a URL like postgresql://USER:PASSWORD@HOST/DATABASE; "
            "write an @ in a password as %40"
        )
    if parsed.drivername in ("postgres", "postgresql"):
        url = f"postgresql+psycopg://{url.partition('://')[2]}"
    try:
        for _ in range(ATTEMPTS_TO_CREATE_TABLES - 1):
            # Workers that start together on an empty database race to create its tables.
            with suppress(DBAPIError):
                return RDBStorage(url, {"pool_pre_ping": True})
            time.sleep(0.2)
        return RDBStorage(url, {"pool_pre_ping": True})
    except ImportError:
        raise InputError(
            f"the driver for {parsed.drivername} is not installed; "
            "abduce[postgres] brings PostgreSQL's"
        ) from None


def _without_secrets(error: BaseException, url: str) -> str:
    from sqlalchemy import make_url

    parsed = make_url(url)
    message = str(error).strip().partition("\n")[0]
    secrets = [parsed.password, *parsed.normalized_query.get("password", ())]
    pattern = "|".join(re.escape(secret) for secret in secrets if secret)
    return re.sub(pattern, "***", message) if pattern else message


def _journal(path: Path) -> JournalStorage:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab+") as file:
            file.seek(0)
            start = file.read(16)
        # Optuna would append to any file at all.
        if not b'{"op_code":'.startswith(start[:11]):
            raise InputError(f"{path} is not an Optuna journal; for SQLite, give sqlite:///{path}")
        return JournalStorage(_Journal(path))
    except OSError as error:
        raise StorageError(f"cannot use the study in {path}: {error.strerror}") from None
    except json.JSONDecodeError:
        raise StorageError(f"the study in {path} is damaged: delete it to start anew") from None


@cache
def _locks(journal: Path) -> Locks:
    return Locks(journal.with_name(f"{journal.name}.locks"))


class _Journal(JournalFileBackend):
    """Optuna's file, under a lock that ends with its holder: its own stalls a killed worker's
    successor for 30 seconds. Nor does it wait for the disk, which takes longer than a replayed
    trial. A trial lost to a power cut is run again from the cache.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path.resolve()

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        text = "".join(json.dumps(log, separators=(",", ":")) + "\n" for log in logs)
        try:
            with _locks(self._path).holding("journal"), self._path.open("ab") as file:
                file.write(text.encode())
        except OSError as error:
            raise StorageError(f"cannot write {self._path}: {error.strerror}") from None
