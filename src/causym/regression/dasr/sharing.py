"""Deciding which constants differ between strata. The others are fitted once, to everyone.

A design gives each constant a matrix with a row for each stratum. The constant's values are that matrix
times some free numbers, so a single column of ones shares it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from causym.formula.functions import Array
from causym.formula.tree import Formula, add, number, variable
from causym.regression.dasr.cohort import Cohort, Rows, Sample
from causym.regression.dasr.curve import Curve, Effort, replace_constants
from causym.regression.dasr.selection import DIFFERENCE_COST, Model, Rule

_EFFORT = Effort(iterations=30, tolerance=1e-8)
_MAX_DIFFERENCES = 40
_ANY_CONSTANT = 0.3

Design = list[Array]


class _Grouping(NamedTuple):
    splits: frozenset[int]
    contrasts: Array  # a row for each stratum


def share_constants(pooled: Model, rule: Rule, sample: Sample) -> Model:
    """Give each category its own level, and then let constants differ across one split at a time."""
    cohort = rule.cohort
    model, design = pooled, [np.ones((len(sample.strata), 1))] * len(pooled.curve.start)
    groupings = list(_groupings(cohort))

    def accept(proposed: Model, wider: Design) -> bool:
        nonlocal model, design
        refitted = _refit(proposed, wider, cohort, sample)
        if pays := rule.score(refitted) < rule.score(model) and rule.admits(refitted):
            model, design = refitted, wider
        return pays

    level = _level_constant(pooled, sample)
    for splits, contrasts in groupings:
        if len(splits) == 1 and isinstance(cohort.splits.splits[min(splits)], Formula):
            wider = _widened(design, (level,), contrasts)
            if added := wider[level].shape[1] - design[level].shape[1]:
                accept(replace(model, splits=model.splits | splits, levels=(*model.levels, added)), wider)
    while step := _most_promising(model, design, groupings, sample):
        if not accept(replace(model, splits=model.splits | step[1]), step[0]):
            break
    return model


def _level_constant(model: Model, sample: Sample) -> int:
    """The constant that moves everyone's prediction most evenly: an offset, or else an overall factor."""
    slopes = model.curve.linearise(model.constants[0], sample.pooled)[0]
    return int(np.nan_to_num(slopes.mean(axis=1) ** 2 / (slopes**2).mean(axis=1)).argmax())


def _groupings(cohort: Cohort) -> Iterator[_Grouping]:
    """Each split by itself, and all of them crossed. A group with too few rows gets the others' average."""
    sides = np.array([stratum.sides for stratum in cohort.strata])
    everything = frozenset(range(len(cohort.splits)))
    for splits in dict.fromkeys([*(frozenset([split]) for split in everything), everything]):
        groups = np.unique(sides[:, sorted(splits)], axis=0, return_inverse=True)[1].ravel()
        members = np.eye(groups.max() + 1)[groups]
        members = members[:, cohort.sizes @ members >= cohort.min_stratum_rows]
        if members.shape[1] > 1:
            shares = cohort.sizes @ members / (cohort.sizes @ members).sum()
            yield _Grouping(splits, (members - members.sum(axis=1, keepdims=True) * shares)[:, 1:])


def _most_promising(
    model: Model, design: Design, groupings: list[_Grouping], sample: Sample
) -> tuple[Design, frozenset[int]] | None:
    """The wider design that gains most over its charge, with the model taken as linear in its constants."""
    count = len(design)
    linearised = [
        np.vstack(model.curve.linearise(*pair)) for pair in zip(model.constants, sample.strata, strict=True)
    ]
    products = np.array([block @ block.T for block in linearised])
    if not np.isfinite(products).all():
        return None
    error = products[:, count, count].sum()
    # Laid out constant by constant, and within a constant stratum by stratum, as a design's blocks are.
    gram = np.einsum("sij,st->isjt", products[:, :count, :count], np.eye(len(products)))
    gram, pull = gram.reshape(count * len(products), -1), products[:, :count, count].T.ravel()

    best, best_gain = None, 0.0
    choices = dict.fromkeys([*((index,) for index in range(count)), tuple(range(count))])
    for grouping, chosen in product(groupings, choices):
        wider = _widened(design, chosen, grouping.contrasts)
        columns = block_diag(*wider)
        differences = columns.shape[1] - count
        if not model.differences < differences <= _MAX_DIFFERENCES:
            continue
        left = 1 - _explained(columns.T @ gram @ columns, columns.T @ pull) / max(error, 1e-300)
        # Fitting one more number lowers rows * log(error) by 2 more than it does on new rows.
        charge = (2 + DIFFERENCE_COST) * (differences - model.differences)
        if (gain := -model.rows * math.log(max(left, 1e-12)) - charge) > best_gain:
            best, best_gain = (wider, grouping.splits), gain
    return best


def _widened(design: Design, constants: tuple[int, ...], contrasts: Array) -> Design:
    return [_extended(matrix, contrasts) if at in constants else matrix for at, matrix in enumerate(design)]


def _extended(matrix: Array, contrasts: Array) -> Array:
    """The matrix with those of the contrasts that it does not span yet."""
    for contrast in contrasts.T:
        wider = np.column_stack([matrix, contrast])
        if np.linalg.matrix_rank(wider) == wider.shape[1]:
            matrix = wider
    return matrix


def _explained(gram: Array, pull: Array) -> float:
    """The squared error that a linear fit removes. A slight ridge allows for redundant constants."""
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-200))
    scaled = gram / np.outer(lengths, lengths) + 1e-10 * np.eye(len(gram))
    return float(pull / lengths @ np.linalg.solve(scaled, pull / lengths))


def _refit(model: Model, design: Design, cohort: Cohort, sample: Sample) -> Model:
    """One fit to all rows, in which each constant is a weighted sum of its design's columns."""
    names = [[f"\0contrast {at} {column}" for column in range(1, m.shape[1])] for at, m in enumerate(design)]
    sums = [add(number(_ANY_CONSTANT), *[_ANY_CONSTANT * variable(name) for name in own]) for own in names]
    curve = Curve(
        replace_constants(model.curve.shape, sums), cohort.box, [name for own in names for name in own]
    )

    contrasts = np.hstack([matrix[:, 1:] for matrix in design])
    extras = np.repeat(contrasts, [len(rows.target) for rows in sample.strata], axis=0).T
    rows = Rows(np.ascontiguousarray(np.vstack([sample.pooled.inputs, extras])), sample.pooled.target)
    columns = block_diag(*design)
    start = np.concatenate(
        [np.linalg.lstsq(m, own)[0] for m, own in zip(design, model.constants.T, strict=True)]
    )
    numbers, fit = curve.fit([start], rows, _EFFORT)
    return replace(
        model,
        constants=(columns @ numbers).reshape(len(design), -1).T,
        loss=fit.loss,
        left_out_loss=fit.left_out_loss,
        differences=contrasts.shape[1],
    )
