"""Improve an equation on a table of one's own."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from typing import TYPE_CHECKING

from causym.commands import messages
from causym.commands import options as shared
from causym.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from causym.formula.piecewise import Piecewise
    from causym.formula.tree import Formula
    from causym.regression.dasr import DASRRegressor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Try every change of two symbols in a base equation, and print the best equation."
    add = parser.add_argument
    shared.add_table(parser)
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add(
        "--base",
        action="append",
        default=[],
        help="such as 'age/4 + 4'; repeatable (default: a linear model)",
    )
    add("--stratum", action="append", default=[], help="a column or a comparison to split by; repeatable")
    add(
        "--features",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="default: all other quantities",
    )
    add(
        "--selection",
        choices=("held_out", "training"),
        default="held_out",
        help="choose by the error expected on new rows (default), or on these rows as the paper does",
    )
    add("--edits", type=int, default=2, help="how many symbols may change (default: 2)")
    add("--drop-incomplete", action="store_true", help="leave out rows that lack a value that is needed")
    add("--digits", type=int, default=5, help="significant digits to print, at least (default: 5)")
    add("--seed", type=int, default=0)


@messages.plain_messages()
def run(options: argparse.Namespace) -> None:
    from causym.core.options import check_count
    from causym.data.reading import match_formula
    from causym.regression.dasr import DASRRegressor

    check_count("--digits", options.digits, 1, 17)
    table = shared.read_table(options)
    bases = [match_formula(text, table.columns) for text in options.base]
    strata = [_match_split(text, table.columns) for text in options.stratum]
    table, target, features = _needed(table, bases, strata, options)
    model = DASRRegressor(bases, strata, options.selection, options.seed, features, options.edits)
    model.fit(table.drop(columns=target), table[target])
    _show(model, table, target, options.digits)


def _match_split(text: str, columns: Collection[str]) -> str:
    """A split may be a bare column, whatever its name holds."""
    from causym.data.reading.names import fits_a_column, match_column, match_formula

    return match_column(text, columns) if fits_a_column(text, columns) else match_formula(text, columns)


def _needed(
    table: pd.DataFrame, bases: list[str], strata: list[str], options: argparse.Namespace
) -> tuple[pd.DataFrame, str, list[str]]:
    """The columns that the search needs, and the names of the target and of any chosen features."""
    from causym.data.reading import match_column
    from causym.formula import parse
    from causym.formula.strata import Strata

    target = match_column(options.target, table.columns)
    features = [match_column(name, table.columns) for name in options.features]
    in_bases = [name for base in bases for name in parse(base, table.columns).variables]
    named = [*features, *in_bases, *Strata(strata, table.columns).variables]
    if target in named:
        raise InputError(f"the target {target!r} cannot also be a feature, or part of a base or a stratum")
    if features:
        features = list(dict.fromkeys([*features, *in_bases]))
        table = table[[name for name in table if name in (*named, target)]]
    else:
        table = _quantities(table, [*named, target])
    if table.shape[1] == 1:
        raise InputError(f"the table has no usable column beside the target, {target!r}")
    return _complete(table, options.drop_incomplete), target, features


def _quantities(table: pd.DataFrame, named: list[str]) -> pd.DataFrame:
    """The named columns, and each other one that is a measured number."""
    from causym.data.measurements import is_numeric, why_not_modelled

    for name, column in table.drop(columns=named).items():
        if reason := why_not_modelled(name, column) if is_numeric(column) else "it is not a number":
            messages.say(f"warning: {name!r} is set aside: {reason.partition(';')[0]}")
            table = table.drop(columns=name)
    return table


def _complete(table: pd.DataFrame, drop: bool) -> pd.DataFrame:
    complete = table.dropna()
    if len(complete) < len(table):
        gaps = ", ".join(f"{name} lacks {count}" for name, count in table.isna().sum().items() if count)
        problem = f"{len(table) - len(complete):,} of the {len(table):,} rows are incomplete ({gaps})"
        if not drop:
            raise InputError(f"{problem}; leave them out with --drop-incomplete, or choose --features")
        print(f"{problem}, and are left out")
    return complete


def _show(model: DASRRegressor, table: pd.DataFrame, target: str, digits: int) -> None:
    from causym.formula.piecewise import Piecewise

    print(f"Fitted to {len(table):,} rows, with the features {', '.join(model.features_)}\n")
    equation = _rounded(model.formula_, table, target, digits)
    if isinstance(equation, Piecewise):
        for condition, formula in equation.pieces:
            print(f"{target} = {formula}    for {condition}")
    else:
        print(f"{target} = {equation}")
    print(f"\nBase: {model.base_}")
    print(f"Changed: {'; '.join(model.changes_) or 'only the constants'}")
    if model.changes_:
        print(f"K-expression: {model.details_['base_symbols']}  ->  {model.details_['edited_symbols']}")
    for where, rows in model.small_strata_.items():
        print(f"Too few rows ({rows}) for constants of its own: {where}")
    print(f"\n  size  {'RMSE':>9}  {'expected':>9}  equation")
    for entry in model.front_.to_dict("records"):
        mark = "*" if entry["formula"] is model.formula_ else " "
        errors = f"{entry['loss'] ** 0.5:9.4g}  {entry['expected_loss'] ** 0.5:9.4g}"
        print(f"{mark} {entry['size']:4}  {errors}  {_rounded(entry['formula'], table, target, digits)}")
    print(
        "\nRMSE is on these rows. 'expected' allows for fitting the constants, but not for choosing the form."
    )


def _rounded(
    equation: Formula | Piecewise, table: pd.DataFrame, target: str, digits: int
) -> Formula | Piecewise:
    """The equation with short numbers. It gets more digits if fewer would make it noticeably worse."""
    from causym.formula.piecewise import Piece, Piecewise
    from causym.formula.tree import with_digits

    def error(of: Formula | Piecewise) -> float:
        return float(((of.evaluate(table) - table[target].to_numpy(float)) ** 2).mean())

    short: Formula | Piecewise
    if isinstance(equation, Piecewise):
        short = Piecewise(
            tuple(Piece(where, with_digits(formula, digits)) for where, formula in equation.pieces)
        )
    else:
        short = with_digits(equation, digits)
    if digits >= 17 or error(short) <= 1.01 * error(equation) + 1e-8 * table[target].astype(float).var():
        return short
    return _rounded(equation, table, target, digits + 1)
