"""R functions as methods, run in the environment of envs/r.yaml."""

import re
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest

from causym.core.errors import CausymError
from causym.core.registry import PACKAGE
from causym.core.remote import RemoteRunner
from causym.formula import parse

NAMES = ["lambda", "range 1", "größe", "a-b"]
MIIC = f"{PACKAGE}/discovery/miic_package.R:miic"
SYNTHPOP = f"{PACKAGE}/synthesis/synthpop_package.R:synthpop"
FUNCTIONS = """
pairs <- function(table) data.frame(names(table)[1], factor(names(table)[3]))
adjacency <- function(table) {
  marks <- matrix(0, 4, 4, dimnames = list(rev(names(table)), names(table)))
  marks[names(table)[1], names(table)[3]] <- 0.5
  marks
}
mangled <- function(table) list(arcs = pairs(data.frame(table)))
no_edges <- function(table) matrix(nrow = 0, ncol = 2)
unnamed <- function(table) diag(4)
stranger <- function(table) cbind("lambda", "nobody")
raises <- function(table) stop("first line\\n  second line")
needs_package <- function(table) library(absentPackage)
tells <- function(table, value.given) stop(deparse(value.given))
tells_types <- function(table) stop(toString(sapply(table, class)))

same <- function(table, rows) data.frame(table)[rev(seq_along(table))]
resample <- function(table, rows) table[sample(nrow(table), rows, replace = TRUE), ]
halved <- function(table, rows) table / 2
loses <- function(table, rows) table[-1]
invents <- function(table, rows) transform(table, kind = "new")

own_class <- function(x, y, copies = nrow(x)) structure(list(rep(mean(y), copies)), class = "average")
predict.average <- function(object, newdata) object[[1]]
"""
STAND_INS = {
    "miic": """miic <- function(input_data, consistent, latent, propagation) {
      stopifnot(consistent == "orientation", latent == "no", propagation)
      marks <- rbind(c(0, 2, 0, 0), c(-2, 0, 1, 0), c(0, 1, 0, 6), c(0, 0, 6, 0))
      list(adj_matrix = structure(marks, dimnames = list(names(input_data), names(input_data))))
    }""",
    "synthpop": """syn <- function(data, k, print.flag) {
      stopifnot(names(data) == make.names(names(data)), !print.flag)
      list(syn = head(data, k))
    }""",
}


@pytest.fixture(scope="module")
def table():
    first, second, noise, alone = np.random.default_rng(0).normal(size=(4, 500))
    return pd.DataFrame(dict(zip(NAMES, [first, second, first + second + noise / 2, alone], strict=True)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, environment, root):
    folder = tmp_path_factory.mktemp("r")
    examples = re.search(r"```r\n(.*?)```", (root / "docs/peers.md").read_text("utf-8"), re.S)[1]
    (folder / "functions.R").write_text(examples + FUNCTIONS, encoding="utf-8")
    for name, source in STAND_INS.items():
        (folder / "sources" / name / "R").mkdir(parents=True)
        for file, text in {
            "DESCRIPTION": f"Package: {name}\nVersion: 0.0.1",
            "NAMESPACE": 'exportPattern(".")',
            "R/code.R": source,
        }.items():
            (folder / "sources" / name / file).write_text(text + "\n")
    install = [environment("r").prefix / "bin/R", "CMD", "INSTALL", "--no-test-load", f"--library={folder}"]
    subprocess.run([*install, *(folder / "sources").iterdir()], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def runners(folder, environment):
    python = ["env", f"R_LIBS={folder}", "LC_ALL=C", *environment("r").python]
    return cache(lambda role: RemoteRunner(python, f"{PACKAGE}/core/r_functions.py:{role}", {}))


@pytest.fixture(scope="module")
def run(runners, folder):
    roles = {"discover": "discovery", "synthesise": "synthesiser", "fit": "regressor"}

    def run(action, function, *arguments, seed=0, **options):
        options["function"] = function if ":" in function else f"{folder}/functions.R:{function}"
        call = {"options": options, "offered": {"seed": seed}}
        result = getattr(runners(roles[action]), action)(*arguments, call)
        return set(map(tuple, result)) if action == "discover" else result

    return run


@pytest.mark.parametrize("function", ["bnlearn::hc", "bnlearn::pc.stable"])
def test_bnlearn_finds_a_collider(run, runners, table, function):
    assert run("discover", function, table) == {("lambda", "größe"), ("range 1", "größe")}
    assert "bnlearn " in runners("discovery").prepare(1)


def test_an_undirected_edge_comes_in_both_directions(run, table):
    found = run("discover", "bnlearn::pc.stable", table[["lambda", "größe"]], alpha=0.01)
    assert found == {("lambda", "größe"), ("größe", "lambda")}


def test_bnlearn_takes_whole_numbers_and_a_list_of_arcs(run, table):
    found = run("discover", "bnlearn::hc", (table * 100).astype(int), whitelist=[["a-b", "lambda"]])
    assert ("a-b", "lambda") in found


@pytest.mark.parametrize("function", ["pairs", "adjacency", "mangled"])
def test_every_shape_of_graph_is_read(run, table, function):
    assert run("discover", function, table) == {("lambda", "größe")}


def test_a_graph_may_be_empty(run, table):
    assert run("discover", "no_edges", table) == set()


@pytest.mark.parametrize(
    ("value", "in_r"),
    [
        (3, "3"),
        (True, "TRUE"),
        (None, "NULL"),
        ("stop('x')", "\"stop('x')\""),
        ([1, 2.5], "c(1, 2.5)"),
        ([], "list()"),
        ([1, "a"], 'list(1, "a")'),
        ({"a.b": ["x", "y"]}, 'list(a.b = c("x", "y"))'),
        ([[1, 2], [3, 4]], "structure(c(1, 3, 2, 4), dim = c(2L, 2L))"),
    ],
)
def test_options_arrive_as_r_values(run, table, value, in_r):
    with pytest.raises(CausymError) as caught:
        run("discover", "tells", table, **{"value.given": value})
    assert str(caught.value).endswith(f"failed in R: {in_r}")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("raises", "raises failed in R: first line second line$"),
        ("unnamed", "must return a two-column table"),
        ("stranger", "'nobody', which is not a column"),
        ("undefined", "defines no function 'undefined'"),
        ("bnlearn::undefined", "not an exported object"),
        ("absent.R:f", "no R file 'absent.R'"),
        ("stop('x')::f", "name an R function as"),
    ],
)
def test_a_failure_is_one_clear_line(run, table, function, message):
    with pytest.raises(CausymError, match=message):
        run("discover", function, table)


@pytest.mark.parametrize("function", ["absentPackage::f", "needs_package"])
def test_a_missing_package_gives_the_install_command(run, table, function):
    with pytest.raises(ModuleNotFoundError, match=r'install.packages\("absentPackage"\)'):
        run("discover", function, table)


def test_columns_come_back_as_they_went_in(run):
    mixed = pd.DataFrame(
        {
            "a-b": [0.1, np.nan, 1 / 3],
            "a.b": [1, 2, 2**40],
            "größe": ["NA", None, "groß"],
            "if": [True, False, True],
            "digits": ["01", "1", "01"],
        }
    )
    pd.testing.assert_frame_equal(run("synthesise", "same", mixed, 3), mixed)
    with pytest.raises(CausymError, match="numeric, numeric, factor, factor, factor"):
        run("discover", "tells_types", mixed)


def test_fractions_are_not_cut_to_fit_a_column_of_whole_numbers(run):
    assert run("synthesise", "halved", pd.DataFrame({"n": [1, 2]}), 2)["n"].tolist() == [0.5, 1]


def test_the_seed_fixes_the_draws(run, table):
    first, again, other = (
        run("synthesise", "resample", table, 20, seed=s) for s in (2**32 - 1, 2**32 - 1, 1)
    )
    assert first.shape == (20, 4)
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(("function", "message"), [("loses", "no column 'kind'"), ("invents", "never holds")])
def test_a_wrong_table_is_refused(run, function, message):
    with pytest.raises(CausymError, match=message):
        run("synthesise", function, pd.DataFrame({"kind": ["a", "b"], "x": [1, 2]}), 2)


def test_a_model_predicts_with_the_levels_it_was_fitted_on(run, runners, table):
    inputs = table.assign(kind=np.where(table["a-b"] > 0, "high", "low"))
    target = 2 * inputs["größe"] + 3 * (inputs["kind"] == "low")
    handle = run("fit", "linear", inputs, target.to_frame("y"))["handle"]
    low = inputs["kind"] == "low"
    assert runners("regressor").predict(handle, inputs[low]) == pytest.approx(target[low].tolist())
    with pytest.raises(CausymError, match="'middle', which the training rows did not"):
        runners("regressor").predict(handle, inputs.assign(kind="middle"))


def test_a_predict_method_may_be_in_the_same_file(run, runners, table):
    whole, short = (run("fit", "own_class", table, table[["a-b"]], copies=n)["handle"] for n in (500, 2))
    assert runners("regressor").predict(whole, table) == pytest.approx([table["a-b"].mean()] * 500)
    with pytest.raises(CausymError, match="one number for each row"):
        runners("regressor").predict(short, table)


def test_a_string_is_an_equation(run, table):
    formula = parse(run("fit", "slope", table[NAMES[2:]], table[["größe"]] / 3)["formula"], NAMES)
    assert formula.evaluate(table) == pytest.approx(table["größe"] / 3)


def test_the_glue_for_miic_reads_every_mark(run, table):
    a, b, c, d = NAMES
    assert run("discover", MIIC, table) == {(a, b), (b, c), (c, b), (c, d), (d, c)}


def test_the_glue_for_synthpop_keeps_the_names(run, table):
    pd.testing.assert_frame_equal(run("synthesise", SYNTHPOP, table, 7), table.head(7))
