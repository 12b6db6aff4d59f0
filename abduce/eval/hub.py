"""Rows of a Hugging Face data set or of a Parquet file, read through `datasets`."""

import glob
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abduce.errors import InputError
from abduce.tasks.files import folded_keys, parse_json


def hub_rows(spec: str) -> Iterator[tuple[str, Any]]:
    """`spec` is hf:OWNER/NAME, followed by :SPLIT if the data set has several."""
    repository, _, split = spec.removeprefix("hf:").partition(":")
    datasets = _library()
    try:
        splits = datasets.load_dataset(repository)
    except Exception as error:  # its own, the hub's and the HTTP client's share no base
        raise InputError(f"cannot load {spec}: {error}") from None
    if not split and len(splits) == 1:
        [split] = splits
    if split not in splits:
        choices = ", ".join(f"hf:{repository}:{name}" for name in splits)
        raise InputError(f"name one of this data set's splits: {choices}")
    return _tasks(splits[split], spec)


def parquet_rows(path: Path) -> Iterator[tuple[str, Any]]:
    datasets = _library()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            rows = datasets.Dataset.from_parquet(glob.escape(str(path)), cache_dir=scratch)
        except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
            raise InputError(f"cannot read {path}: {error.__cause__ or error}") from None
        yield from _tasks(rows, str(path))


def _library() -> Any:
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    import datasets

    return datasets


def _tasks(rows: Any, name: str) -> Iterator[tuple[str, Any]]:
    """A column has one type, so tasks of mixed kinds come as JSON text."""
    for number, row in enumerate(map(folded_keys, rows), 1):
        where = f"{name}, row {number}"
        for column in ("train", "test") if "train" in row else ("task",):
            if isinstance(row.get(column), str):
                row[column] = parse_json(row[column], f"{where}, column {column}")
        if isinstance(row.get("task"), dict):
            row |= folded_keys(row.pop("task"))
        yield where, row
