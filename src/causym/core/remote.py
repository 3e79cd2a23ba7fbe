"""A `Runner` in another process, which stays up for all of its calls."""

import subprocess
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from causym.core import runner
from causym.core.errors import CausymError, how_it_ended


class RemoteRunner:
    """Has the methods of `Runner`. `python` is the command that starts the other interpreter."""

    def __init__(self, python: Sequence[str], path: str, presets: dict[str, Any]) -> None:
        self._process = subprocess.Popen(
            [*python, runner.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        weakref.finalize(self, _stop, self._process)
        self._ask("load", path, presets)

    def __getattr__(self, action: str) -> Any:
        if action.startswith("_"):
            raise AttributeError(action)
        return partial(self._ask, action)

    def _ask(self, *request: Any) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        with suppress(BrokenPipeError):
            requests.write(runner.encode(request))
            requests.flush()
        if not (line := replies.readline()):
            raise ProcessLostError(f"the method's own process {how_it_ended(self._process.wait())}")
        reply = runner.decode(line)
        if "missing" in reply:
            raise ModuleNotFoundError(reply["missing"], name=reply["name"])
        if "error" in reply:
            raise CausymError(reply["error"])
        return reply["result"]


class ProcessLostError(CausymError):
    """The other process is gone, and this runner can serve no more calls."""


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass
