"""The checkable claims of the DASR paper, by the ids of config/config.yaml.

The paper scores on the rows that it fits. Each comparison is judged that way, and again on held-out rows.
"""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from causym.formula import Formula, parse
from causym.formula.piecewise import parse_equation
from causym.report.claims import Claim, NotRunError, Verdict
from causym.report.clinical.pareto import pareto_front
from causym.report.clinical.results import EXISTING, Outcome, TaskResults, published_scores
from causym.scores.formula import same_form

_TOLERANCE = 0.003  # the paper truncates to three decimals
_TASKS = {"gfr": ("GFR", 7), "ett_diameter": ("tube diameter", 8), "ett_depth": ("tube depth", 9)}
_RIVALS = {
    EXISTING: "every existing equation",
    "other_sr": "DSR, NGGP and DistilSR",
    "other_explainable_ml": "LR, SVR and DTR",
}


class TaskEvidence:
    """The results of one task. It notes which methods a claim looks at."""

    def __init__(self, tasks: Mapping[str, TaskResults], task: str) -> None:
        self._tasks, self.task = tasks, task
        self.engines: dict[str, str] = {}

    @property
    def results(self) -> TaskResults:
        if self.task not in self._tasks:
            raise NotRunError(f"needs the task {self.task}")
        return self._tasks[self.task]

    def outcome(self, protocol: str, method: str) -> Outcome:
        for each in self.results.outcomes.values():
            if (
                each.protocol == protocol
                and each.method
                and each.method.id == method
                and each.problem != "unavailable"
            ):
                return each
        raise NotRunError(f"needs {method} on {self.task} under the {protocol} protocol")

    def best(self, protocol: str, group: str) -> Outcome:
        if not (scored := [each for each in self.results.scored(protocol) if each.group == group]):
            raise NotRunError(f"needs {_RIVALS[group]} on {self.task} under the {protocol} protocol")
        return min(scored, key=lambda each: self.results.value(protocol, each.label) or 0.0)

    def rmse(self, outcome: Outcome) -> float:
        """Infinite for a method that failed, so that failing never helps."""
        self.engines[outcome.label] = outcome.engine
        value = self.results.value(outcome.protocol, outcome.label)
        return np.inf if value is None else value


Test = Callable[[TaskEvidence], Verdict]


def _existing_match(evidence: TaskEvidence) -> Verdict:
    scores = evidence.results.scores
    compared = scores[(scores["group"] == EXISTING) & scores["published"].notna()]
    if compared.empty:
        raise NotRunError(f"needs the data of {evidence.task} under the paper protocol")
    evidence.engines["Existing equations"] = "evaluated as written in the config"
    gap = (compared["value"] - compared["published"]).abs().max()
    counted = f"{compared['method'].nunique()} of {len(evidence.results.task.equations)} equations"
    return f"largest gap {gap:.4f}, over {counted}", gap <= _TOLERANCE


def _diameter_equation(evidence: TaskEvidence) -> Verdict:
    outcome = evidence.outcome("paper", "dasr_paper")
    rmse, found = evidence.rmse(outcome), parse_equation(outcome.rows[0].get("equation", "0"))
    same = isinstance(found, Formula) and same_form(found, parse("age^0.48872 + 3.1074"))
    return f"{_short(found)}, RMSE {rmse:.4f}", same


def _short(equation: object) -> str:
    return re.sub(r"\d+\.\d+", lambda digits: f"{float(digits[0]):.5g}", str(equation))


def _reaches(method: str, published: float, slack: float) -> Test:
    def test(evidence: TaskEvidence) -> Verdict:
        rmse = evidence.rmse(evidence.outcome("paper", method))
        return f"RMSE {rmse:.4f}", rmse <= published + slack

    return test


def _beats(protocol: str, method: str, rival: str, factor: float = 1.0) -> Test:
    """`rival` is a method, or a group for its best member."""

    def test(evidence: TaskEvidence) -> Verdict:
        ours = evidence.outcome(protocol, method)
        theirs = evidence.best(protocol, rival) if rival in _RIVALS else evidence.outcome(protocol, rival)
        first, second = evidence.rmse(ours), evidence.rmse(theirs)
        text = f"RMSE {first:.4f} against {second:.4f} for {theirs.label}"
        samples = [evidence.results.resampled.get((protocol, each.label)) for each in (ours, theirs)]
        if samples[0] and samples[1]:
            low, high = np.percentile(samples[0]["rmse"] - samples[1]["rmse"], [2.5, 97.5])
            text += f"; 95% interval of the difference {low:+.4f} to {high:+.4f}"
        return text, first < factor * second

    return test


def _alone_on_front(evidence: TaskEvidence) -> Verdict:
    outcome = evidence.outcome("paper", "dasr_he")
    evidence.rmse(outcome)
    front = pareto_front(evidence.results, "paper", "length", "rmse")
    return f"the front of RMSE against length holds {', '.join(front)}", front == [outcome.label]


def _least_spread(evidence: TaskEvidence) -> Verdict:
    outcomes = [evidence.outcome("paper", "dasr_he"), *(evidence.best("paper", group) for group in _RIVALS)]
    spreads = {}
    for outcome in outcomes:
        evidence.rmse(outcome)
        rows = outcome.predictions
        spreads[outcome.label] = np.inf if rows is None else (rows["predicted"] - rows["measured"]).std()
    listing = ", ".join(f"{label} {spread:.2f}" for label, spread in spreads.items())
    return f"SD of the differences: {listing}", min(spreads, key=spreads.__getitem__) == outcomes[0].label


def _claims(task: str) -> Iterator[Claim]:
    name, table = _TASKS[task]
    rmse = published_scores().loc[task, "rmse"]
    source = f"Table {table}, {name}" + " (our table lacks cystatin C and height, unless you supply them)" * (
        task == "gfr"
    )

    def claim(key: str, statement: str, published: str, criterion: str, test: Test) -> Claim:
        return Claim(f"{task}_{key}", source, "clinical", task, statement, published, criterion, test)

    within = f"within {_TOLERANCE}"
    yield claim(
        "existing", "The existing equations score as published", "every metric", within, _existing_match
    )
    if task == "ett_diameter":
        statement = "Under the paper's rule DASR finds the published equation"
        yield claim(
            "equation", statement, "age^0.48872 + 3.1074", "constants within 0.1%", _diameter_equation
        )
    if task != "gfr":
        for method, label in (
            ("dasr_paper", "DASR"),
            ("dsr", "DSR"),
            ("nggp", "NGGP"),
            ("distilsr", "DistilSR"),
        ):
            test = _reaches(method, rmse[label], 0.001)
            statement = f"{label} reaches its published RMSE"
            yield claim(f"{method}_rmse", statement, f"{rmse[label]:.3f}", "at most 0.001 above it", test)
        test = _reaches("dasr_he", rmse["DASR-HE"], 0.01 * rmse["DASR-HE"])
        statement = "DASR-HE reaches its published RMSE"
        yield claim("dasr_he_rmse", statement, f"{rmse['DASR-HE']:.3f}", "at most 1% above it", test)

    members = {"other_sr": ["DSR", "NGGP", "DistilSR"], "other_explainable_ml": ["LR", "SVR", "DTR"]}
    members[EXISTING] = [label for label in rmse.index if "(" in label]
    for group, rivals in _RIVALS.items():
        best = rmse[members[group]].idxmin()
        published = f"{rmse['DASR']:.3f} against {rmse[best]:.3f} for {best}"
        statement = f"On all rows, DASR under the paper's rule beats {rivals}"
        lower = "lower RMSE, with every method fitted on the same rows"
        yield claim(f"beats_{group}", statement, published, lower, _beats("paper", "dasr_paper", group))
        for method, which in (("dasr_paper", "under the paper's rule"), ("dasr", "with our defaults")):
            statement = f"Held out, DASR {which} beats {rivals}"
            test = _beats("held_out", method, group)
            yield claim(f"{method}_held_out_{group}", statement, "not tested", "lower RMSE", test)
    published = f"{rmse['DASR']:.3f} against {rmse['LR']:.3f}" + ", with LR fitted on 100 rows" * (
        task != "gfr"
    )
    statement = "Given the same rows, DASR still beats LR"
    yield claim(
        "beats_lr", statement, published, "lower RMSE on all rows", _beats("paper", "dasr_paper", "linear")
    )
    statement = "Held out, DASR with our defaults beats LR"
    yield claim("held_out_lr", statement, "not tested", "lower RMSE", _beats("held_out", "dasr", "linear"))

    margin = 0.05 if task == "gfr" else 0.01
    published = f"{rmse['DASR-HE']:.3f} against {rmse['DASR']:.3f}"
    test = _beats("paper", "dasr_he", "dasr_paper", 1 + margin)
    yield claim(
        "privacy", "Encryption costs little accuracy", published, f"RMSE at most {margin:.0%} higher", test
    )
    statement = "DASR-HE Pareto-dominates all other methods"
    yield claim("pareto", statement, "dominates", "it alone is on the front", _alone_on_front)
    if task == "gfr":
        statement = "DASR-HE has the narrowest limits of agreement"
        yield claim(
            "agreement", statement, "the smallest SD", "against the best of each group", _least_spread
        )


CLAIMS = tuple(claim for task in _TASKS for claim in _claims(task))
