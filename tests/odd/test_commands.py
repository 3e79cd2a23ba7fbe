import html
import io
import os
import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import causym
from causym.cli import main

SET_ASIDE = ("all missing", "500 levels", "text id", "row number", "date")
COPIES = ("collinear", "nearly collinear", "duplicate")
REFUSED = {"infinite": "'odd' holds an infinity", "fewer rows than columns": "10 complete rows.* has 5"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_file_goes_through_discover_fit_and_sample(oddity, odd_table, folder, capsys):
    table = odd_table(oddity)
    table.to_csv("table.csv", index=False)
    if oddity in REFUSED:
        for command in ("discover", "fit"):
            with pytest.raises(SystemExit, match=f"^causym: .*{REFUSED[oddity]}.*$"):
                main([command, "table.csv", "-o", "out"])
        assert not (folder / "out").exists()
        return
    main(["discover", "table.csv", "-o", "edges.csv"])
    assert ("'odd' is set aside" in capsys.readouterr().err) == (oddity in SET_ASIDE)
    edges = pd.read_csv("edges.csv")
    pairs = {" ".join(sorted(pair)) for pair in zip(edges.source, edges.target, strict=True)}
    if oddity in COPIES:
        assert pairs - {"x y", "odd y"} == {"odd x", "y z"}
    elif oddity != "sum of two":  # any two of its three columns give the third
        assert pairs == (set() if oddity == "one column" else {"x y", "y z"})

    main(["fit", "table.csv", "--graph", "edges.csv", "-o", "model.json"])
    main(["sample", "model.json", "-n", "4000", "-o", "rows.csv"])
    rows = pd.read_csv("rows.csv")
    if oddity in SET_ASIDE:
        table = table.drop(columns="odd")
        with pytest.raises(SystemExit, match="'odd' is not in the model: "):
            main(["sample", "model.json", "--do", "odd=1"])
    assert rows.dtypes.equals(table.dtypes)
    drawn, seen = (each.select_dtypes(float).cov().to_numpy() for each in (rows, table))
    assert drawn == pytest.approx(seen, rel=0.15, abs=1e-25)


def test_odd_names_survive_every_command(odd_names, folder, capsys):
    names = [*odd_names, "a=b"]
    steps = np.random.default_rng(0).normal(size=(100, len(names)))
    pd.DataFrame(steps.cumsum(axis=1), columns=names).to_csv("odd.csv", index=False)
    pd.DataFrame({"source": names[:-1], "target": names[1:]}).to_csv("edges.csv", index=False)
    main(["fit", "odd.csv", "--graph", "edges.csv", "-o", "model.json", "--report", "page.html"])
    printed, page = capsys.readouterr().out, (folder / "page.html").read_text("utf-8")
    assert causym.load("model.json").graph.arrows == set(pairwise(names))
    assert "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    for name in names:
        assert re.search(f"^{re.escape(name)} [=~] ", printed, re.MULTILINE)
        assert f"<h3>{html.escape(name)}</h3>" in page
        main(["sample", "model.json", "-n", "2", "--do", f"{name}=0.5"])
        assert pd.read_csv(io.StringIO(capsys.readouterr().out))[name].tolist() == [0.5, 0.5]


def test_a_report_shows_constant_exact_and_extreme_columns(odd_table, folder):
    table = odd_table("scales").assign(same=0.1, word="<i>", copy=lambda table: table.z)
    table.to_csv("table.csv", index=False)
    (folder / "edges.csv").write_text("x,y\nz,copy\n")
    main(["fit", "table.csv", "--graph", "edges.csv", "--report", "page.html"])
    page = (folder / "page.html").read_text("utf-8")
    assert len(re.findall('alt="Distribution', page)) == 6
    gaps = [
        float(gap) for gap in re.findall(r'>([\d.]+)</td>\s*<td class="number[ no]*">\d+</td>\s*</tr>', page)
    ]
    assert len(gaps) == 6
    assert max(gaps) < 0.1


def test_rows_are_written_as_utf_8_in_any_locale():
    causym.fit(pd.DataFrame({"größe": [1.5] * 5})).save("model.json")
    code = "from causym.cli import main; main(['sample', 'model.json', '-n', '1'])"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment, check=True)
    assert done.stdout.decode() == "größe\n1.5\n"


@pytest.mark.parametrize("command", ["", "fit", "fit t.csv --seed x", "sample m.json --row", "he keys"])
def test_a_mistaken_command_gets_one_line(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert len(capsys.readouterr().err.splitlines()) == 1
