"""Our MIIC against the recorded outputs of the R package."""

import json

import numpy as np
import pandas as pd
import pytest

from causym.discovery.miic import cut_points, miic_details
from causym.discovery.miic.columns import read_columns
from causym.discovery.miic.contributors import three_point
from causym.discovery.miic.estimator import Estimator
from causym.graph import Graph


def records(shared, kind):
    folder = shared / "reference" / "miic"
    paths = sorted((folder / kind).glob("*.json"))
    assert paths
    for path in paths:
        record = json.loads(path.read_text())
        yield path.stem, record, pd.read_csv(folder / record["data"])


def layer_records(shared, kind):
    """Each single estimate, with an estimator for its table and the numbers of its columns."""
    for name, record, table in records(shared, "layers"):
        columns, number = read_columns(table), table.columns.get_loc
        estimators = {
            bins: Estimator(columns, max_cells=bins) for bins in {e["max_bins"] for e in record[kind]}
        }
        for entry in record[kind]:
            ends = [number(entry[key]) for key in ("x", "y", "z") if key in entry]
            yield (
                (name, entry),
                entry,
                estimators[entry["max_bins"]],
                ends,
                tuple(map(number, entry["given"])),
            )


def recorded_graph(nodes, adjacency):
    def marked(code):
        return [
            (a, b)
            for a, row in zip(nodes, adjacency, strict=True)
            for b in nodes
            if row[nodes.index(b)] == code
        ]

    return Graph(nodes, arrows=marked(2), undirected=marked(1), bidirected=marked(6))


@pytest.mark.parametrize("kind", ["pair", "conditional"])
def test_estimates_match(shared, kind):
    for where, entry, estimator, ends, given in layer_records(shared, kind):
        expected = entry["info"], entry["info_shifted"]
        assert estimator.estimate(*ends, given) == pytest.approx(expected, abs=1e-6), where


def test_three_point_information_matches(shared):
    for where, entry, estimator, ends, given in layer_records(shared, "three_point"):
        assert three_point(estimator, *ends, given) == pytest.approx(entry["i3_shifted"], abs=1e-6), where


def test_every_run_matches(shared):
    for name, record, table in records(shared, "graphs"):
        for label, run in record["runs"].items():
            options = run["options"]
            if options["test_mar"] and table.isna().any(axis=None):
                continue
            result = miic_details(
                table,
                consistent=options["consistent"],
                latent=options["latent"],
                propagation=options["propagation"],
                orientation_ratio=options["ort_proba_ratio"],
            )
            where = name, label
            assert result.graph == recorded_graph(record["variables"], run["adjacency"]), where
            assert list(result.discrete) == record["discrete"], where
            assert (result.passes, result.cycle_length) == (run["passes"], run["cycle_length"]), where
            check_pairs(result, run, where)
            triples = {(t["a"], t["middle"], t["b"]): t["i3_shifted"] for t in run["triples"]}
            assert list(result.triples) == list(triples), where
            assert result.triples == pytest.approx(triples, abs=1e-5), where


def check_pairs(result, run, where):
    assert set(result.pairs) == {(pair["x"], pair["y"]) for pair in run["pairs"]}, where
    for pair in run["pairs"]:
        ours = result.pairs[pair["x"], pair["y"]]
        found = ours.connected, list(ours.contributors), ours.rows
        assert found == (pair["connected"], pair["ai"], pair["rows"]), (where, pair)
        values = ours.information, ours.conditional_information, ours.complexity
        assert values == pytest.approx((pair["info"], pair["info_cond"], pair["cplx"]), abs=1e-5), (
            where,
            pair,
        )
        heads = None if pair.get("p_head_x") is None else (pair["p_head_x"], pair["p_head_y"])
        assert ours.head_probabilities == pytest.approx(heads, abs=1e-6), (where, pair)


@pytest.mark.parametrize("kind", ["pair", "conditional"])
def test_the_bins_of_each_round_match(shared, kind):
    for where, entry, estimator, ends, given in layer_records(shared, kind):
        ours = estimator.rows((*ends, *given)).bin_ends(*ends, given)
        recorded = entry.get("rounds") or []
        assert len(ours) >= len(recorded), where
        for (x_ends, y_ends), sizes in zip(ours, recorded, strict=False):
            found = {"x": x_ends.tolist(), "y": y_ends.tolist()}
            assert all(found[side] == np.cumsum(sizes[side]).tolist() for side in sizes), where


def test_cut_points_match(shared):
    for name, record, table in records(shared, "layers"):
        for entry in record["pair"]:
            cuts = cut_points(table, entry["x"], entry["y"], max_bins=entry["max_bins"])
            for side in "xy":
                expected = entry.get(f"cuts_{side}", [])
                assert list(cuts.get(entry[side], [])) == pytest.approx(expected), (name, entry)
