"""Sparse linear regression by forward selection and backward elimination."""

import numpy as np

from causym.formula.functions import Array


def unit_rows(rows: Array, least: float = 0.0) -> Array:
    """The rows scaled to length 1. One that is not finite, or no longer than `least`, becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unit = rows * (1 / lengths)[:, None]
    unit[~((lengths > least) & (lengths < np.inf))] = 0
    return unit


def upper_triangle(matrix: Array) -> Array:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def pair_gains(columns: Array, constant: Array, target: Array) -> Array:
    """The squared error that each pair of rows removes, beside `constant`."""
    unit = unit_rows(columns - np.outer(columns @ constant / (constant @ constant), constant))
    alone, overlap = unit @ target, unit @ unit.T
    return alone[:, None] ** 2 + (alone - overlap * alone[:, None]) ** 2 / (1 + 1e-12 - overlap**2)


def forward_selection(columns: Array, target: Array, sizes: Array, limit: int) -> list[int]:
    """Rows of `columns` in the order that they help, starting with row 0. Ties go to the smaller size."""
    columns = unit_rows(columns)
    first = columns[0].copy()
    # Taking the first row out exactly keeps the digits of columns with a large offset.
    columns -= np.outer(columns @ first, first)
    energy = np.einsum("ij,ij->i", columns, columns)
    free, residual = energy.copy(), target - (target @ first) * first
    total = residual @ residual
    chosen, basis = [0], first[None]
    while len(chosen) < limit and residual @ residual > 1e-24 * total:
        gains = np.where(free > 1e-12 * energy + 1e-26, (columns @ residual) ** 2 / free, 0.0)
        merits = np.log(np.maximum(1 - gains / (residual @ residual), 1e-7)) + 4 * sizes / len(target)
        best = int(np.where(gains > 0, merits, np.inf).argmin())
        if not gains[best] > 0:
            break
        direction = columns[best] - (basis @ columns[best]) @ basis
        direction -= (basis @ direction) @ basis
        direction /= np.linalg.norm(direction)
        residual = residual - (residual @ direction) * direction
        free -= (columns @ direction) ** 2
        chosen.append(best)
        basis = np.vstack([basis, direction])
    return chosen


def backward_elimination(
    columns: Array, target: Array, chosen: list[int]
) -> list[tuple[list[int], Array, float]]:
    """The rows, coefficients and squared error of each subset left by dropping the weakest but the first."""
    lengths = np.linalg.norm(columns[chosen], axis=1)
    triangle = upper_triangle(np.vstack([columns[chosen] / lengths[:, None], target]).T)
    kept, path = list(range(len(chosen))), []
    while len(kept) > 1:
        small = upper_triangle(triangle[:, [*kept, -1]])
        inverse = np.linalg.inv(small[:-1, :-1])
        coefficients = inverse @ small[:-1, -1]
        path.append(([chosen[i] for i in kept], coefficients / lengths[kept], float(small[-1, -1] ** 2)))
        kept.pop(1 + int((coefficients**2 / (inverse**2).sum(axis=1))[1:].argmin()))
    return path[::-1]
