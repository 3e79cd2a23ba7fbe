"""Expressions as tokens in prefix order, with the masks and priors on each next token."""

import operator
from collections.abc import Sequence

import numpy as np

from causym.core.compiled import cached
from causym.core.errors import InputError, unknown_name
from causym.formula.tree import Formula, apply, number, variable

Tokens = tuple[int, ...]

_BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_TRIGONOMETRIC, _EXP, _LOG, _CONSTANT = 1, 2, 3, 4
_UNARY_KINDS = {"sin": _TRIGONOMETRIC, "cos": _TRIGONOMETRIC, "exp": _EXP, "log": _LOG}
_START = 1.1  # the fitter holds a constant of exactly 1 fixed


class Language:
    """Tokens are the operators, then the features, then the constant. `size` stands for no token."""

    def __init__(
        self,
        operators: Sequence[str],
        names: Sequence[str],
        limits: tuple[int, int, int],  # least length, greatest length, most constants
        soft_length: tuple[float, float],  # centre, scale
    ) -> None:
        for name in operators:
            if name not in _BINARY and name not in _UNARY_KINDS:
                raise unknown_name("operator", name, [*_BINARY, *_UNARY_KINDS])
        if not _BINARY.keys() & set(operators):
            raise InputError("operators must include one of + - * /")
        self._operators = list(dict.fromkeys(operators))
        self._leaves = [*map(variable, names), number(_START)]
        self.arity = [1 + (name in _BINARY) for name in self._operators] + [0] * len(self._leaves)
        self.size, self.max_length = len(self.arity), limits[1]
        kinds = [_UNARY_KINDS.get(name, 0) for name in self._operators] + [0] * len(names) + [_CONSTANT, 0]
        equal_arities = -np.log(np.bincount(self.arity)[self.arity])
        settings = np.array([*limits, *soft_length], dtype=float)
        self._rules = np.array([*self.arity, 0]), np.array(kinds), equal_arities, settings

    def observe(self, tokens: np.ndarray, position: int) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the parent and sibling of `position`, and the prior logits of its token."""
        return _observe(tokens, position, *self._rules)

    def allows(self, tokens: Tokens) -> bool:
        """Whether the policy could emit this complete expression."""
        return _allows(np.array(tokens), *self._rules)

    def subtree_end(self, tokens: Tokens, start: int) -> int:
        unfilled = 1
        while unfilled:
            unfilled += self.arity[tokens[start]] - 1
            start += 1
        return start

    def formula(self, tokens: Tokens) -> Formula:
        stack: list[Formula] = []
        for token in reversed(tokens):
            if self.arity[token] == 0:
                stack.append(self._leaves[token - len(self._operators)])
            elif self.arity[token] == 1:
                stack.append(apply(self._operators[token], stack.pop()))
            else:
                stack.append(_BINARY[self._operators[token]](stack.pop(), stack.pop()))
        return stack[0]


@cached()
def _next_token(
    prefix: np.ndarray,
    arity: np.ndarray,
    kind: np.ndarray,
    base: np.ndarray,
    settings: np.ndarray,
    logits: np.ndarray,
) -> tuple[int, int]:
    """Fills `logits`, with minus infinity for a masked token, and returns the parent and sibling."""
    shortest, longest, most_constants, centre, scale = settings
    none, length = len(base), len(prefix)
    parent, sibling, unfilled, constants, balance, in_trigonometry = none, none, 1, 0, 0, False
    for index in range(length - 1, -1, -1):
        token = prefix[index]
        unfilled += arity[token] - 1
        balance += arity[token] - 1
        constants += kind[token] == _CONSTANT
        if balance >= 0:  # an ancestor of the next position
            balance = 0
            in_trigonometry |= kind[token] == _TRIGONOMETRIC
            if parent == none:
                parent = token
                sibling = prefix[index + 1] if index + 1 < length else none
    no_constant = constants >= most_constants or arity[parent] == 1 or kind[sibling] == _CONSTANT
    for token in range(none):
        ends = arity[token] == 0 and unfilled == 1
        logits[token] = base[token]
        if (ends and length < centre) or (arity[token] > 0 and length > centre):
            logits[token] -= (length - centre) ** 2 / (2 * scale)
        if (
            (ends and length + 1 < shortest)
            or length + unfilled + arity[token] > longest
            or (kind[token] == _CONSTANT and no_constant)
            or (kind[token] == _TRIGONOMETRIC and in_trigonometry)
            or (kind[token] == _EXP and kind[parent] == _LOG)
            or (kind[token] == _LOG and kind[parent] == _EXP)
        ):
            logits[token] = -np.inf
    return parent, sibling


@cached()
def _observe(
    tokens: np.ndarray,
    position: int,
    arity: np.ndarray,
    kind: np.ndarray,
    base: np.ndarray,
    settings: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    family, logits = np.empty((len(tokens), 2), np.int64), np.empty((len(tokens), len(base)))
    for row in range(len(tokens)):
        family[row, 0], family[row, 1] = _next_token(
            tokens[row][:position], arity, kind, base, settings, logits[row]
        )
    return family, logits


@cached()
def _allows(
    tokens: np.ndarray, arity: np.ndarray, kind: np.ndarray, base: np.ndarray, settings: np.ndarray
) -> bool:
    logits = np.empty(len(base))
    for position in range(len(tokens)):
        _next_token(tokens[:position], arity, kind, base, settings, logits)
        if logits[tokens[position]] == -np.inf:
            return False
    return True
