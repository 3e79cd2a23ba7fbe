import os
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import causym
from causym.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    rng, n = np.random.default_rng(0), 300
    table = pd.DataFrame({"age": rng.integers(20, 80, n), "sex": rng.choice(["F", "M"], n)})
    table["dose"] = table.age / 10 + rng.uniform(0, 4, n)
    table["pressure"] = 100 + table.age / 2 - 3 * table.dose + 5 * (table.sex == "M") + rng.uniform(-2, 2, n)
    table.to_csv(tmp_path / "cohort.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line):
    main(shlex.split(line))


def test_discovered_edges_feed_a_fit_whose_samples_are_the_librarys(folder, capsys):
    run("discover cohort.csv --resamples 3 -o edges.csv")
    edges = pd.read_csv("edges.csv")
    true = {("age", "dose"), ("age", "pressure"), ("dose", "pressure"), ("sex", "pressure")}
    assert set(zip(edges.source, edges.target, strict=True)) == true
    assert edges.stability.mean() > 0.5
    run("fit cohort.csv --graph edges.csv -o model.json")
    run("sample model.json -n 20 --seed 4 --do SEX=F --do age=99 -o rows.parquet")
    assert "causym: warning: 'age' is set to 99" in capsys.readouterr().err
    with pytest.warns(causym.ExtrapolationWarning):
        expected = causym.load("model.json").sample(20, 4, {"sex": "F", "age": 99})
    assert pd.read_parquet("rows.parquet").equals(expected)


def test_a_law_may_name_columns_in_another_letter_case(folder, capsys):
    run("fit cohort.csv --law 'DOSE=Age/10 + 2' -q")
    assert "dose = age/10 + 2 + noise" in capsys.readouterr().out


def test_reading_options_and_warnings_reach_the_user(folder, capsys):
    table = pd.read_csv("cohort.csv").assign(visit="2024-01-31")
    table.assign(dose=table.dose.mask(table.index < 3)).to_csv(
        "gaps.csv", sep=";", decimal=",", na_rep="n.d."
    )
    run("fit gaps.csv --missing n.d. --drop sex --report page.html -q")
    warnings = capsys.readouterr().err.splitlines()
    assert all(line.startswith("causym: warning: ") for line in warnings)
    assert [sum(word in line for line in warnings) for word in ("gaps.csv", "'visit'", "297 rows")] == [
        1,
        1,
        1,
    ]
    assert "<code>visit</code>: it holds dates" in (folder / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv", "absent.csv"),
        ("fit cohort.csv -o ./cohort.csv", "would overwrite"),
        ("fit cohort.csv -o same --report same", "would overwrite"),
        ("fit cohort.csv -o .", "is a folder"),
        ("fit cohort.csv -o cohort.csv/model.json", "not a folder"),
        ("fit cohort.csv --law dose", "takes a column"),
        ("fit cohort.csv --require age dos", "did you mean 'dose'"),
        ("discover cohort.csv --method mic", "did you mean 'miic'"),
        ("discover cohort.csv --method pc", "'sex'"),
        ("discover cohort.csv --method miic --resamples 3", "needs the method 'equations'"),
        ("sample cohort.csv", "not JSON"),
        ("sample model.json -o model.json", "would overwrite"),
        ("sample model.json --do age=old", "takes a number"),
        ("sample model.json --do sex=X", "valid: F, M"),
        ("sample model.json --do age=30 --do age=40", "twice"),
        ("sample model.json -n -1", "number of rows"),
        ("sample model.json -n 99999999999999999999999", "number of rows"),
        ("sample model.json -o rows.json", "name a .csv"),
        ("sample model.json -o -", "not an ordinary file"),
        ("sample model.json --do age=nan", "missing value"),
        ("sample model.json --do old=2", "'old' takes true or false"),
        ("sample absent.json", "No such file"),
        ("discover cohort.csv -o edges.csv.zst", "name a .csv"),
        ("discover cohort.csv --drop age --require age dose", "'age' is dropped"),
        ("fit cohort.csv --graph cohort.csv", "an edge list needs two columns"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_no_file(folder, line, message):
    causym.fit(pd.read_csv("cohort.csv").eval("old = age > 60"), []).save("model.json")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(SystemExit, match=message) as stop:
        run(line)
    assert "\n" not in stop.value.code
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_pipe_is_not_replaced_by_a_file(folder):
    os.mkfifo("pipe")
    with pytest.raises(SystemExit, match="not an ordinary file"):
        run("discover cohort.csv -o pipe")
    assert (folder / "pipe").is_fifo()


def test_packed_rows_are_the_same_bytes_each_time(folder):
    model = causym.fit(pd.read_csv("cohort.csv"), [])
    model.save("model.json")
    for name in ("first", "second"):
        run(f"sample model.json -n 9 -o {name}.tsv.gz")
    assert (folder / "first.tsv.gz").read_bytes() == (folder / "second.tsv.gz").read_bytes()
    pd.testing.assert_frame_equal(pd.read_csv("first.tsv.gz", sep="\t"), model.sample(9))


def test_a_given_arrow_is_not_turned_silently(folder, capsys):
    table = pd.read_csv("cohort.csv").rename(columns={"age": "âge"})
    table.to_csv("table.txt", sep="\t", index=False, encoding="cp1252")
    (folder / "edges.csv").write_text("âge,dose\n", "cp1252")
    run(
        "fit table.txt --separator tab --encoding cp1252 --graph edges.csv --graph-encoding cp1252 "
        "--tier dose --tier âge"
    )
    printed = capsys.readouterr()
    assert "\nâge = " in printed.out
    assert "the given arrow 'âge' -> 'dose' gives way" in printed.err


def test_the_examples_of_the_manual_run(folder, root):
    names = {}
    for language, code in re.findall(
        r"```(sh|python)\n(.*?)```", (root / "docs/your-data.md").read_text("utf-8"), re.S
    ):
        if language == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", "").splitlines():
                run(line.removeprefix("causym "))
    assert names["effects"].effect["pressure"] == pytest.approx(-6, abs=0.5)
    assert (pd.read_csv("synthetic.csv").dose == 6).all()
