"""The LSTM policy: sampling, the gradient of its loss, and Adam."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causym.formula.functions import Array
from causym.regression.policy.language import Language, Tokens

_MASKED = -1e30  # finite, so that a masked token's p * log(p) is zero


class _Step(NamedTuple):
    inputs: Array  # one-hot parent and sibling, the earlier hidden state, and a 1
    gates: Array  # input, forget, output, candidate
    earlier_cell: Array
    cell: Array
    hidden: Array
    log_p: Array


class Policy:
    def __init__(self, language: Language, units: int, rng: np.random.Generator) -> None:
        self._language, self._units, self._rng = language, units, rng
        self._one_hot = 2 * (language.size + 1)
        width = self._one_hot + units + 1
        limit = np.sqrt(6 / (width + 4 * units))
        recurrent = rng.uniform(-limit, limit, (width, 4 * units))
        recurrent[-1] = np.repeat([0, 1, 0, 0], units)  # the forget gate starts open
        # With a zero output layer, the untrained policy is exactly the prior.
        self.weights = [recurrent, np.zeros((units, language.size)), np.zeros(language.size)]
        self._moments = [np.zeros((2, *weights.shape)) for weights in self.weights]
        self._updates = 0

    def sample(self, count: int) -> list[Tokens]:
        arity = np.array(self._language.arity)
        tokens = np.zeros((count, self._language.max_length), dtype=np.int64)
        lengths, unfilled, live = np.zeros(count, int), np.ones(count, int), np.arange(count)
        hidden = cell = np.zeros((count, self._units))
        for position in range(self._language.max_length):
            step = self._step(tokens[live], position, hidden, cell)
            chosen = (step.log_p + self._rng.gumbel(size=step.log_p.shape)).argmax(axis=1)
            tokens[live, position] = chosen
            lengths[live] += 1
            unfilled[live] += arity[chosen] - 1
            going = unfilled[live] > 0
            live, hidden, cell = live[going], step.hidden[going], step.cell[going]
            if not len(live):
                break
        return [tuple(row[:length]) for row, length in zip(tokens.tolist(), lengths, strict=True)]

    def loss(
        self, batch: Sequence[Tokens], gains: Array, bonuses: Array, decay: float
    ) -> tuple[float, list[Array]]:
        """Minus the sum of gain * log-likelihood + bonus * discounted entropy, and its gradient."""
        lengths = np.array([len(row) for row in batch])
        tokens = np.array([row + (0,) * (lengths.max() - len(row)) for row in batch])
        hidden = cell = np.zeros((len(batch), self._units))
        loss, history = 0.0, []
        for position in range(lengths.max()):
            step = self._step(tokens, position, hidden, cell)
            hidden, cell = step.hidden, step.cell
            live = (position < lengths)[:, None]
            gain, bonus = live * gains[:, None], live * bonuses[:, None] * decay**position
            p, chosen = np.exp(step.log_p), np.eye(self._language.size)[tokens[:, position]]
            entropy = -(p * step.log_p).sum(axis=1, keepdims=True)
            loss -= (gain * chosen * step.log_p).sum() + (bonus * entropy).sum()
            history.append((step, gain * (p - chosen) + bonus * p * (step.log_p + entropy)))
        return loss, self._backward(history)

    def descend(self, gradient: list[Array], rate: float) -> None:
        """One step of Adam."""
        self._updates += 1
        for weights, slope, (mean, square) in zip(self.weights, gradient, self._moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope**2 - square)
            spread = np.sqrt(square / (1 - 0.999**self._updates)) + 1e-8
            weights -= rate * mean / (1 - 0.9**self._updates) / spread

    def _step(self, tokens: np.ndarray, position: int, hidden: Array, cell: Array) -> _Step:
        family, prior = self._language.observe(tokens, position)
        one_hot = np.eye(self._language.size + 1)[family].reshape(len(tokens), -1)
        inputs = np.hstack([one_hot, hidden, np.ones((len(tokens), 1))])
        gates = np.tanh((inputs @ self.weights[0]).reshape(-1, 4, self._units) * [[0.5], [0.5], [0.5], [1]])
        gates[:, :3] = 0.5 + 0.5 * gates[:, :3]  # the sigmoid, by way of tanh
        new_cell = gates[:, 1] * cell + gates[:, 0] * gates[:, 3]
        hidden = gates[:, 2] * np.tanh(new_cell)
        logits = np.maximum(hidden @ self.weights[1] + self.weights[2] + prior, _MASKED)
        logits -= logits.max(axis=1, keepdims=True)
        log_p = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return _Step(inputs, gates, cell, new_cell, hidden, log_p)

    def _backward(self, history: list[tuple[_Step, Array]]) -> list[Array]:
        """Back-propagation through time, from each step's slopes in its logits."""
        recurrent, output, bias = gradient = [np.zeros_like(weights) for weights in self.weights]
        d_hidden = d_cell = np.zeros_like(history[0][0].cell)
        for step, d_logits in reversed(history):
            output += step.hidden.T @ d_logits
            bias += d_logits.sum(axis=0)
            enter, forget, leave, candidate = step.gates.transpose(1, 0, 2)
            squashed = np.tanh(step.cell)
            d_hidden = d_hidden + d_logits @ self.weights[1].T
            d_cell = d_cell + d_hidden * leave * (1 - squashed**2)
            d_gates = np.hstack(
                [
                    d_cell * candidate * enter * (1 - enter),
                    d_cell * step.earlier_cell * forget * (1 - forget),
                    d_hidden * squashed * leave * (1 - leave),
                    d_cell * enter * (1 - candidate**2),
                ]
            )
            recurrent += step.inputs.T @ d_gates
            d_hidden, d_cell = d_gates @ self.weights[0][self._one_hot : -1].T, d_cell * forget
        return gradient
