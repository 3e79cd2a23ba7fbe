"""The equation of a categorical or true/false column: a formula for the log-odds of each outcome."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from causym.formula import Formula
from causym.scm.columns import Column, Values


@dataclass(frozen=True)
class Choice:
    """`log_odds` maps the code of each possible outcome to its log-odds against the first.

    The noise is a waiting time for each outcome, and the shortest wait over probability wins. This is the
    Gumbel-max model, whose counterfactuals do not depend on the order of the outcomes.
    """

    column: Column
    log_odds: Mapping[int, Formula]

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.log_odds.values() for name in each.variables))

    @property
    def size(self) -> int:
        return sum(formula.size for formula in self.log_odds.values())

    @property
    def codes(self) -> np.ndarray:
        return np.array(list(self.log_odds), dtype=float)

    @property
    def formulas(self) -> dict[str, Formula]:
        """The log-odds by a readable name."""
        first, *others = self.log_odds
        against = self.column.outcomes[first]
        return {f"log_odds({self.column.label(code)} vs {against})": self.log_odds[code] for code in others}

    def probabilities(self, inputs: Values) -> np.ndarray:
        """A row for each outcome."""
        with np.errstate(invalid="ignore"):
            return special.softmax([formula.evaluate(inputs) for formula in self.log_odds.values()], axis=0)

    def evaluate(self, inputs: Values, waits: np.ndarray | float = 1.0) -> np.ndarray:
        """The code of the winner: without `waits`, the likeliest outcome."""
        speeds = self.probabilities(inputs) / waits
        return np.where(np.isnan(speeds[0]), np.nan, self.codes[speeds.argmax(axis=0)])

    def draw(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_exponential((len(self.log_odds), rows))

    def infer(self, inputs: Values, seen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Waiting times drawn from among those that give the outcomes `seen`."""
        finish = rng.standard_exponential(len(seen))
        lag = self.draw(len(seen), rng) * (self.codes[:, None] != seen)
        waits = np.maximum(finish * self.probabilities(inputs) + lag, 1e-300)
        return np.where(np.isnan(seen), np.nan, waits)

    def __str__(self) -> str:
        return "\n".join(f"{name} = {formula}" for name, formula in self.formulas.items())
