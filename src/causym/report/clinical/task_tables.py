"""The DASR paper's Tables 1 to 9: existing equations, equations found, and scores."""

import textwrap

import pandas as pd

from causym.bench.clinical.tasks import TaskFigure
from causym.formula import Formula, parse
from causym.formula.piecewise import Piecewise, parse_equation
from causym.report.clinical.results import COMPLEXITIES, GROUPS, Outcome, TaskResults, published_scores
from causym.report.spreadsheet import equation_text
from causym.report.typeset import Line, Math, Table, equation_lines, side_by_side
from causym.scores.clinical import METRICS

METRIC_NAMES = dict(
    zip(
        (*METRICS, *COMPLEXITIES),
        ("RMSE", "MAE", "CCC", "P10", "P30", "Stage", "Petersen", "Length"),
        strict=True,
    )
)
# Tables 5 and 6 of the paper. Its Table 4 has cystatin C, which the public GFR extract lacks.
_PUBLISHED_EQUATIONS = {
    ("ett_diameter", "DASR"): "age^0.48872 + 3.1074",
    ("ett_diameter", "DASR-HE"): "age^0.49015 + 3.1036",
    ("ett_diameter", "DSR"): "14.551*height/(height + 184.01)",
    ("ett_diameter", "NGGP"): "14.247*height/(height + 174.12)",
    ("ett_diameter", "DistilSR"): "abs(height - 34.603)^0.3919",
    ("ett_depth", "DASR"): "4.9208 + 0.094789*height",
    ("ett_depth", "DASR-HE"): "0.79881*height^0.6299",
    ("ett_depth", "DSR"): "43.233*height/(height + 187.06)",
    ("ett_depth", "NGGP"): "height/(0.03647*height - 0.03647*weight + 3.7496)",
    ("ett_depth", "DistilSR"): "(age + height)^0.5785",
}


def known_equations(figure: TaskFigure, _: TaskResults) -> Table:
    task = figure.task
    groups = [_pieces(label, task.target, equation) for label, equation in task.equations.items()]
    lines = [
        (task.id, label, str(condition), equation_text(str(formula)))
        for label, equation in task.equations.items()
        for condition, formula in (
            equation.pieces if isinstance(equation, Piecewise) else [("all", equation)]
        )
    ]
    values = pd.DataFrame(lines, columns=["task", "method", "condition", "equation"])
    return Table([("Name", "Condition", "Equation")], groups, values, pitch=0.3)


def found_equations(figure: TaskFigure, results: TaskResults) -> Table:
    task, groups, lines = figure.task, [], []
    compared = any(name == task.id for name, _ in _PUBLISHED_EQUATIONS)
    for outcome in results.outcomes.values():
        published = _PUBLISHED_EQUATIONS.get((task.id, outcome.published_as), "")
        for row in outcome.rows:
            text = equation_text(row.get("equation", ""))
            lines.append(
                (task.id, outcome.protocol, outcome.label, row["iteration"], text, published, outcome.engine)
            )
        if outcome.method and outcome.protocol == results.protocols[0]:
            theirs = equation_lines(task.target, parse(published), 5) if published else [""]
            group = _found(outcome, task.target)
            groups.append(side_by_side(*zip(*group, strict=True), theirs) if compared else group)
    columns = ["task", "protocol", "method", "iteration", "equation", "published", "engine"]
    headings = ("Method", "Condition", "Equation found", *["Published"] * compared)
    return Table([headings], groups, pd.DataFrame(lines, columns=columns), [results.note])


def scores(figure: TaskFigure, results: TaskResults) -> Table:
    task = figure.task
    metrics = [metric for metric in METRICS if metric != "stage_accuracy" or task.stages]
    columns = [(protocol, metric) for protocol in results.protocols for metric in metrics]
    columns += [(results.protocols[0], name) for name in COMPLEXITIES]
    published = published_scores()
    indexed = results.scores.set_index(["protocol", "method", "metric"])

    def cell(outcome: Outcome, protocol: str, metric: str) -> str:
        ours = results.outcomes.get((protocol, outcome.label))
        text = (ours.problem if ours else "not run") if metric == "rmse" else "–"
        if (protocol, outcome.label, metric) in indexed.index:
            value, low, high = indexed.loc[(protocol, outcome.label, metric), ["value", "low", "high"]]
            text = f"{value:,.0f}" if metric in COMPLEXITIES else _number(value)
            if metric == "rmse" and protocol == "held_out":
                text += f" [{_number(low)}, {_number(high)}]"
        if protocol == "paper" and metric in METRICS and (task.id, outcome.published_as) in published.index:
            text += f" ({published.loc[(task.id, outcome.published_as), metric]:.3f})"
        return text

    groups = []
    for group in GROUPS:
        outcomes = {each.label: each for each in results.outcomes.values() if each.group == group}
        groups.append(
            [[label, *(cell(each, *column) for column in columns)] for label, each in outcomes.items()]
        )
    blocks = {("paper", "rmse"): "All rows", ("held_out", "rmse"): "Held out", columns[-2]: "Complexity"}
    headings = [
        ["", *(blocks.get(column, "") for column in columns)],
        ["Method", *(METRIC_NAMES[metric] for _, metric in columns)],
    ]
    notes = [results.note]
    if task.id in published.index and "paper" in results.protocols:
        notes.append("In round brackets: the published value. The paper fitted LR and DSR on 100 rows only.")
    if lacking := sorted({name for label in task.equations for name in task.lacks(label)}):
        notes.append(
            f"This table has no {' or '.join(lacking)}: equations that need them are unavailable, and fitted "
            "methods cannot be compared with published ones that had them."
        )
    return Table(headings, [group for group in groups if group], results.scores, notes, pitch=0.24)


def _number(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e5 else f"{value:.3g}"


def _found(outcome: Outcome, target: str) -> list[Line]:
    row = outcome.rows[0]
    if "equation" not in row:
        return [(outcome.label, "", f"none: {row['status']}")]
    if row["black_box"]:
        details = ", ".join(
            f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
            for key, value in row["details"].items()
            if key not in COMPLEXITIES
        )
        return [(outcome.label, "", textwrap.shorten(f"no formula: {details or row['equation']}", 90))]
    return _pieces(outcome.label, target, parse_equation(row["equation"]))


def _pieces(label: str, target: str, equation: Formula | Piecewise) -> list[Line]:
    pieces: list[tuple[str | Math, Formula]]
    if isinstance(equation, Piecewise):
        pieces = [(Math(condition.to_latex()), formula) for condition, formula in equation.pieces]
    else:
        pieces = [("all", equation)]
    lines = [
        line
        for condition, formula in pieces
        for line in side_by_side([condition], equation_lines(target, formula, 5))
    ]
    return side_by_side([label], *zip(*lines, strict=True))
