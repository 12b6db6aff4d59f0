import re
import zipfile
from datetime import datetime, timedelta
from functools import partial

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

import abduce
from abduce.errors import InputError
from abduce.tables.formats.sheet_xml import recalculated
from tests.tables.samples import INITIALS, PEOPLE, write_rule

SHEET = "xl/worksheets/sheet1.xml"


def workbook(rows, prepare=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    prepare(book)
    book.save("in.xlsx")
    return "in.xlsx"


def parts(name):
    with zipfile.ZipFile(name) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def save(held):
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for part, content in held.items():
            archive.writestr(part, content)


def rewrite_sheet(change):
    held = parts("in.xlsx")
    save(held | {SHEET: change(held[SHEET])})


def column(letter, **options):
    return openpyxl.load_workbook("out.xlsx", **options).active[letter]


def test_charts_other_sheets_formats_and_saved_results_are_carried_over():
    def prepare(book):
        book.active["E4"], book.active["D7"].font = "=1+1", Font(bold=True)
        book.create_sheet("Notes")["A1"] = "=SUM(1,2)"
        (chart := BarChart()).add_data(Reference(book.active, 1, 4, 1, 6))
        book.active.add_chart(chart, "H2")

    workbook([["Initials"], [], *PEOPLE], prepare)
    rewrite_sheet(lambda xml: re.sub(rb"(<f>1\+1</f>)<v ?/>", rb"\1<v>2</v>", xml))
    result = abduce.fill("in.xlsx", "initials", out="out.xlsx")
    assert (result.rows, result.filled) == (5, 2)
    assert [cell.value for cell in column("D")[3:]] == INITIALS
    assert column("D")[6].font.bold
    assert (column("E")[3].value, column("E", data_only=True)[3].value) == ("=1+1", 2)
    before, after = parts("in.xlsx"), parts("out.xlsx")
    assert {part for part in before if before[part] != after[part]} <= {SHEET, "xl/workbook.xml"}
    assert any("chart" in part for part in after)


def test_computed_text_is_never_a_formula_or_markup():
    table = workbook([["name"], ["1+1"], ["<b>&amp; "], ["\n2"]])
    abduce.apply(write_rule("'=' + text"), table, "new", out="out.xlsx")
    made = [(cell.value, cell.data_type) for cell in column("B")]
    assert made == [("new", "s"), ("=1+1", "s"), ("=<b>&amp; ", "s"), ("=\n2", "s")]
    rows = openpyxl.load_workbook("out.xlsx", read_only=True).active.values
    assert next(rows) == ("name", "new")  # which goes by the sheet's recorded size


def test_dates_and_numbers_reach_the_rule_as_text_and_answers_keep_the_examples_type():
    days = [
        datetime(2021, 3, 4),
        datetime(1999, 12, 25),
        datetime(2010, 7, 19),
        datetime(2024, 2, 9),
    ]
    rows = [[day, day.year if at < 3 else ""] for at, day in enumerate(days)]
    abduce.fill(workbook([["day", "year"], *rows]), "year", out="out.xlsx")
    assert column("B")[4].value == 2024


@pytest.mark.parametrize("example", [datetime(2020, 1, 2), ""])
def test_a_date_is_shown_as_a_date(example):
    table = workbook([["name", "day"], ["2020-01-02", example], ["2024-02-29", ""], ["soon", ""]])
    result = abduce.apply(write_rule("text", cell_type="date"), table, "day", out="out.xlsx")
    assert [cell.value for cell in column("B")[2:]] == [datetime(2024, 2, 29), None]
    assert result.doubts[0].rows == [4]


def test_a_number_that_would_lose_digits_is_doubtful():
    table = workbook([["name"], ["12.5"], ["007"], ["12345678901234567890"]])
    abduce.apply(write_rule("text", cell_type="number"), table, "new", out="out.xlsx")
    assert [cell.value for cell in column("B")[1:]] == [12.5, None, None]


def test_a_formula_is_never_overwritten_or_read_as_empty():
    table = workbook(
        [["name", "x", "new"], ["a", "b", '=""'], [], ["c", "=A4", ""], ["d", "e", ""]]
    )
    result = abduce.apply(write_rule("'+'.join(row)", ["name", "x"]), table, "new", out="out.xlsx")
    assert [cell.value for cell in column("C")[1:]] == ['=""', None, None, "d+e"]
    assert [group.rows for group in result.doubts] == [[2], [4]]


def test_cells_need_no_references_and_elements_may_have_a_prefix():
    def terse(xml):
        xml = re.sub(rb' r="\w+"', b"", xml).replace(b"xmlns=", b"xmlns:x=")
        return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml)

    workbook([["name", "x"], ["a", 1], ["b", 2]])
    rewrite_sheet(terse)
    abduce.apply(write_rule("text * 2"), "in.xlsx", "new", out="out.xlsx")
    assert [cell.value for cell in column("C")] == ["new", "aa", "bb"]


def test_the_sheet_must_be_named_when_two_have_the_column():
    table = workbook([["name"], ["a"]], lambda book: book.copy_worksheet(book.active))
    with pytest.raises(InputError, match="--sheet from Sheet, Sheet Copy"):
        abduce.apply(write_rule("text"), table, "new", out="out.xlsx")
    abduce.apply("rule.py", table, "new", out="out.xlsx", sheet="sheet copy")
    book = openpyxl.load_workbook("out.xlsx")
    assert (book["Sheet"]["B2"].value, book["Sheet Copy"]["B2"].value) == (None, "a")


def test_a_new_column_never_lands_on_unnamed_values():
    with pytest.raises(InputError, match="right of its last column"):
        abduce.apply(write_rule("text"), workbook([["name"], ["a", "note"]]), "new", out="out.xlsx")


def test_a_merged_input_holds_for_all_its_rows_and_a_hidden_cell_is_not_filled():
    def prepare(book):
        book.active.merge_cells("A2:A3")
        book.active.merge_cells("A4:B4")

    table = workbook([["name", "new"], ["north"], [], ["Second quarter"], ["south"]], prepare)
    [group] = abduce.apply(write_rule("text.upper()"), table, "new", out="out.xlsx").doubts
    assert [cell.value for cell in column("B")] == ["new", "NORTH", "NORTH", None, "SOUTH"]
    assert (group.rows, group.reason) == ([4], "the cell is merged into another")


def test_errors_and_a_tables_totals_are_not_data():
    def prepare(book):
        book.active.add_table(Table(displayName="Sales", ref="A1:B4", totalsRowCount=1))

    table = workbook([["name", "new"], ["north"], ["#N/A"], ["Total"]], prepare)
    result = abduce.apply(write_rule("text.upper()"), table, "new", out="out.xlsx")
    assert [cell.value for cell in column("B")] == ["new", "NORTH", None, None]
    assert (result.rows, result.doubts[0].rows) == (2, [3])


def test_leading_zeros_that_a_format_shows_are_read_and_written():
    def prepare(book):
        for cell in ("A2", "A3", "B2"):
            book.active[cell].number_format = "00000"

    table = workbook([["name", "new"], [120, 2100], [1230]], prepare)
    rule = write_rule("text[::-1]", cell_type="number")
    assert not abduce.apply(rule, table, "new", out="out.xlsx").contradictions
    assert (column("B")[2].value, column("B")[2].number_format) == (3210, "00000")


def test_a_new_cell_keeps_the_look_of_its_column():
    def prepare(book):
        book.active.column_dimensions["B"].font = Font(italic=True)

    table = workbook([["name", "new"], ["north"]], prepare)
    abduce.apply(write_rule("text"), table, "new", out="out.xlsx")
    assert column("B")[1].font.italic


def test_a_formula_that_reads_the_column_is_not_taken_for_its_source():
    cities = ["Oslo", "Lima", "Cairo", "Paris"]
    rows = [[city, city.upper() * (at < 5), f"=B{at}"] for at, city in enumerate(cities, 2)]
    workbook([["name", "new", "copy"], *rows])
    for row, saved in enumerate([b"OSLO", b"LIMA", b"CAIRO", b"0"], 2):
        cell = b'<c r="C%d" t="str"><f>B%d</f><v>%b</v></c>' % (row, row, saved)
        rewrite_sheet(partial(re.sub, b'<c r="C%d">.*?</c>' % row, cell))
    result = abduce.fill("in.xlsx", "new", out="out.xlsx")
    assert (result.columns, column("B")[4].value) == (("name",), "PARIS")
    assert [cell.value for cell in column("C", data_only=True)[3:]] == ["CAIRO", None]  # not "0"
    assert column("C")[4].value == "=B5"


@pytest.mark.parametrize("last", [b"", b"<definedNames/>", b"<definedNames>x</definedNames>"])
def test_a_workbook_without_calculation_settings_is_recalculated_too(last):
    before, after = b"<workbook><sheets>x</sheets>" + last, b"<extLst/></workbook>"
    assert recalculated(before + after) == before + b'<calcPr fullCalcOnLoad="1"/>' + after


def test_durations_keep_their_whole_days_in_and_out():
    lengths = [timedelta(hours=2, minutes=5), timedelta(days=3, minutes=30)]
    table = workbook([["name"], *([length] for length in lengths)])
    abduce.apply(write_rule("text"), table, "new", out="out.xlsx")
    assert [cell.value for cell in column("B")[1:]] == ["02:05:00", "72:30:00"]
    abduce.apply(write_rule("text", cell_type="duration"), table, "new", out="out.xlsx")
    assert [cell.value for cell in column("B")[1:]] == lengths


def test_a_number_keeps_its_digits_but_not_the_noise_of_a_formula():
    workbook([["name"], [1.25], [98765432109876.55]])
    rewrite_sheet(lambda xml: xml.replace(b"1.25", b"0.7000000000000001"))
    abduce.apply(write_rule("text"), "in.xlsx", "new", out="out.xlsx")
    assert [cell.value for cell in column("B")[1:]] == ["0.7", "98765432109876.55"]


@pytest.mark.parametrize("is_shared", [False, True])
def test_escaped_characters_are_read_as_excel_reads_them(is_shared):
    held = parts(workbook([["name"], ["a_x000D_b"], ["a_x005F_x000D_b"]]))
    if is_shared:
        texts = re.findall(rb"<is>(.*?)</is>", held[SHEET])
        for at, text in enumerate(texts):
            held[SHEET] = held[SHEET].replace(
                b'"inlineStr"><is>%b</is>' % text, b'"s"><v>%d</v>' % at
            )
        items = b"".join(b"<si>%b</si>" % text for text in texts)
        held["xl/strings.xml"] = b'<sst xmlns="%b">%b</sst>' % (SHEET_MAIN_NS.encode(), items)
        entry = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
        held["[Content_Types].xml"] = held["[Content_Types].xml"].replace(
            b"</Types>", entry.encode()
        )
    save(held)
    abduce.apply(write_rule("str(len(text))"), "in.xlsx", "new", out="out.xlsx")
    assert [cell.value for cell in column("B")[1:]] == ["3", "9"]


def test_a_strict_workbook_is_filled_and_stays_strict():
    usual = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    held = parts(workbook([["name"], [datetime(2024, 2, 29)]]))
    save({name: re.sub(usual, rb"purl.oclc.org/ooxml/\1/", xml) for name, xml in held.items()})
    assert abduce.apply(write_rule("text + '!'"), "in.xlsx", "new", out="out.xlsx").filled == 1
    sheet = parts("out.xlsx")[SHEET]
    assert b"2024-02-29!" in sheet and b"purl.oclc.org" in sheet
