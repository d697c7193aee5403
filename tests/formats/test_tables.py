import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lectrack.errors import InputError
from lectrack.formats.tables import Table, write_table

with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(folder, text, required=("file_name", "size"), **options):
    (folder / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return Table(folder / "t.csv", required, **options)


@pytest.mark.parametrize(
    "text",
    [
        "file_name,size\nÜbung,1.5\nb,2\n",
        "\ufefffile_name,size\r\nÜbung,1.5\r\nb,2",
        "file_name,size\rÜbung,1.5\rb,2\r",
        "sep=;\nFile Name;SIZE\nÜbung;1,5\nb;2\n",
        'Autumn term, by size\n\n"File-name" , size,,\n,,,\n Übung , "1,5",,\n\nb,2,,\n \n',
        "Size\tNote\tFile name\n1,5\ta;b\tÜbung\n2\t\tb\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    found = table(tmp_path, text)
    assert [row.cells["file_name"] for row in found.rows()] == ["Übung", "b"]
    assert found.columns(["size"]).numbers["size"].tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file_name,bytes\na,1\n", "no size"),
        ("file_name,size,Size\n", "line 1: two columns"),
        ("file_name,size\n", "no rows"),
        ("file_name,size\n\na,1,5\n", "line 3: has 3 cells"),
        ('file_name,size\n"a\nb",1\nc,big\n', "line 4: column size has 'big'"),
        ("file_name;size\na;1,5\nb;1.5\n", "line 3: .* the decimal mark is ','"),
        ("file_name;size\na;900\nb;1.200\n", "line 3: '1.200' could be a fraction or thousands"),
        ('file_name,size\n"a,1\nb,2\n', "line 2: a quotation mark"),
        ("file_name,size\nÜbung,1\n".encode("cp1252"), "line 2: not UTF-8"),
        ("file_name,size\n".encode("utf-16"), "line 1: not UTF-8"),
        pytest.param("file_name,size\n" + "a" * 2_000_000, "line 2: longer", id="long"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, text).columns(["size"])


@pytest.mark.parametrize("cells", ["1,200;1,003.5", "1.200;1.003,5", "1 200;1\xa0003,5"])
def test_thousands_may_be_grouped_where_the_decimal_mark_is_plain(tmp_path, cells):
    found = table(tmp_path, "file_name;size\n" + "".join(f"a;{c}\n" for c in cells.split(";")))
    assert found.columns(["size"]).numbers["size"].tolist() == [1200, 1003.5]


def test_a_file_past_its_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit"):
        table(tmp_path, "file_name,size\n" * 10, max_bytes=100)
    with pytest.raises(InputError, match="limit of 6,000,000 lines"):
        table(tmp_path, "file_name,size" + "\n" * 6_000_001)
    with pytest.raises(InputError, match="limit of 500 columns"):
        table(tmp_path, "file_name,size" + ",a" * 500)


@with_files
@given(
    st.lists(st.lists(st.floats(-1e6, 1e6), min_size=4, max_size=4), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), (" ", "."), (" , ", "."), ("  ", ".")]),
)
def test_numbers_without_a_header_survive_any_delimiter(tmp_path, rows, style):
    delimiter, mark = style
    rows = [[0.5, 0, 0, 0], *rows]
    lines = [delimiter.join(repr(value).replace(".", mark) for value in row) for row in rows]
    columns = table(tmp_path, "Boxes\n" + "\n".join(lines), ()).columns("1234")
    assert np.column_stack(list(columns.numbers.values())).tolist() == rows


@given(st.lists(st.text("=+-@\t\r\n ,\"a1'", max_size=6), min_size=2, max_size=4))
def test_written_text_never_becomes_a_formula_or_another_cell(cells):
    stream = io.StringIO(newline="")
    write_table(stream, cells, [[-1.5, None, float("nan")]])
    header, row = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert len(header) == len(cells) and row == ["-1.5", "", ""]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in header)
