"""The options that fill and apply share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Table = Annotated[
    Path,
    Argument(
        metavar="TABLE",
        help="CSV, TSV or JSON Lines (also gzipped), xlsx or Parquet. - is standard input.",
    ),
]
Column = Annotated[str, Option("--column", metavar="NAME", help="The column to fill.")]
Out = Annotated[
    Path | None,
    Option("--out", metavar="FILE", help="The filled copy to write. - is standard output."),
]
InPlace = Annotated[bool, Option("--in-place", help="Replace TABLE with the filled copy.")]
Sources = Annotated[
    list[str] | None,
    Option("--from", metavar="NAME", help="The columns that the rule reads: A,B or repeated."),
]
Guess = Annotated[bool, Option("--guess", help="Fill doubtful cells too, with the best guess.")]
FailOnDoubt = Annotated[
    bool, Option("--fail-on-doubt", help="Exit with status 4 if any row is doubtful.")
]
Encoding = Annotated[
    str | None,
    Option("--encoding", help="Of a text file.  [default: UTF-8, UTF-16 or Windows-1252]"),
]
Sheet = Annotated[
    str | None, Option("--sheet", help="Of a workbook.  [default: the one with the column]")
]
