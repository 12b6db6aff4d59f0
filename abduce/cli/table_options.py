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
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME", help="The column to fill or add. Repeat it for several."),
]
Examples = Annotated[
    list[str] | None,
    Option(
        "--example",
        metavar="'IN => OUT'",
        help="An example; repeat it. Put | between the values of several columns. If IN is a "
        "value of the column to fill, that column is cleaned where it stands.",
    ),
]
Lookup = Annotated[
    Path | None,
    Option("--lookup", metavar="TABLE", help="A second table, in which answers are looked up."),
]
LookupEncoding = Annotated[str | None, Option("--lookup-encoding", help="As --encoding, for it.")]
LookupSheet = Annotated[str | None, Option("--lookup-sheet", help="As --sheet, for it.")]
Accept = Annotated[
    list[str] | None,
    Option(
        "--accept",
        metavar="ROW",
        help="Accept the guess for this doubtful row's whole group, or with 'ROW => ANSWER' one "
        "of its rivals. --export saves the choice.",
    ),
]
Doubts = Annotated[
    Path | None,
    Option("--doubts", metavar="FILE", help="Write the doubtful rows to a .csv, .tsv or .jsonl."),
]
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
