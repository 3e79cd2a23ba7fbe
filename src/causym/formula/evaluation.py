"""Evaluating a formula on the columns of a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from causym.core.errors import InputError, unknown_name
from causym.formula.functions import BINARY, UNARY, Array
from causym.formula.tree import Formula


def evaluate(formula: Formula, data: Any) -> Array:
    """One value per row of a DataFrame or of a mapping of names to columns."""
    if not hasattr(data, "keys"):
        raise InputError(f"a formula needs a DataFrame or a mapping of columns, not {type(data).__name__}")
    keys = {str(key): key for key in data}
    columns = {name: _column(data, keys, name) for name in formula.variables}
    if isinstance(data, Mapping):
        lengths = {np.size(column) for column in (columns or data).values() if np.ndim(column)}
        if columns and len(lengths) > 1:
            raise InputError(f"the columns {', '.join(columns)} differ in length: {sorted(lengths)}")
        rows = max(lengths, default=1)
    else:
        rows = len(data)
    with np.errstate(all="ignore"):
        return np.full(rows, values(formula, columns), dtype=np.float64)


def _column(data: Any, keys: Mapping[str, Any], name: str) -> Array:
    if name not in keys:
        raise unknown_name("column", name, keys)
    try:
        column = np.asarray(data[keys[name]], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} is not numeric") from error
    if column.ndim > 1:
        raise InputError(f"column {name!r} must have one value per row, not the shape {column.shape}")
    return column


def values(formula: Formula, columns: Mapping[str, Array]) -> Any:
    """`evaluate` without its checks: a scalar for a constant formula, and NumPy's warnings left on."""
    op, args = formula.op, formula.args
    if op == "number":
        return np.float64(formula.value)
    if op == "variable":
        return columns[formula.name]
    result = values(args[0], columns)
    if op == "add":
        for term in args[1:]:
            result = result + values(term, columns)
    elif op == "mul":
        for factor in args[1:]:
            if factor.op == "inv":
                result = result / values(factor.args[0], columns)
            else:
                result = result * values(factor, columns)
    elif op in BINARY:
        result = BINARY[op](result, values(args[1], columns))
    else:
        result = UNARY[op](result)
    return result
