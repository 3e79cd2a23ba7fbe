"""Random non-linear models, written as a config would write them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causym.formula import Formula, parse
from causym.formula.tree import add, variable
from causym.scm.written import written_distribution

SHAPES = {
    "linear": "x",
    "saturating": "tanh(a*x + b)",
    "periodic": "sin(a*x + b)",
    "kinked": "abs(x + b)",
    "bump": "exp(-a*(x + b)^2/2)",
}
NOISES = ("normal", "laplace", "uniform")
_PILOT_ROWS = 4000


def random_model(
    seed: int,
    columns: int,
    max_parents: int = 3,
    shapes: Sequence[str] = tuple(SHAPES),
    products: float = 0.3,
    noises: Sequence[str] = NOISES,
    noise_sd: Sequence[float] = (0.4, 0.9),
    additive: bool = True,
    confounders: int = 0,
) -> dict[str, Any]:
    """Settings for `written_model`: a sum of one term per parent, and sometimes a product of two, plus noise.

    Every column has about mean 0 and variance 1, and the names are shuffled, so that neither the scale nor
    the position of a column gives away the causal order. Unless `additive`, the noise also enters each term
    beside its parent. Each of the `confounders` is a hidden parent of two columns.
    """
    rng = np.random.default_rng(seed)
    names = [f"V{index + 1}" for index in range(columns)]
    causes = {f"U{index + 1}": rng.choice(names, 2, replace=False) for index in range(confounders)}
    written: dict[str, Any] = {cause: {"distribution": "normal"} for cause in causes}
    pilot = {cause: _draw(rng, written[cause]) for cause in causes}
    for name in map(names.__getitem__, rng.permutation(columns)):
        earlier = [other for other in pilot if other in names]
        parents = rng.permutation(earlier)[: rng.integers(max_parents + 1)].tolist()
        inputs = [
            variable(parent) for parent in (*parents, *(cause for cause in causes if name in causes[cause]))
        ]
        terms = [_term(rng, str(rng.choice(shapes)), each) for each in inputs]
        if len(parents) > 1 and rng.random() < products:
            terms.append(inputs[0] * inputs[1])
        weights = rng.uniform(0.7, 1.3, len(terms)) * rng.choice([-1, 1], len(terms))
        weights /= [term.evaluate(pilot).std() for term in terms]
        spread, family = rng.uniform(min(noise_sd), max(noise_sd)) if terms else 1.0, str(rng.choice(noises))
        if not terms:
            written[name] = _noise(family, spread)
            pilot[name] = _draw(rng, written[name])
            continue
        if not additive:
            own = f"N{name}"
            written[own] = _noise(family, spread)
            pilot[own] = _draw(rng, written[own])
            blurred = {parent: variable(parent) + variable(own) / 2 for parent in parents}
            terms = [*(term.substitute(blurred) for term in terms), variable(own)]
            weights, spread = np.append(weights, 0.5), 0.0
        signal = sum(weight * term.evaluate(pilot) for weight, term in zip(weights, terms, strict=True))
        total = float(np.hypot(np.std(signal), spread))
        scaled = [_rounded(weight / total) * term for weight, term in zip(weights, terms, strict=True)]
        equation = add(*scaled) - _rounded(float(np.mean(signal)) / total)
        written[name], pilot[name] = {"equation": str(equation)}, equation.evaluate(pilot)
        if additive:
            written[name]["noise"] = _noise(family, spread / total)
            pilot[name] += _draw(rng, written[name]["noise"])
    hidden = [name for name in written if name not in names]
    return {"columns": {name: written[name] for name in (*names, *hidden)}, "hidden": hidden}


def _draw(rng: np.random.Generator, noise: dict[str, Any]) -> np.ndarray:
    return written_distribution(noise).quantile(rng.random(_PILOT_ROWS))


def _term(rng: np.random.Generator, shape: str, argument: Formula) -> Formula:
    constants = {"a": _rounded(rng.uniform(1, 2)), "b": _rounded(rng.uniform(-0.7, 0.7))}
    return parse(SHAPES[shape], ["x"], constants).substitute({"x": argument})


def _noise(family: str, sd: float) -> dict[str, Any]:
    reach = _rounded(sd * 3**0.5)
    parameters = {
        "normal": {"sd": _rounded(sd)},
        "laplace": {"scale": _rounded(sd / 2**0.5)},
        "uniform": {"low": -reach, "high": reach},
    }
    return {"distribution": family, **parameters[family]}


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
