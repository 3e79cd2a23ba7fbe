import numpy as np
import pandas as pd
import pytest

from causym.bench.records import cell_folder, new_row, write_record
from causym.report.captions import caption
from causym.report.claims import Evidence, judge
from causym.report.miic_sr_claims import CLAIMS
from causym.report.results import Results
from causym.report.spreadsheet import write_csv


@pytest.fixture
def results_of(plan_of, tmp_path, monkeypatch):
    """Results in which each method has the given values of one score, one per iteration; None is a crash."""
    monkeypatch.chdir(tmp_path)

    def make(size, metric, values):
        plan = plan_of(f"experiments: {{symprod: {{sizes: [{size}], methods: {list(values)}}}}}")
        for cell in plan.cells:
            rows = [
                new_row(index, "failed")
                if value is None
                else new_row(index) | {"scores": [{"metric": metric, "node": "", "value": value}]}
                for index, value in enumerate(values[cell.method], 1)
            ]
            write_record(cell_folder(plan.folder, cell), {}, rows)
        return Results(plan, plan.cells)

    return make


def verdict(results, claim):
    return (
        judge(CLAIMS, lambda claim: Evidence(results, claim.experiment, claim.dataset))
        .set_index("id")
        .loc[claim]
    )


@pytest.mark.parametrize(
    ("size", "shd", "holds"),
    [
        (10000, [0, 0, 1], "yes"),
        (10000, [0, 1, 1], "no"),
        (10000, [0, None, None], "no"),
        (5000, [0, 0, 0], "not run"),
    ],
)
def test_a_claim_follows_the_results_and_a_crash_counts_against_it(results_of, size, shd, holds):
    assert verdict(results_of(size, "shd", {"miic": shd}), "symprod_miic_graph")["holds"] == holds


@pytest.mark.parametrize(("ours", "holds"), [([1, 1, 9], "yes"), ([3, 3, 1], "no"), ([1, None, None], "no")])
def test_a_comparison_names_its_engines(results_of, ours, holds):
    claim = verdict(
        results_of(500, "sinkhorn_test", {"miic_sr": ours, "pc_sr": [2, 2, 2]}), "symprod_beats_pc_sr"
    )
    assert claim["holds"] == holds
    assert "not PySR" in claim["engine"]
    assert "causal-learn PC" in claim["engine"]


def test_the_summary_has_numpys_quartiles(results_of):
    values = [3.0, 1.0, 8.0, 2.0, 5.0, 13.0]
    [line] = results_of(500, "shd", {"miic": [*values, None]}).summary.to_dict("records")
    assert [line["q1"], line["median"], line["q3"]] == list(np.percentile(values, [25, 50, 75]))
    assert line["count"] == 6


def test_a_caption_states_the_cap_and_the_engines(plan_of):
    text = caption(plan_of("sinkhorn_rows: 1234").figures["figure_3"])
    assert "1,234 rows" in text
    assert "MIIC-SR: causym MIIC (not the R package) + causym symbolic search (not PySR)" in text


def test_text_cannot_become_a_spreadsheet_formula(tmp_path):
    write_csv(pd.DataFrame({"node": ["=cmd()", "@x", "a-b"], "value": [-1.5, 0, 1]}), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == "node,value\n'=cmd(),-1.5\n'@x,0.0\na-b,1.0\n"
