"""What encryption costs: in time, traffic and accuracy, and in precision as a calculation grows deeper."""

import pandas as pd

from causym.bench.clinical.tasks import TaskFigure
from causym.report.clinical.results import TaskResults
from causym.report.typeset import Table

_COSTS = {
    "rows": ("Rows", ",.0f"),
    "candidates": ("Candidates", ",.0f"),
    "unresolved_candidates": ("Unresolved", ",.0f"),
    "cpu_seconds": ("CPU s", ".1f"),
    "peak_megabytes": ("Memory, MB", ",.0f"),
    "traffic_megabytes": ("Traffic, MB", ",.0f"),
    "rounds": ("Rounds", ",.0f"),
    "rmse": ("RMSE", ".4f"),
    "plaintext_rmse": ("Plaintext", ".4f"),
    "excess": ("Excess", "+.2%"),
}


def cost(figure: TaskFigure, first: TaskResults) -> Table:
    """Each encrypted search, as a median over its splits, beside plaintext DASR under the paper's rule."""
    groups, lines = [], []
    for task in figure.grid.tasks:
        results, group = TaskResults(first.plan, figure.grid, task), []
        for outcome in results.outcomes.values():
            if not outcome.method or not outcome.method.uses("dasr_he"):
                continue
            names = {"task": task.label, "protocol": outcome.protocol, "method": outcome.label}
            if outcome.problem:
                group.append([*names.values(), outcome.problem, *[""] * (len(_COSTS) - 1)])
                continue
            costs = pd.DataFrame([row["details"] for row in outcome.rows]).median(numeric_only=True).to_dict()
            plaintext = (
                each
                for each in results.scored(outcome.protocol)
                if each.method and each.method.id == "dasr_paper"
            )
            costs["rmse"] = results.value(outcome.protocol, outcome.label)
            for each in plaintext:
                costs["plaintext_rmse"] = results.value(outcome.protocol, each.label)
                costs["excess"] = costs["rmse"] / costs["plaintext_rmse"] - 1
            lines.append(names | {"task": task.id} | {key: costs.get(key) for key in _COSTS})
            group.append(
                [
                    *names.values(),
                    *(format(costs[key], form) if key in costs else "–" for key, (_, form) in _COSTS.items()),
                ]
            )
        groups += [group] * bool(group)
    headings = ("Task", "Protocol", "Method", *(heading for heading, _ in _COSTS.values()))
    values = pd.DataFrame(lines, columns=["task", "protocol", "method", *_COSTS])
    return Table([headings], groups, values, pitch=0.26)


def precision(_figure: TaskFigure, _results: TaskResults) -> Table:
    from causym.encrypted.precision import precision_table

    values = precision_table()
    lines = [
        [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in values.astype(object).to_numpy()
    ]
    return Table(
        [[name.replace("_", " ").capitalize() for name in values.columns]], [lines], values, pitch=0.26
    )
