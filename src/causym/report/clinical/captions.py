"""What each clinical figure or table shows."""

from causym.bench.clinical.tasks import TaskFigure

_COMPLEXITY = (
    "Complexity is summed over the strata; a tree counts 3 for each split and 1 for each leaf, and an SVR "
    "counts its kernel expansion written out."
)


def subject(figure: TaskFigure) -> str:
    protocols = " ".join(_protocol(figure, protocol) for protocol in figure.grid.protocols)
    fitted_on = "all rows" if figure.grid.protocols[0] == "paper" else "the first training split"
    label = figure.task.label
    return {
        "known_equations": f"{label}: the existing equations, as written in the config.",
        "found_equations": f"{label}: the equations fitted on {fitted_on}. The CSV table has every split's.",
        "scores": f"{label}: agreement with the measured values. {protocols} Square brackets hold a 95% "
        "bootstrap interval over the test patients, which takes the fitted equations as fixed; the CSV "
        f"table has one for every metric. {_COMPLEXITY}",
        "trade_off": f"{label}: accuracy against complexity, with the Pareto front ringed. {protocols} "
        f"{_COMPLEXITY}",
        "agreement": f"{label}: Bland-Altman plots of the method with the lowest RMSE in each group; of the "
        f"proposed ones, DASR-HE where it ran. {protocols}",
        "encryption_cost": "Each encrypted search, with its parties as separate processes on one machine: "
        "CPU time of all together, memory of the largest, and the RMSE beside that of plaintext DASR under "
        "the paper's rule. Held-out costs are medians over the splits.",
        "encryption_precision": "Precision and time of CKKS arithmetic against its depth, on TenSEAL. "
        "The formulas are ours, so the figures are not those of the paper's table line for line.",
    }[figure.kind]


def _protocol(figure: TaskFigure, protocol: str) -> str:
    if protocol == "paper":
        return "All rows: fitted and scored on the same rows, as in the paper."
    settings = figure.task.held_out
    if settings["every_fold"]:
        split = f"{settings['folds']}-fold cross-validation"
    else:
        split = f"a random {1 / settings['folds']:.0%} of the rows"
    repeats = f", repeated {settings['repeats']} times" if settings["repeats"] > 1 else ""
    return f"Held out: {split}{repeats}."
