"""Products and inverses of small matrices whose rows are padded with zeros to whole vectors."""

from causym.discovery.gradient.compiled import Floats, inner_kernel
from causym.discovery.gradient.lanes import LANES, entry, load, spread, store, total


@inner_kernel
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """`out = left @ right`, over the rows and terms that the shapes share. `left` needs no padding."""
    rows, terms = min(left.shape[0], out.shape[0]), min(left.shape[1], right.shape[0])
    tiled = rows - rows % 4
    for row in range(0, tiled, 4):
        for column in range(0, out.shape[1], LANES):
            first = second = third = fourth = spread(0.0)
            for term in range(terms):
                factor = load(right, term, column)
                first += entry(left, row, term) * factor
                second += entry(left, row + 1, term) * factor
                third += entry(left, row + 2, term) * factor
                fourth += entry(left, row + 3, term) * factor
            store(out, row, column, first)
            store(out, row + 1, column, second)
            store(out, row + 2, column, third)
            store(out, row + 3, column, fourth)
    for row in range(tiled, rows):
        for column in range(0, out.shape[1], LANES):
            first = spread(0.0)
            for term in range(terms):
                first += entry(left, row, term) * load(right, term, column)
            store(out, row, column, first)


@inner_kernel
def add_inner_products(left: Floats, right: Floats, out: Floats) -> None:
    """`out += left @ right.T`, over the shape of `out`, which needs no padding."""
    last = out.shape[1] - 1
    for row in range(out.shape[0]):
        for other in range(0, last + 1, 4):
            first = second = third = fourth = spread(0.0)
            for column in range(0, left.shape[1], LANES):
                factor = load(left, row, column)
                first += factor * load(right, other, column)
                second += factor * load(right, min(other + 1, last), column)
                third += factor * load(right, min(other + 2, last), column)
                fourth += factor * load(right, min(other + 3, last), column)
            sums = total(first), total(second), total(third), total(fourth)
            for offset in range(min(4, last + 1 - other)):
                out[row, other + offset] += sums[offset]


@inner_kernel
def set_identity(matrix: Floats) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, row, column, spread(0.0))
        matrix[row, row] = 1.0


@inner_kernel
def invert(matrix: Floats, inverse: Floats) -> float:
    """Gauss-Jordan elimination, which destroys `matrix`. Returns the absolute determinant."""
    set_identity(inverse)
    determinant = 1.0
    for step in range(len(matrix)):
        best = step
        for row in range(step + 1, len(matrix)):
            if abs(entry(matrix, row, step)) > abs(entry(matrix, best, step)):
                best = row
        pivot = entry(matrix, best, step)
        determinant *= abs(pivot)
        for column in range(0, matrix.shape[1], LANES):
            left, right = load(matrix, best, column), load(inverse, best, column)
            store(matrix, best, column, load(matrix, step, column))
            store(inverse, best, column, load(inverse, step, column))
            store(matrix, step, column, left * (1.0 / pivot))
            store(inverse, step, column, right * (1.0 / pivot))
        for row in range(len(matrix)):
            factor = 0.0 if row == step else entry(matrix, row, step)
            for column in range(0, matrix.shape[1], LANES):
                store(matrix, row, column, load(matrix, row, column) - factor * load(matrix, step, column))
                store(inverse, row, column, load(inverse, row, column) - factor * load(inverse, step, column))
    return determinant
