"""A method, loaded where it can run, with its options."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from causym.core import registry
from causym.core.environments import Environment
from causym.core.errors import UnavailableError
from causym.core.options import check_options
from causym.core.remote import RemoteRunner
from causym.core.runner import Runner


class Engine:
    """`conda` is a conda file, or the folder of an environment, to run the method in."""

    def __init__(
        self,
        role: registry.Role,
        name: str,
        options: Mapping[str, Any] | None = None,
        threads: int = 1,
        conda: str = "",
    ) -> None:
        self.name, self.options, self.threads = name, dict(options or {}), threads
        self._entry = entry = registry.find(role, name)
        self._conda = conda or entry.conda
        presets = {"function": entry.r_function} if entry.r_function else {}
        self.runner: Any
        with self._needing():
            if not self._conda:
                self.runner = Runner(entry.path, presets)
                if callable(self.runner.method):
                    check_options(self.runner.method, self.options)
            elif (environment := Environment(Path(self._conda))).is_ready:
                self.runner = RemoteRunner(environment.python, entry.path, presets)
            elif conda:
                raise UnavailableError(f"{name} runs in {conda}, which is not built. {self._remedy()}")
            else:  # the user may have installed the back end beside causym
                self.runner = RemoteRunner([sys.executable], entry.path, presets)

    def prepare(self) -> str:
        """Compile ahead of a timed call. Returns the back end's versions, if it reports them."""
        with self._needing():
            return self.runner.prepare(self.threads)

    def run(self, action: str, *arguments: Any, seed: int, **more: Any) -> Any:
        """`Runner.discover`, `synthesise`, `fit` or `fit_model`. The method gets what it takes of `more`."""
        offered = {
            "seed": seed,
            "random_state": seed,
            "threads": self.threads,
            "n_jobs": self.threads,
            **more,
        }
        call = {"options": self.options, "offered": offered}
        with self._needing():
            return getattr(self.runner, action)(*arguments, call)

    @contextmanager
    def _needing(self) -> Iterator[None]:
        try:
            yield
        except ModuleNotFoundError as error:
            cause = f"it needs the module {error.name}" if error.name else str(error).rstrip(".")
            remedy = self._remedy() if error.name else ""
            raise UnavailableError(
                f"{self.name} is not installed: {cause}. {remedy}".strip(), error.name
            ) from error

    def _remedy(self) -> str:
        if self._conda and Environment(Path(self._conda)).is_ready:
            return f"Add it to {self._conda}."
        ways = [f"snakemake --config build_envs=true (which builds {self._conda})"] * bool(self._conda)
        ways += [self._entry.install] * bool(self._entry.install)
        return (
            f"Run: {', or: '.join(ways)}" if ways else "Install it with pip, or give the method a conda file."
        )
