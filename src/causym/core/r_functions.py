"""Any R function as a discovery method, synthesiser or regressor, through rpy2.

A function is named `package::name` or `path/file.R:name`.
This file stands alone, to be run in an environment that need not hold causym.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import metadata
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from rpy2 import robjects

_IN_PACKAGE = re.compile(r"([A-Za-z][A-Za-z0-9.]*)::([^:]+)")
_IN_FILE = re.compile(r"(.+\.[Rr]):([^:]+)")
_GLUE_SOURCE = r"""local({
  # Outside UTF-8, R rewrites a name such as "größe" when it puts it in a formula.
  for (locale in c("C.UTF-8", "en_US.UTF-8"))
    if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))

  attempt <- function(f, arguments) tryCatch(
    list(value = do.call(f, arguments)),
    packageNotFoundError = function(error) list(package = error$package),
    error = function(error) list(error = conditionMessage(error))
  )

  in_package <- function(package, name) match.fun(getExportedValue(loadNamespace(package), name))

  in_file <- function(path, name) {
    definitions <- new.env(parent = globalenv())
    source(path, local = definitions, encoding = "UTF-8")
    if (!is.function(definitions[[name]])) stop("the file defines no function '", name, "'")
    definitions[[name]]
  }

  # Parents, then children.
  arcs <- function(graph) {
    if (is.list(graph) && !is.data.frame(graph)) graph <- graph[["arcs"]]
    if (length(dim(graph)) == 2) {
      graph <- as.matrix(graph)
      if (ncol(graph) == 2 && (is.character(graph) || nrow(graph) == 0))
        return(list(as.character(graph[, 1]), as.character(graph[, 2])))
      if (!is.character(graph) && nrow(graph) == ncol(graph) && !is.null(colnames(graph))) {
        if (anyNA(graph)) stop("its adjacency matrix has missing values")
        parents <- if (is.null(rownames(graph))) colnames(graph) else rownames(graph)
        ends <- which(graph != 0, arr.ind = TRUE)
        return(list(parents[ends[, 1]], colnames(graph)[ends[, 2]]))
      }
    }
    stop("it must return a two-column table of names, a named adjacency matrix or an object with $arcs")
  }

  columns <- function(table) {
    if (length(dim(table)) != 2) stop("it must return a data frame, not ", class(table)[1])
    lapply(as.data.frame(table), function(column) {
      if (is.numeric(column)) as.double(column) else enc2utf8(as.character(column))
    })
  }

  # Called from where `f` was defined, to find a predict method in the same file.
  predictions <- function(f, model, newdata) {
    values <- do.call("predict", list(model, newdata), envir = environment(f))
    if (!is.numeric(values) || length(values) != nrow(newdata))
      stop("predict() must give one number for each row")
    as.double(values)
  }

  # Leaves out R's own packages, and those that were loaded only because another imports them.
  versions <- function() {
    added <- Filter(function(name) !identical(packageDescription(name)$Priority, "base"), loadedNamespaces())
    added <- sort(setdiff(added, unlist(lapply(added, function(name) names(getNamespaceImports(name))))))
    c(paste("R", getRversion()), vapply(added, function(name) paste(name, getNamespaceVersion(name)), ""))
  }

  environment()
})"""
_GLUE = robjects.r(_GLUE_SOURCE)
_BASE = robjects.baseenv

Levels = Mapping[Any, pd.Index]


def versions() -> str:
    """The versions of R and rpy2, and of the add-on packages loaded so far."""
    r, *packages = _GLUE["versions"]()
    return ", ".join([r, f"rpy2 {metadata.version('rpy2')}", *packages])


def load(function: str) -> None:
    """Check that the function can be had."""
    _find(function)


def discovery(
    table: pd.DataFrame, /, *, function: str, seed: int = 0, **options: Any
) -> list[tuple[Any, Any]]:
    """The (parent, child) pairs of `function(table, ...)`. A pair in both directions is undirected."""
    graph = _call(function, seed, _data_frame(table, _levels(table)), options=options)
    parents, children = (
        _own_names(function, ends, table) for ends in _attempt(function, _GLUE["arcs"], graph)
    )
    return list(dict.fromkeys(zip(parents, children, strict=True)))


def synthesiser(
    table: pd.DataFrame, rows: int, /, *, function: str, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """The table that `function(table, rows, ...)` makes, with the columns and types of `table`."""
    levels = _levels(table)
    made = _call(function, seed, _data_frame(table, levels), _argument(rows), options=options)
    vectors = _attempt(function, _GLUE["columns"], made)
    columns = dict(zip(_own_names(function, vectors.names, table), vectors, strict=True))
    if lost := [name for name in table.columns if name not in columns]:
        raise ValueError(f"{function} returned no column {lost[0]!r}")
    return pd.DataFrame(
        {name: _series(function, columns[name], like, levels.get(name)) for name, like in table.items()}
    )


class RRegressor:
    """`function(x, y, ...)` as an estimator. If it returns an equation, `formula_` is that text."""

    def __init__(self, function: str, seed: int, options: Mapping[str, Any]) -> None:
        self.function, self.seed, self.options = function, seed, options

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        if np.asarray(y).dtype.kind not in "biuf":
            raise ValueError(f"{self.function} is used as a regressor, so its target must be numeric")
        if len(y) != len(X):
            raise ValueError(f"the inputs have {len(X)} rows, but the target has {len(y)} values")
        self.columns_, self.levels_ = list(X.columns), _levels(X)
        inputs = _data_frame(X, self.levels_)
        self.model_ = _call(self.function, self.seed, inputs, _numbers(pd.Series(y)), options=self.options)
        vars(self).pop("formula_", None)
        if isinstance(self.model_, robjects.StrVector) and len(self.model_) == 1:
            self.formula_ = str(self.model_[0])
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        if hasattr(self, "formula_"):
            raise TypeError(f"{self.function} returned an equation: evaluate formula_ instead of predicting")
        inputs = _data_frame(X[self.columns_], self.levels_)
        _set_seed(self.seed)
        return np.array(
            _attempt(self.function, _GLUE["predictions"], _find(self.function), self.model_, inputs)
        )


def regressor(*, function: str, seed: int = 0, **options: Any) -> RRegressor:
    load(function)
    return RRegressor(function, seed, options)


@cache
def _find(function: str) -> Any:
    if match := _IN_PACKAGE.fullmatch(function):
        return _attempt(function, _GLUE["in_package"], *map(_argument, match.groups()))
    if match := _IN_FILE.fullmatch(function):
        if not Path(match[1]).is_file():
            raise FileNotFoundError(f"there is no R file {match[1]!r}")
        return _attempt(function, _GLUE["in_file"], *map(_argument, match.groups()))
    raise ValueError(f"name an R function as package::name or file.R:name, not {function!r}")


def _call(function: str, seed: int, *arguments: Any, options: Mapping[str, Any]) -> Any:
    found = _find(function)
    named = {name: _argument(value) for name, value in options.items()}
    _set_seed(seed)
    return _attempt(function, found, *arguments, named=named)


def _set_seed(seed: int) -> None:
    _BASE["set.seed"](int(seed) % 2**31)


def _attempt(label: str, function: Any, *arguments: Any, named: Mapping[str, Any] | None = None) -> Any:
    """The value of an R call. An R error becomes one line that starts with `label`."""
    pairs = [*(("", argument) for argument in arguments), *(named or {}).items()]
    outcome = _GLUE["attempt"](function, _list(pairs))
    kind, value = outcome.names[0], outcome[0]
    if kind == "package":
        raise ModuleNotFoundError(
            f"{label} needs the R package {value[0]}: add r-{value[0].lower()} to envs/r.yaml if conda-forge "
            f'has it, or else run install.packages("{value[0]}") in that environment\'s R',
        )
    if kind == "error":
        raise RuntimeError(f"{label} failed in R: {' '.join(' '.join(value).split())}")
    return value


def _list(pairs: Iterable[tuple[str, Any]]) -> Any:
    items = list(pairs)
    listed = robjects.vectors.ListSexpVector([value for _, value in items])
    if any(name for name, _ in items):
        listed.names = robjects.StrVector([name for name, _ in items])
    return listed


def _vector_type(values: Iterable[Any]) -> Callable[..., Any] | None:
    """The one kind of R vector that holds all the values, if there is one. Numbers are doubles, as in R."""
    kinds = ((bool, robjects.BoolVector), (str, robjects.StrVector), (Real, robjects.FloatVector))
    found = {next((vector for kind, vector in kinds if isinstance(value, kind)), None) for value in values}
    return found.pop() if len(found) == 1 else None


def _argument(value: Any) -> Any:
    if value is None:
        return robjects.NULL
    if isinstance(value, Mapping):
        return _list((str(name), _argument(item)) for name, item in value.items())
    items = value if isinstance(value, list | tuple) else [value]
    if vector := _vector_type(items):
        return vector(items)
    if items is not value:
        raise ValueError(f"R cannot be given an option of type {type(value).__name__}")
    if all(isinstance(row, list | tuple) and len(row) == len(items[0]) for row in items):
        cells = [cell for row in items for cell in row]
        if vector := _vector_type(cells):
            return _BASE["matrix"](vector(cells), nrow=len(items), byrow=True)
    return _list(("", _argument(item)) for item in items)


def _levels(table: pd.DataFrame) -> Levels:
    """The values of each column that becomes a factor."""
    return {
        name: pd.Categorical(column).remove_unused_categories().categories
        for name, column in table.items()
        if column.dtype.kind not in "iuf"
    }


def _labels(levels: pd.Index) -> list[str]:
    return [str(level).upper() if isinstance(level, bool | np.bool_) else str(level) for level in levels]


def _numbers(column: pd.Series) -> Any:
    """Doubles, since bnlearn refuses integers, with NA for a missing value."""
    vector = robjects.FloatVector(column.to_numpy(float, na_value=np.nan))
    return _BASE["replace"](vector, _BASE["is.nan"](vector), robjects.NA_Real) if column.hasnans else vector


def _factor(column: pd.Series, levels: pd.Index) -> Any:
    codes = levels.get_indexer(column.astype(object))
    if len(unseen := column[(codes < 0) & column.notna()]):
        raise ValueError(f"column {column.name!r} holds {unseen.iloc[0]!r}, which the training rows did not")
    return _BASE["factor"](
        robjects.IntVector(codes.tolist()),
        levels=robjects.IntVector(range(len(levels))),
        labels=robjects.StrVector(_labels(levels)),
        ordered=bool(getattr(column.dtype, "ordered", False)),
    )


def _data_frame(table: pd.DataFrame, levels: Levels) -> Any:
    return _BASE["list2DF"](
        _list(
            (str(name), _factor(column, levels[name]) if name in levels else _numbers(column))
            for name, column in table.items()
        )
    )


def _own_names(function: str, returned: Iterable[str], table: pd.DataFrame) -> list[Any]:
    """The columns that R's names stand for. Many R functions turn `a-b` into `a.b`."""
    names = [str(name) for name in table.columns]
    syntactic = _BASE["make.names"](robjects.StrVector(names), unique=True)
    known = dict(zip([*syntactic, *names], [*table.columns] * 2, strict=True))
    try:
        return [known[name] for name in returned]
    except KeyError as error:
        raise ValueError(f"{function} returned {error}, which is not a column of the table") from None


def _series(function: str, vector: Any, like: pd.Series, levels: pd.Index | None) -> pd.Series:
    """A column from R, in the type of `like` if that can hold it."""
    if levels is None:
        if not isinstance(vector, robjects.FloatVector):
            raise ValueError(f"{function} returned something other than numbers in column {like.name!r}")
        values = pd.Series(np.array(vector))
        fits = like.dtype.kind == "f" or (values % 1 == 0).all()
        if fits and like.dtype.kind != "f" and len(values):
            limits = np.iinfo(getattr(like.dtype, "numpy_dtype", like.dtype))
            fits = values.between(limits.min, limits.max).all()
    else:
        known = {robjects.NA_Character: None, **dict(zip(_labels(levels), levels, strict=True))}
        try:
            values = pd.Series([known[label] for label in _BASE["as.character"](vector)], dtype=object)
        except KeyError as error:
            raise ValueError(f"{function} returned {error}, which column {like.name!r} never holds") from None
        fits = like.dtype != bool or not values.hasnans
    return values.astype(like.dtype) if fits else values
