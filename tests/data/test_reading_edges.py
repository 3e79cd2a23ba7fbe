import re

import pandas as pd
import pytest

from causym.core.errors import InputError
from causym.data.reading import match_column, read_edges
from causym.graph.graph import Graph

COLUMNS = ["age", "weight kg", "größe", "2020"]
ARROWS = [("age", "weight kg"), ("größe", "2020")]


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, **options):
        (tmp_path / "edges.csv").write_text(content, encoding="utf-8")
        return read_edges(tmp_path / "edges.csv", columns, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "age,weight kg\ngröße,2020\n",
        "source,target\nage,weight kg\ngröße,2020\nage,weight kg\n",
        "FROM;To\n AGE ;Weight KG\n\nGRÖSSE;2020\n",
        "Child\tParent\nweight kg\tage\n2020\tgröße\n",
        "Our graph\n\ncause,effect,\nage,weight kg,\ngröße,2020,\n",
        ",source,target,weight\n0,age,weight kg,0.5\n1,größe,2020,\n",
        "Kind,source,target\nArrow,age,weight kg\n,größe,2020\n",
    ],
)
def test_ways_of_writing_the_same_arrows(read, content):
    assert read(content) == Graph(COLUMNS, ARROWS)


@pytest.mark.parametrize("header", ["", "source,target,kind\n"])
def test_kinds(read, header):
    graph = read(header + "age,2020,\ngröße,age,undirected\n2020,größe,bidirected\n")
    assert graph == Graph(COLUMNS, [("age", "2020")], [("age", "größe")], [("größe", "2020")])


def test_a_header_alone_is_a_graph_without_edges(read):
    assert read("source,target\n") == Graph(COLUMNS)


@pytest.mark.parametrize(
    ("write", "name"), [(pd.DataFrame.to_excel, "e.xlsx"), (pd.DataFrame.to_parquet, "e")]
)
def test_other_formats(tmp_path, write, name):
    write(pd.DataFrame(ARROWS, columns=["from", "to"]), tmp_path / name)
    assert read_edges(tmp_path / name, COLUMNS) == Graph(COLUMNS, ARROWS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("from,to\n\nage,wieght kg\n", "line 3: unknown column 'wieght kg'; did you mean 'weight kg'"),
        ("agee,2020\nage,größe\n", "line 1: unknown column 'agee'"),
        ("age,größe\nage,\n", "line 2: an edge needs a source and a target"),
        ("age,\nage,größe\n", "line 1: an edge needs a source and a target"),
        ("age\nage,größe\n", "line 1: an edge needs a source and a target"),
        ("age,größe,both\n", "line 1: unknown kind 'both'"),
        ("age -> größe\n", "needs two columns"),
        ("source,from,to\nage,age,2020\n", "could give the source"),
        ("age,age\n", "joins 'age' to itself"),
        ("age,2020,arrow\nage,2020,undirected\n", "two different edges"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(InputError, match=rf"edges\.csv: .*{cause}"):
        read(content)


def test_header_words_that_are_also_columns(read):
    columns = ["cause", "effect", "x"]
    with pytest.raises(InputError, match="may be a header or an edge"):
        read("cause,effect\nx,effect\n", columns)
    assert read("cause,effect\nx,effect\n", columns, header_line=1).arrows == {("x", "effect")}
    assert read("from,to\ncause,effect\n", columns).arrows == {("cause", "effect")}


def test_match_column():
    columns = ["Age", "age", "Weight kg"]
    assert [match_column(name, columns) for name in ("age", " Age", "weight  KG")] == [
        "age",
        "Age",
        "Weight kg",
    ]
    with pytest.raises(InputError, match="could be 'Age' or 'age'"):
        match_column("AGE", columns)
    with pytest.raises(InputError, match="did you mean 'Weight kg'"):
        match_column("weight", columns)


def test_the_examples_of_the_manual_run(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (root / "docs/tables.md").read_text("utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(code, names)
    assert names["table"][names["target"]].tolist() == [70.5, 82]
    assert names["graph"].arrows == {("age", "Weight kg")}
    (tmp_path / "edges.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.S)[1])
    assert read_edges("edges.csv", ["age", "height", "weight"]).undirected == {("height", "weight")}
