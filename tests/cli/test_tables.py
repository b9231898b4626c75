"""What the reader makes of headers and cells, without a fit."""

import datetime as dt
import re
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from prl_rs._cli import arguments, reading
from prl_rs._cli.data import Roles
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import scoring, training
from prl_rs._data.schema import Column, Schema
from prl_rs._model.reading import Reading

PARSER = arguments.parser()
MAY, MARCH = dt.datetime(2023, 5, 14), dt.datetime(2024, 3, 9)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text):
    with open("d.csv", "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return "d.csv"


def column(cells, delimiter=";"):
    return saved(
        "".join(f'"{x}"{delimiter}{y}\n' for x, y in [("a", "y"), *((x, 1) for x in cells)])
    )


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("d.xlsx")
    return "d.xlsx"


def for_fit(path, *flags, **roles):
    file = DataFile.of(PARSER.parse_args(["fit", path, *flags]))
    return training.read(file, Roles("y", "labels", **roles))


def read(path, *flags, **roles):
    return for_fit(path, *flags, **roles).X.to_pydict()


def scored(path, kind, remembered=None, flags=(), name="a"):
    file = DataFile.of(PARSER.parse_args(["predict", "m.json", path, *flags]), remembered)
    chunks = scoring.rows(file, Schema((Column(name, kind),), named=True), [], None)
    return [cell for chunk in chunks for cell in chunk.X[name].to_pylist()]


def memory(cells):
    return Reading(spellings=for_fit(column(cells)).spellings)


def refused(*parts):
    return pytest.raises(ValueError, match=".*".join(map(re.escape, parts)))


@pytest.mark.parametrize(
    "cells",
    [
        ("1,906.5", "-967"),
        ("1.906,5", "-967"),
        ("1906,5", "-967,0"),
        ("1 906,5", "\N{MINUS SIGN}967"),
        ("1\N{NO-BREAK SPACE}906,50\N{NO-BREAK SPACE}€", "-967,00\N{NO-BREAK SPACE}€"),
        ("CHF 1'906.50", "CHF -967"),
        ("$1,906.50", "($967.00)"),
        ("$1,906.50", "-$967"),
        ("1906.5", "967-"),
        ("1906.5%", "-967 %"),
        ("+1,9065E+03", "-9,67E+02"),
    ],
)
def test_numbers_with_one_reading(cells):
    path = column([*cells, "", "n/a"])
    assert read(path)["a"] == scored(path, "number", memory([*cells, "", "n/a"]))
    assert read(path)["a"] == [1906.5, -967, None, None]


def test_a_word_is_a_unit_beside_many_numbers_and_a_category_beside_few():
    assert read(column(f"{k} kg" for k in range(40)))["a"] == list(range(40))
    for bands in (["36 months", "60 months"] * 5, ["1 per year", "4 per year"] * 5):
        assert read(column(bands))["a"] == bands


@pytest.mark.parametrize("odd", ["5k", "50%", "1,5", "1,23,4"])
def test_one_odd_number_is_named(odd):
    with refused("column 'a'", f"line 22 has {odd!r}"):
        read(column([*(f"{k}.5" for k in range(20)), odd]))


@pytest.mark.parametrize("delimiter", ";,\t")
def test_a_point_beside_whole_numbers_may_group_thousands(delimiter):
    remembered = memory(["967.10", "1906.73"])
    path = column(["967", "1.907"], delimiter)
    message = "column 'a'", "line 3 has '1.907'", "--decimal . ", "--decimal , "
    with refused(*message):
        read(path)
    with refused(*message):
        scored(path, "number", remembered)
    assert read(path, "--decimal", ".")["a"] == [967, 1.907]
    assert read(path, "--decimal", ",")["a"] == read(path, "--thousands", ".")["a"] == [967, 1907]


def test_three_decimals_that_cannot_be_thousands():
    assert read(column(["2.500", "1.907"], ","))["a"] == [2.5, 1.907]
    assert read(column(["0.500", "1.907"]))["a"] == [0.5, 1.907]
    assert read(workbook([["a", "y"], [967, 1], [1.907, 1]]))["a"] == [967, 1.907]
    with refused("row 3 has '1.907'", "--decimal"):
        read(workbook([["a", "y"], ["967", 1], ["1.907", 1]]))


@pytest.mark.parametrize(
    ("in_fit", "cell", "value"),
    [
        ("1.234,5", "1.907", 1907),
        ("1.234,5", "1,907", 1.907),
        ("1,234.5", "1,907", 1907),
        ("0,5", "1,907", 1.907),
        ("0.125", "1.907", 1.907),
        ("14/05/2023", "01/02/2024", dt.datetime(2024, 2, 1)),
        ("05/14/2023", "01/02/2024", dt.datetime(2024, 1, 2)),
        ("05/14/2023", "14/05/2023", MAY),
    ],
)
def test_predict_reads_as_fit_did_what_its_own_cells_leave_open(in_fit, cell, value):
    remembered, kind = memory([in_fit]), "date" if "/" in cell else "number"
    assert scored(column([cell]), kind, remembered) == [value]


@pytest.mark.parametrize(
    ("in_fit", "cell"), [("0.61", "61%"), ("61%", "0.61"), ("$5", "€5"), ("12000", "12k")]
)
def test_predict_takes_no_other_scale_than_the_fit(in_fit, cell):
    remembered = memory([in_fit])
    with refused(f"line 2 has {cell!r}", "--unit"):
        scored(column([cell]), "number", remembered)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%Y/%m/%d", "%Y.%m.%d"),
        *("%d %b %Y", "%d-%b-%y", "%b %d, %Y", "%B %dth, %Y", "%A, %d %B %Y", "%d%b%Y"),
        *("%Y年%m月%d日", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_dates_with_one_reading(spelling):
    days = [MAY, MARCH, MAY.replace(day=28)]
    path = column([*(day.strftime(spelling) for day in days), ""])
    assert read(path)["a"] == scored(path, "date") == [*days, None]


def test_months_that_recur_are_dates():
    months = [MAY.replace(day=1), MARCH.replace(day=1)] * 20
    for spelling in ("%b-%y", "%B %Y", "%Y-%m", "%m/%Y"):
        assert read(column(month.strftime(spelling) for month in months))["a"] == months
    path = column(month.strftime("%d/%m/%y") for month in months)
    with refused("column 'a'", "line 2 has '01/05/23'", "--date-format %d/%m/%y"):
        read(path)
    assert read(path, "--date-format", "%d/%m/%y")["a"] == months


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("5/14/2023 1:05 PM", "2023-05-14T13:05"),
        ("5/14/2023 12:05:07.25 am", "2023-05-14T00:05:07.250"),
        ("14.05.2023 13:05 -03:30", "2023-05-14T16:35+00:00"),
        ("2023-05-14 13:05:00 UTC", "2023-05-14T13:05+00:00"),
        ("2023-05-14T13:05:00.1234560+02:00", "2023-05-14T11:05:00.123456+00:00"),
    ],
)
def test_times_of_day(cell, moment):
    assert read(column([cell]))["a"] == [dt.datetime.fromisoformat(moment)]


@pytest.mark.parametrize("odd", ["08//01/2023", "31/02/2023", "05/14/2023", "14/05/2023 25:00"])
def test_one_odd_date_is_named(odd):
    with refused("column 'a'", f"line 22 has {odd!r}"):
        read(column([*(f"{k}/05/2023" for k in range(9, 29)), odd]))


def test_a_short_year_that_could_be_another():
    with refused("line 2 has '14/05/55'", "1969 to 2068"):
        read(column(["14/05/55", "15/05/56", "16/05/85"]))
    with refused("--date-format %d/%m/%y", "--date-format %y/%m/%d"):
        read(column(["23/05/14", "23/05/15", "24/03/09"]))


def test_a_flag_overrides_what_the_cells_say():
    with refused("line 3 has '05/14/2023'"):
        read(column(["05/01/2023", "05/14/2023"]), "--date-format", "%d/%m/%Y")
    with refused("line 2 has '0.5'"):
        read(column(["0.5"]), "--decimal", ",")


@pytest.mark.parametrize("spelling", ["dd/mm/yyyy", "%d/%d/%Y", "%Q"])
def test_a_date_format_that_reads_nothing(spelling, capsys):
    with pytest.raises(SystemExit):
        read("d.csv", "--date-format", spelling)
    assert "must be a format such as" in capsys.readouterr().err


def test_a_long_file_is_read_in_one_way(monkeypatch):
    month_first = memory(["05/14/2023"])
    monkeypatch.setattr(reading, "BLOCK_SIZE", 200)
    path = column([""] * 100 + ["01/05/2023"] * 100 + ["14/05/2023"] + ["01/05/2023"] * 100)
    assert set(scored(path, "date")) == {None, MAY.replace(day=1), MAY}
    with refused("line 202 has '14/05/2023'", "--date-format"):
        scored(path, "date", month_first)


@pytest.mark.parametrize(
    "text",
    [
        "Y\n\na,b,y\n1,n,p\n2,y,q\n",
        "About,About,Result\na,b,y\n1,n,p\n2,y,q\n",
        ",,Y\na,b,y\n1,n,p\n2,y,q\n",
        "Customers, by y;;\n;;\na;b;y\n1;n;p\n2;y;q\n",
        "sep=;\na;b;Y \n1;n;p\n2;y;q\n",
        ",a,b,y\nr1,1,n,p\nr2,2,y,q\n",
        "a b y\n1 n p\n2 y q\n",
        'a,b,"y\n"\n1,n,p\n,,\n2,y,q',
    ],
)
def test_the_header_is_the_line_that_heads_the_table(text):
    data = for_fit(saved(text))
    assert (data.X.to_pydict(), data.y.tolist()) == ({"a": [1, 2], "b": ["n", "y"]}, ["p", "q"])


@pytest.mark.parametrize("text", ["a,b\n1,n\n2,y\n3,n\n", "a,b\nu,y\nv,y\nw,n\n"])
def test_a_value_is_not_taken_for_the_name_of_a_column(text):
    with refused("has no column 'y', only 'a', 'b'"):
        read(saved(text))


@pytest.mark.parametrize("text", ["a,,y\n1,2,p\n2,3,q\n", ",a,y\nu,1,p\nu,2,q\n"])
def test_a_column_without_a_name_that_is_no_index(text):
    with refused("--drop ''"):
        read(saved(text))
    assert read("d.csv", dropped=[""]) == {"a": [1, 2]}


def test_a_file_without_a_header():
    remembered = Reading(no_header=True, skip_rows=1)
    path = saved("Sums; all\n1,5;2,5;3,5\n4,5;5,5;6,5\n")
    assert scored(path, "number", remembered, name="x1") == [2.5, 5.5]
    assert scored(path, "number", flags=["--no-header", "--skip-rows=1"], name="x1") == [2.5, 5.5]
    assert scored(saved("x0,x1\n1,2\n"), "number", remembered, name="x1") == [2]


def test_a_row_that_lacks_its_last_fields():
    with refused("line 3 of d.csv has 2 fields, but the header has 3", "add what it lacks"):
        read(saved('y,a,b\np,"1",2\nq,"1"\n'))


@pytest.mark.parametrize("others", [1, "text"])
@pytest.mark.parametrize(("cell", "shown"), [("#DIV/0!", "#DIV/0!"), ("=1+1", "#UNCALCULATED!")])
def test_a_workbooks_errors_are_not_missing_values(cell, shown, others):
    path = workbook([["a", "b", "y"], [others, 1, 1], [cell, 2, 1], ["#N/A", 3, 1]])
    with refused("column 'a'", f"row 3 has {shown!r}"):
        read(path)
    assert read(path, "--missing", shown, "--missing", "#N/A")["a"] == [others, None, None]
    assert read(path, dropped=["a"]) == {"b": [1, 2, 3]}


def open_document(*arguments):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    path = Path(workbook(*arguments)).resolve()
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "ods", path], check=True)
    return path.with_suffix(".ods").name


def test_nor_are_those_of_an_open_document():
    path = open_document([["a", "y"], [1, 1], ["=1/0", 1]])
    with refused("column 'a'", "row 3 has '#DIV/0!'"):
        read(path)


def test_an_open_document_with_merged_cells():
    # Equal cells side by side, and empty rows, are each stored once with a count.
    rows = [["a", "b", "c", "y"], [7, 7, "u", 1], [1, 2, None, 1], [None], [None]]
    rows += [[3, 3, "v", 1], [4, 5, None, 1], [6, 6, None, 1]]
    assert read(open_document(rows, ["C2:C3", "C6:C7"]))["c"] == ["u", "u", "v", "v", None]


def test_a_workbook_with_merged_cells_and_values_typed_as_text():
    rows = [["a", "b", "c", "y"], ["u", 1.5, MARCH, 1], [None, "2,5", "14/05/2023", 1]]
    assert read(workbook(rows, ["A2:A3"])) == {"a": ["u", "u"], "b": [1.5, 2.5], "c": [MARCH, MAY]}


def test_parquet_with_a_column_of_bytes():
    pq.write_table(pa.table({"a": [b"\xff", b"b"], "b": [1, 2], "y": [0, 1]}), "d.parquet")
    with refused("column 'a' should hold text, not bytes", "--drop 'a'"):
        read("d.parquet")
    assert read("d.parquet", dropped=["a"]) == {"b": [1, 2]}
