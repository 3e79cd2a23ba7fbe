import hashlib
import http.server
import threading
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causym.core.errors import InputError, UnavailableError
from causym.data.catalogue import CATALOGUE
from causym.data.public import PublicSet, Source
from causym.data.split import split_rows
from causym.data.tables import read_table, write_table

CONTENT = b"x;y;label\r\n1.5;2;a\r\n3;4;b\r\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A public set on a loopback server, seen from an empty working directory."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/rows.csv").write_bytes(CONTENT)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("CAUSYM_OFFLINE", "CAUSYM_DATA"):
        monkeypatch.delenv(name, raising=False)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/rows.csv"
        sha256 = hashlib.sha256(CONTENT).hexdigest()
        yield PublicSet("tiny", "rows.csv", sha256, (Source(url, sha256),), 2, "", "", None, ";", ("label",))
        server.shutdown()


def test_a_set_is_downloaded_once(served, tmp_path):
    assert served.load().to_dict("list") == {"x": [1.5, 3], "y": [2, 4]}
    (tmp_path / "site/rows.csv").unlink()
    assert len(served.load()) == 2


def stored(folder):
    return [path for path in (folder / "resources").rglob("*") if path.is_file()]


def test_a_bad_download_leaves_nothing(served, tmp_path):
    (tmp_path / "site/rows.csv").write_bytes(CONTENT[:-3])
    with pytest.raises(UnavailableError, match="wrong checksum"):
        served.load()
    (tmp_path / "site/rows.csv").unlink()
    with pytest.raises(UnavailableError, match="download failed"):
        served.load()
    assert not stored(tmp_path)


def test_the_identifiers_of_the_tube_cohort_are_never_stored(served, tmp_path):
    made_up = (
        b",opid,sex,age,airway_tube_size,airway_tube_type,airway_lma,weight,height,hid,age_cal,opdate,birth_date,"
        b"fixed,cuffed\n0,SECRET,M,2,4.5,plain,0,12.5,,SECRET,2.12345678,SECRET,SECRET,13,True\n"
    )
    (tmp_path / "site/rows.csv").write_bytes(made_up)
    source = Source(served.sources[0].url, hashlib.sha256(made_up).hexdigest())
    tubes = replace(CATALOGUE["ett_snuh"], sources=(source,))
    downloaded = tubes.load()
    assert downloaded.fillna(-1).iloc[0].tolist() == [2.123457, -1, 12.5, 1, 4.5, 13]
    assert stored(tmp_path)
    assert not any(b"SECRET" in path.read_bytes() for path in stored(tmp_path))
    (tmp_path / "site/rows.csv").unlink()
    assert tubes.load().equals(downloaded)


def test_offline_says_where_to_put_the_file_and_then_finds_it(served, tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSYM_OFFLINE", "1")
    monkeypatch.setenv("CAUSYM_DATA", "own")
    with pytest.raises(UnavailableError, match=r"as own/tiny/rows\.csv"):
        served.load()
    assert not served.within_reach()
    (tmp_path / "own/tiny").mkdir(parents=True)
    (tmp_path / "own/tiny/rows.csv").write_bytes(CONTENT + b"5;6;c")
    with pytest.raises(UnavailableError, match="checksum differs"):
        served.load()
    (tmp_path / "own/tiny/rows.csv").write_bytes(CONTENT)
    assert len(served.load()) == 2


def test_the_photovoltaic_table_splits_with_no_row_on_both_sides(shared, monkeypatch):
    monkeypatch.setenv("CAUSYM_DATA", str(shared / "data"))
    monkeypatch.setenv("CAUSYM_OFFLINE", "1")
    table = CATALOGUE["pv_faults"].load()
    train, test = split_rows(table, 500, 0)
    assert table.duplicated().any()
    assert (train.shape, test.shape) == ((500, 30), (100, 30))
    assert train.merge(test).empty


@given(st.lists(st.integers(0, 12), min_size=2, max_size=30), st.integers(0, 99), st.data())
def test_a_split_is_exact_and_keeps_copies_together_whenever_it_can(values, seed, data):
    table = pd.DataFrame({"x": values})
    rows = data.draw(st.integers(1, len(values) - 1))
    possible = {0}
    for size in table.value_counts():
        possible |= {total + size for total in possible}
    if rows not in possible:
        with pytest.raises(InputError, match="duplicate rows together"):
            split_rows(table, rows, seed)
        return
    train, test = split_rows(table, rows, seed)
    assert len(train) == rows
    assert sorted([*train["x"], *test["x"]]) == sorted(values)
    assert not set(train["x"]) & set(test["x"])


def test_stored_tables_come_back_whole(tmp_path):
    table = pd.DataFrame(
        {"NA": [0.1 + 0.2, 1e-300, None], "code": ["01", "NA", None], "on": [True, False, True]}
    )
    write_table(table, tmp_path / "table.csv")
    pd.testing.assert_frame_equal(
        read_table(tmp_path / "table.csv", text_columns=["code"]), table, check_exact=True
    )
