"""The key holder: drives the search with the server, and alone receives the equation."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from causym.core.errors import InputError
from causym.core.options import check_count, text_list
from causym.encrypted.descent import parse_schedule
from causym.encrypted.forms import Found, Progress, list_candidates
from causym.encrypted.keys import SecretKey
from causym.encrypted.link import Link
from causym.encrypted.messages import VERSION, ProtocolError
from causym.encrypted.pooled.queries import EncryptedSigns
from causym.encrypted.pooled.search import pooled_search
from causym.encrypted.pooled.summaries import Layout
from causym.encrypted.rows.search import RowsSearch
from causym.encrypted.study import Study
from causym.encrypted.transport import Exchange
from causym.formula import Formula
from causym.formula.piecewise import Piecewise
from causym.regression.dasr.kexpression import Tree, to_formula
from causym.regression.dasr.powers import spell_powers

_SECONDS_BETWEEN_REPORTS = 5.0


@dataclass(frozen=True)
class Plan:
    """What to search. It is the key holder's own choice, and no part of the study."""

    bases: Sequence[str] = ()
    candidates: Sequence[str] = ()
    schedule: str | None = None
    polish: int | None = None
    seed: int = 0
    verbose: bool = False
    forecast_only: bool = False

    def __post_init__(self) -> None:
        for option in ("bases", "candidates"):
            object.__setattr__(self, option, text_list(option, getattr(self, option)))
        if self.schedule is not None:
            parse_schedule(self.schedule)
        if self.polish is not None:
            check_count("polish", self.polish, 0, 10_000)
        check_count("seed", self.seed, 0)

    def trees(self, study: Study) -> list[Tree]:
        if self.forecast_only and study.mode != "rows":
            raise InputError(
                "a forecast is for rows mode; the cost of pooled mode does not grow with the rows"
            )
        if self.polish and study.mode != "pooled":
            raise InputError("polish is for pooled mode; rows mode runs Algorithm 2 alone")
        return list_candidates(study, self.bases, self.candidates)


def search(study: Study, key: SecretKey, plan: Plan, exchange: Exchange) -> dict[str, Any]:
    """The `equation` as text, with what the search cost."""
    study.require_mode(key.mode)
    trees = plan.trees(study)
    link = Link(exchange, study, key.fingerprint)
    welcome = link.ask("greeting").expect("welcome", parts=1)
    if not key.opens(welcome.parts[0]):
        raise ProtocolError("the secret key does not belong to the server's public key")
    result: dict[str, Any] = {
        "version": VERSION,
        "mode": study.mode,
        "rows": welcome.get("rows", int),
        "candidates": len(trees),
    }
    progress = _reporter() if plan.verbose else lambda _: None
    if study.mode == "pooled":
        layout = Layout(study, key.ckks.slots)
        oracle = EncryptedSigns(link, key, result["rows"])
        found = pooled_search(trees, layout, oracle, plan.schedule, plan.polish, plan.seed, progress)
    else:
        rows = RowsSearch(link, key, study, trees, plan.schedule, plan.seed)
        result["forecast_seconds"] = seconds = rows.forecast(welcome.get("queries_left", int))
        if plan.verbose:
            print(f"the search will take about {seconds:,.0f} s", file=sys.stderr, flush=True)
        if plan.forecast_only:
            return result
        found = rows.run(progress)
    return result | {
        "equation": str(equation(found, study)),
        "form": str(found.tree),
        "unresolved_candidates": found.unresolved,
        "rounds": found.rounds,
        "queries": found.queries,
        "comparisons": found.comparisons,
        "traffic_megabytes": link.traffic / 1e6,
    }


def equation(found: Found, study: Study) -> Formula | Piecewise:
    return study.equation(
        {
            # Twelve digits, so that steps which add up to 0.49 do not print as 0.49000000000000005.
            stratum: spell_powers(
                to_formula(found.tree, (float(f"{c:.12g}") for c in constants)), study.limits
            )
            for stratum, constants in found.constants.items()
        }
    )


def _reporter() -> Progress:
    """Prints now and then, so that a short search prints nothing."""
    last = time.monotonic()

    def report(state: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            print(state, file=sys.stderr, flush=True)

    return report
