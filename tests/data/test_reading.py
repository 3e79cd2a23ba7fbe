import datetime
import decimal
import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from causym.core.errors import InputError
from causym.data.reading import files, read_user_table

CLEAN = """age,größe,smoker,visit,city
34,1.82,true,2024-01-15,Zürich
51,,false,2024-02-03,"Paris, TX"
1200,-0.125,true,2023-12-31,Oslo
"""
TABLE = pd.DataFrame(
    {
        "age": [34, 51, 1200],
        "größe": [1.82, np.nan, -0.125],
        "smoker": [True, False, True],
        "visit": pd.to_datetime(["2024-01-15", "2024-02-03", "2023-12-31"]).as_unit("us"),
        "city": ["Zürich", "Paris, TX", "Oslo"],
    }
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_user_table(path, **options)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SAME_TABLE = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "decimal comma": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal comma": TABLE.to_csv(index=False, decimal=","),
    "thousands points": TABLE.to_csv(index=False, sep=";", decimal=",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": CLEAN.replace("1200", "1\u202f200"),
    "signs": CLEAN.replace("-0.125", "−0.125").replace("34", "+34").replace("1.82", "+1.82"),
    "spaces": CLEAN.replace(",", ", ").replace(",  ", ", ").replace("Oslo", "Oslo\u00a0"),
    "separate accents": CLEAN.replace("ö", "o\u0308").replace("ü", "u\u0308"),
    "empty rows": "\n" + CLEAN.replace("51", "\n  \n,,,,\n51") + ",,,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on data": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    "title": "Cohort study, 2024\n\n" + CLEAN,
    "padded title": "Cohort study,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "pandas index": TABLE.set_axis([7, 2, 4]).to_csv(),
    "pandas index saved twice": "Unnamed: 0" + TABLE.to_csv(),
    "R row names": '""' + TABLE.set_axis(["a", "b", "c"]).to_csv(na_rep="NA"),
    "R write.table": TABLE.set_axis([1, 2, 3]).to_csv(sep="\t", index_label=False),
    **{
        spelling: TABLE.to_csv(index=False, date_format=spelling)
        for spelling in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%Y")
    },
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_other_ways_of_saving_give_the_clean_table(read, form):
    assert_frame_equal(read(SAME_TABLE[form]), TABLE, check_exact=True)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x\n1\n2\n", {}, [1, 2]),
        (",x\n0,5\n1,6\n", {}, [5, 6]),
        ("x\nNew York\nSan José\n", {}, ["New York", "San José"]),
        ("x   y\n1.5  2\n 3 4\n", {}, [1.5, 3.0]),
        ("By,me\nOn,Monday\n\nx,y,z\n1,2,3\n", {}, [1]),
        ("x,y\n1,a\n?,b\n#DIV/0!,c\n", {}, [1.0, np.nan, np.nan]),
        ("x,y\nNone,1\nmild,2\nNA,3\n", {}, ["None", "mild", np.nan]),
        ("x,y\n,1\nNA,2\n", {}, [np.nan, np.nan]),
        ("x\ninf\n-Inf\n1e-9\n", {}, [np.inf, -np.inf, 1e-9]),
        ("x\n007\n12\n", {}, ["007", "12"]),
        ("x\n9007199254740993\n1\n", {}, [9007199254740993, 1]),
        ("x,y\n9007199254740993,1\n,2\n", {}, ["9007199254740993", np.nan]),
        ('x,y\n"a\nb",1\n"5"" nail",2\n', {}, ["a\nb", '5" nail']),
        ("x,y\nTRUE,1\n,2\n", {}, pd.array([True, None])),
        ("x,y\n1.234,2\n", {}, [1.234]),
        ("x;y\n1.234;2\n", {"decimal": ","}, [1234]),
        ("x;y\n1,234;2\n", {"decimal": ","}, [1.234]),
        ("x\n1,5\n2,5\n", {"separator": ";"}, [1.5, 2.5]),
        ("x\n1\n2\n3+\n", {"text": ["X"]}, ["1", "2", "3+"]),
        ("x\n1\n-999\nrefused\n", {"missing": [-999, "refused"]}, [1.0, np.nan, np.nan]),
        ("x,y\n1,2\nTotal,2\n", {"footer_rows": 1}, [1]),
        ("x,y\n1,2\nSource: our ward\n", {"footer_rows": 1}, [1]),
        ("x,y\nmax,2\nmean,1\n", {"footer_rows": 0}, ["max", "mean"]),
        ("a,b\nx,y\n1,2\n", {"header_line": 2}, [1]),
        ("x\né\n".encode("cp1252"), {"encoding": "cp1252"}, ["é"]),
        ("x\né\n".encode("utf-16"), {"encoding": "utf-16"}, ["é"]),
    ],
)
def test_values_of_a_column(read, content, options, expected):
    assert_frame_equal(read(content, **options)[["x"]], pd.DataFrame({"x": expected}), check_exact=True)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("seen\n01/02/2024\n", {"date_format": "%d/%m/%Y"}, "2024-02-01"),
        ("seen\n01/02/24\n", {"date_format": "%m/%d/%y"}, "2024-01-02"),
        ("seen\n1/31/2024 2:05 PM\n", {}, "2024-01-31 14:05"),
        ("seen\n2024-01-31T10:00:00+02:00\n", {}, "2024-01-31 08:00"),
        ("visit_date\n20240131\n", {}, "2024-01-31"),
    ],
)
def test_dates(read, content, options, expected):
    assert read(content, **options).iloc[0, 0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    "names",
    [
        ["E", "lambda", "range 1", "2020", "a-b", "<b>", "$x_1$", "NA"],
        ["2019", "2020"],
        ["2020"],
        ["PAR1", "x"],
    ],
)
def test_odd_names_survive(read, names):
    table = pd.DataFrame(np.full((2, len(names)), 1.5), columns=names)
    assert_frame_equal(read(table.to_csv(index=False)), table)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "it is empty"),
        ("x,y\n", {}, "no rows of data"),
        ("1.5,a\n2.5,b\n", {}, "line 1 holds values such as '1.5', not column names"),
        ("2020,3\n2021,4\n", {}, "not column names"),
        ("x,y, x\n1,2,3\n", {}, "2 columns are named 'x'"),
        ("x,,z\n1,2,3\n", {}, "line 1: column 2 has values but no name"),
        (",y,z\n1.5,2,3\n", {}, "column 1 has values but no name"),
        ("x,y\n1,2\n\n3\n4,5\n", {}, "line 4, .* fewer cells than line 1"),
        ("x,y\n1,2\n3,4,5\n", {}, "line 3, .* more cells than line 1"),
        ("x,y\n1,2,5\n2,3,5\n", {}, "line 2, .* more cells"),
        ('x,y\n1,"a\n2,b\n', {}, "line 2 has a misplaced or unclosed quote"),
        ('T\n\nx,y\n1,"a\nb"\n\nlow,c\n2,d\n', {}, "line 7, column 'x': 'low' is not a plain number"),
        ("x,y\n1,a\n\n<0.5,b\n2,c\n", {}, "line 4, column 'x': '<0.5'"),
        ("x\n1\n--2\n", {}, "'--2' is not a plain number"),
        ("x,y\n70 kg,1\n80 kg,2\n", {}, "line 2, column 'x': '70 kg'"),
        ("x,y\ncm,kg\n1,2\n3,4\n", {}, "line 2, column 'x': 'cm'"),
        ("x;y\n1,5;2.5\n3,5;4\n", {}, "column 'y': '2.5' is not a plain number with the decimal mark ','"),
        ('x,y\n"1,234",2\n', {}, "line 2, column 'x': '1,234' .* decimals or thousands"),
        ("x;y\n1.234;2\n", {}, "decimals or thousands"),
        ("x\ntrue\nfalse\nmaybe\n", {}, "line 4, column 'x': 'maybe' is neither true nor false"),
        ("x\n01/01/2024\n01/02/2024\n", {}, "line 3, .* its day or its month first"),
        ("x\n31/01/55\n", {}, "four-digit year"),
        ("x\n2024-01-01\n2024-02-30\n", {}, "line 3, column 'x': '2024-02-30' is not a date"),
        ("x\n2024-01-01\ntoday\n", {}, "'today' is not a date"),
        ("Date\n45306\n", {}, "day number"),
        ("x,y\na,1\nb,2\nTotal,3\n", {}, "line 4 is a summary"),
        ("x,y\na,1\nb,2\nc,4\n,7\n", {}, "line 5 holds the sums"),
        ("x,y\na,1\nb,2\nSource: our ward,\n", {}, "line 4 looks like a note"),
        ("x\na\né\n".encode("cp1252"), {}, "line 3 is not utf-8 text"),
        ("x\na\n".encode("utf-16-le"), {}, "NUL"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cannot be read"),
        (gzip.compress(gzip.compress(b"x\n1\n", mtime=0), mtime=0), {}, "compressed twice"),
        (b"PK\x03\x04 cut short", {}, "cannot be read as an Excel workbook"),
        (b"\xd0\xcf\x11\xe0 cut short", {}, "cannot be read as an Excel workbook"),
        (b"PAR1\x15 cut short", {}, "cannot be read as Parquet"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
        (CLEAN, {"separator": "tab"}, "one character"),
        (CLEAN, {"decimal": ";"}, "decimal must be"),
        (CLEAN, {"footer_rows": -1}, "footer_rows must be"),
        (CLEAN, {"header_line": 9}, "no header is there"),
        (CLEAN, {"sheet": "a"}, "not an Excel workbook"),
        (CLEAN, {"date_format": "%Q"}, "date_format '%Q' cannot be used"),
        (CLEAN, {"text": ["cty"]}, "did you mean 'city'"),
    ],
)
def test_refusals_name_the_file_and_the_cause_in_one_line(read, content, options, cause):
    with pytest.raises(InputError, match=rf"^\S*table\.csv: .*{cause}[^\n]*\Z"):
        read(content, **options)


def test_what_is_left_out_is_logged(read, caplog):
    read("Title\n" + TABLE.to_csv())
    assert "above line 2" in caplog.text
    assert "row labels" in caplog.text


def test_numbers_that_may_be_dates_are_pointed_out(read, caplog):
    assert read("visit,pay\n45306,45306\n45325,90000\n")["visit"].tolist() == [45306, 45325]
    assert "'visit' is read as numbers" in caplog.text
    assert "'pay'" not in caplog.text


def test_a_stray_cell_is_found_outside_the_sample(read):
    cells = ["1.5"] * 30_000
    cells[1234] = "n.d."
    with pytest.raises(InputError, match="line 1236"):
        read("\n".join(["x", *cells]))


def test_only_local_files_are_read(tmp_path):
    with pytest.raises(InputError, match="only local files"):
        read_user_table((tmp_path / "table.csv").as_uri())
    with pytest.raises(InputError, match="No such file"):
        read_user_table(tmp_path / "table.csv")


def test_excel_gives_the_clean_table(tmp_path):
    TABLE.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    assert_frame_equal(read_user_table(tmp_path / "t.xlsx"), TABLE, check_exact=True)


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Train=[["x"], [1]], Test=[[2020, "y"], [1.234, 2]])
    with pytest.raises(InputError, match="several sheets; set sheet to one of 'Train', 'Test'"):
        read_user_table(path)
    with pytest.raises(InputError, match="did you mean 'Test'"):
        read_user_table(path, sheet="tst")
    assert read_user_table(path, sheet="test", decimal=",").to_dict("list") == {"2020": [1.234], "y": [2]}


def test_a_sheet_of_notes_is_passed_over(tmp_path, caplog):
    path = workbook(tmp_path / "t.xlsx", About=[["Exported on Monday"]], Visits=[["x", "y"], [1, 2]])
    assert read_user_table(path).to_dict("list") == {"x": [1], "y": [2]}
    assert "sheet 'Visits' is read" in caplog.text


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "it is empty"),
        ([["x"], [1], [], ["low"], [2]], "row 4, column 'x': 'low'"),
        ([["x"], [1], ["=A2*2"]], "cell A3 has no stored value"),
        ([["x"], *[[]] * 5000, {"XFD": 1}], "exceed the limit"),
    ],
)
def test_excel_refusals(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_user_table(workbook(tmp_path / "t.xlsx", data=rows))


@pytest.mark.parametrize("rule", ["-,-", ",[-]", "---,==="])
def test_a_row_of_dashes_below_the_header_is_skipped(read, rule):
    assert_frame_equal(read(f"x,y\n{rule}\n1,2\n3,4\n"), pd.DataFrame({"x": [1, 3], "y": [2, 4]}))


def test_parquet_gives_the_clean_table(read):
    stored = TABLE.astype({"age": "int16", "city": "category", "größe": "Float64"}).set_axis([7, 2, 4])
    assert_frame_equal(read(stored.to_parquet()), TABLE, check_exact=True)


def test_day_numbers_in_parquet_are_pointed_out(read, caplog):
    read(pd.DataFrame({"visit": [45296, 45301]}).to_parquet())
    assert "'visit' is read as numbers" in caplog.text


def test_other_parquet_types(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"d": [datetime.date(2024, 1, 2)], "n": [decimal.Decimal("0.3")]}), path)
    assert read_user_table(path).iloc[0].tolist() == [pd.Timestamp("2024-01-02"), 0.3]
    pq.write_table(pa.table({"x": [[1, 2]]}), path)
    with pytest.raises(InputError, match="column 'x' holds list"):
        read_user_table(path)


def test_limits_apply_to_unpacked_content(read, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 20_000)
    with zipfile.ZipFile(tmp_path / "padded", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 30_000)
    with zipfile.ZipFile(tmp_path / "shared", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/sharedStrings.xml", f"<si><t>{'a' * 300}</t></si>")
        archive.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 100)
    workbooks = [(tmp_path / name).read_bytes() for name in ("padded", "shared")]
    repeated = pd.DataFrame({"x": ["a" * 100] * 300}).to_parquet()
    for content in (gzip.compress(b"1\n" * 15_000), *workbooks, repeated):
        assert len(content) < 20_000
        with pytest.raises(InputError, match="limit of 20,000 bytes"):
            read(content)
    monkeypatch.setattr(files, "MAX_COLUMNS", 4)
    with pytest.raises(InputError, match="5 columns exceed"):
        read(CLEAN)


def test_importing_loads_no_excel_or_parquet_library():
    code = "import sys, causym.data.reading; print({'python_calamine', 'pyarrow.parquet'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


ROWS = st.tuples(
    st.floats(),
    st.integers(-(2**63), 2**63 - 1),
    st.booleans(),
    st.text('ab,;|"\n é', max_size=6).map(lambda text: f"x{text}x"),
)


@given(st.lists(ROWS, max_size=6), st.sampled_from(",;\t|"), st.sampled_from(".,"))
@example([(0.0, 0, False, "x\n,x")] * 5, ";", ",")
def test_written_tables_come_back_exactly(read, rows, separator, mark):
    table = pd.DataFrame([(0.5, 1, True, "x"), *rows], columns=["float", "int", "bool", "text"])
    assert_frame_equal(read(table.to_csv(index=False, sep=separator, decimal=mark)), table, check_exact=True)


@given(st.lists(st.sampled_from([*'a1.,;"-/ \t\n\r', "NA", "true", "2024-01-02", "\n1,2"]), max_size=25))
def test_any_text_gives_a_table_or_one_line(read, pieces):
    try:
        outcome = str(read("".join(pieces)).columns.tolist())
    except InputError as error:
        outcome = str(error)
    assert len(outcome.splitlines()) == 1
