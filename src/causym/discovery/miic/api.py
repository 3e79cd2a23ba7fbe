"""MIIC's public functions."""

from collections.abc import Sequence
from contextlib import closing

import pandas as pd

from causym.core.options import check_count
from causym.discovery.miic.columns import read_columns
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.result import MiicResult, summarise
from causym.discovery.miic.search import run_passes
from causym.discovery.miic.settings import Consistent, Latent, Settings
from causym.discovery.miic.workers import Workers
from causym.graph import Graph


def miic(
    table: pd.DataFrame,
    *,
    consistent: Consistent = "orientation",
    latent: Latent = "no",
    propagation: bool = True,
    orientation_ratio: float = 1.0,
    max_passes: int = 100,
    discrete: Sequence[str] = (),
    continuous: Sequence[str] = (),
    threads: int = 1,
) -> Graph:
    """The causal graph of a table's columns. `miic_details` describes the options."""
    return miic_details(
        table,
        consistent=consistent,
        latent=latent,
        propagation=propagation,
        orientation_ratio=orientation_ratio,
        max_passes=max_passes,
        discrete=discrete,
        continuous=continuous,
        threads=threads,
    ).graph


def miic_details(
    table: pd.DataFrame,
    *,
    consistent: Consistent = "orientation",
    latent: Latent = "no",
    propagation: bool = True,
    orientation_ratio: float = 1.0,
    max_passes: int = 100,
    discrete: Sequence[str] = (),
    continuous: Sequence[str] = (),
    threads: int = 1,
) -> MiicResult:
    """MIIC's graph, with the evidence for each edge, separation and arrowhead.

    `consistent` repeats the search, at most `max_passes` times, until the separating sets agree with the
    graph's skeleton or also with its orientation. `latent` allows bidirected edges ("orientation"), and
    also separators that are not neighbours ("yes"). With `propagation`, a tail implies a head at the other
    end. An end is a head if the odds against that are below `orientation_ratio`. `discrete` and
    `continuous` name columns whose type is not to be guessed. The result does not depend on `threads`.
    """
    settings = Settings(consistent, latent, propagation, orientation_ratio, max_passes)
    check_count("threads", threads, 1)
    estimator = Estimator(read_columns(table, discrete, continuous))
    with closing(Workers(threads)) as workers:
        return summarise(estimator, *run_passes(estimator, workers, settings))


def warm_up() -> None:
    """Load the kernels, or compile them if they are not cached, so that later calls can be timed."""
    miic(pd.DataFrame({"x": range(8), "y": range(8)}))
