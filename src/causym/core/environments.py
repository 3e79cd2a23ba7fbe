"""A method's own environment: an existing folder, or one built from a conda file."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from causym.core.errors import UnavailableError

_TOOLS = ("micromamba", "mamba", "conda")
_BUILT = ".built-by-causym"
# What `conda activate` does, so that a compute node needs no conda. The prefix comes in as $0.
_ACTIVATE = (
    'export CONDA_PREFIX="$0" PATH="$0/bin:$PATH" PYTHONNOUSERSITE=1; unset PYTHONPATH PYTHONHOME; '
    'for script in "$0"/etc/conda/activate.d/*.sh; do [ -f "$script" ] && . "$script" >&2 </dev/null; done; '
    'exec "$0/bin/python" "$@"'
)


@dataclass(frozen=True)
class Environment:
    source: Path

    @property
    def prefix(self) -> Path:
        """Named after the file's content, so that an edited file gives a new environment."""
        if not self.source.is_file():
            return self.source.absolute()
        digest = hashlib.sha256(self.source.read_bytes()).hexdigest()[:12]
        return Path(
            os.environ.get("CAUSYM_ENVS", "resources/envs"), f"{self.source.stem}-{digest}"
        ).absolute()

    @property
    def is_ready(self) -> bool:
        return (self.prefix / (_BUILT if self.source.is_file() else "bin/python")).exists()

    @property
    def python(self) -> list[str]:
        return ["bash", "-c", _ACTIVATE, str(self.prefix)]

    def build(self) -> None:
        if self.is_ready:
            return
        if not (tool := next(filter(None, map(shutil.which, _TOOLS)), None)):
            raise UnavailableError(f"building {self.source} needs one of {', '.join(_TOOLS)} on the PATH")
        self.prefix.parent.mkdir(parents=True, exist_ok=True)
        log = self.prefix.with_name(f"{self.prefix.name}.log")
        with log.open("a", encoding="utf-8") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)  # another run may be building the same one
            if self.is_ready:
                return
            shutil.rmtree(self.prefix, ignore_errors=True)  # what an interrupted build left
            command = [
                tool,
                "env",
                "create",
                "--yes",
                "--prefix",
                str(self.prefix),
                "--file",
                str(self.source),
            ]
            if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream).returncode:
                raise UnavailableError(f"{Path(tool).name} could not build {self.source}: see {log}")
            (self.prefix / _BUILT).touch()
