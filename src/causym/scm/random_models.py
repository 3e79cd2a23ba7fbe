"""Random non-linear models, written as a config would write them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causym.formula import Formula, parse
from causym.formula.tree import add, variable
from causym.noise.distributions import make_distribution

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
) -> dict[str, Any]:
    """Settings for `written_model`: a sum of one term per parent, and sometimes a product of two, plus noise.

    Every column has about mean 0 and variance 1, and the names are shuffled, so that neither the scale nor
    the position of a column gives away the causal order.
    """
    rng = np.random.default_rng(seed)
    names = [f"V{index + 1}" for index in range(columns)]
    pilot: dict[str, np.ndarray] = {}
    written: dict[str, Any] = {}
    for name in map(names.__getitem__, rng.permutation(columns)):
        parents = rng.permutation(list(pilot))[: rng.integers(max_parents + 1)].tolist()
        terms = [_term(rng, str(rng.choice(shapes)), parent) for parent in parents]
        if len(parents) > 1 and rng.random() < products:
            terms.append(variable(parents[0]) * variable(parents[1]))
        weights = rng.uniform(0.7, 1.3, len(terms)) * rng.choice([-1, 1], len(terms))
        weights /= [term.evaluate(pilot).std() for term in terms]
        signal = sum(weight * term.evaluate(pilot) for weight, term in zip(weights, terms, strict=True))
        spread = rng.uniform(*noise_sd) if parents else 1.0
        total = float(np.hypot(np.std(signal), spread))
        noise = _noise(str(rng.choice(noises)), spread / total)
        parameters = {key: value for key, value in noise.items() if key != "distribution"}
        pilot[name] = make_distribution(noise["distribution"], parameters).quantile(rng.random(_PILOT_ROWS))
        written[name] = noise
        if parents:
            scaled = [_rounded(weight / total) * term for weight, term in zip(weights, terms, strict=True)]
            equation = add(*scaled) - _rounded(float(np.mean(signal)) / total)
            pilot[name] += equation.evaluate(pilot)
            written[name] = {"equation": str(equation), "noise": noise}
    return {"columns": {name: written[name] for name in names}}


def _term(rng: np.random.Generator, shape: str, parent: str) -> Formula:
    constants = {"a": _rounded(rng.uniform(1, 2)), "b": _rounded(rng.uniform(-0.7, 0.7))}
    return parse(SHAPES[shape], ["x"], constants).substitute({"x": variable(parent)})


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
