"""Copies a workbook with some cells set, and every other part of the archive as it is.

Saving through openpyxl would drop charts, shapes and the saved results of formulas.
"""

import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

from abduce.tables.formats import sheet_xml
from abduce.tables.formats.sheet_xml import Cell, Column
from abduce.tables.table import Target

STYLES, BOOK = "xl/styles.xml", "xl/workbook.xml"


def copy(
    source: Path,
    path: Path,
    sheet: str,
    header: int,
    cells: Mapping[Target, Mapping[int, Cell]],
    stale: set[int],
) -> bool:
    """Sets `cells`, by row number, in the part `sheet`. Returns whether the workbook was signed."""
    with zipfile.ZipFile(source) as old, path.open("wb") as file, zipfile.ZipFile(file, "w") as new:
        parts = {name: old.read(name) for name in (STYLES, BOOK) if name in old.namelist()}
        if BOOK in parts:
            parts[BOOK] = sheet_xml.recalculated(parts[BOOK])
        looks = sheet_xml.layout(old.open(sheet)).column_styles
        columns = []
        for target, own in cells.items():
            style = None
            if target.type not in ("text", "formula"):
                style = sheet_xml.first_style(old.open(sheet), target.place, header)
            if style is None and target.type in ("date", "time", "duration") and STYLES in parts:
                parts[STYLES], style = sheet_xml.with_format(
                    parts[STYLES], target.type, own.values()
                )
            missing = next((look for places, look in looks if target.place in places), None)
            columns.append(Column(target.place, own, style, missing))
        for item in old.infolist():
            entry = zipfile.ZipInfo(item.filename, item.date_time)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with (
                old.open(item) as before,
                new.open(entry, "w", force_zip64=item.file_size > 2**30) as after,
            ):
                if item.filename == sheet:
                    after.writelines(sheet_xml.edited(before, columns, stale))
                elif item.filename in parts:
                    after.write(parts[item.filename])
                else:
                    shutil.copyfileobj(before, after)
        return any(name.startswith("_xmlsignatures/") for name in old.namelist())
