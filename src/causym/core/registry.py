"""Methods by name. Each is imported only when it is used."""

import typing
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from causym.core.errors import unknown_name

Role = Literal["discovery", "regressor", "model", "synthesiser"]
ROLES: tuple[Role, ...] = typing.get_args(Role)

PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True)
class Entry:
    """Where a method lives, and how results credit the code behind it."""

    path: str  # package.module:name or file.py:name
    engine: str
    install: str = ""  # the command that gets an optional back end
    conda: str = ""  # with a conda file, it runs in a process of its own, in that environment once built
    r_function: str = ""
    takes: tuple[str, ...] = ()  # the settings of a clinical task that it uses
    paper_engine: str = ""  # the registered method that the paper ran in its place

    @property
    def source(self) -> str:
        """The module or file."""
        return self.path.rpartition(":")[0]

    @property
    def sources(self) -> list[str]:
        """The same, with the file of an R function."""
        r_source = self.r_function.rpartition(":")[0]
        return [self.source] if not r_source or r_source.endswith(":") else [self.source, r_source]

    @property
    def is_native(self) -> bool:
        """Whether it is a module of causym, which is safe to import while a config is checked."""
        return self.source.startswith("causym.") and not self.source.endswith(".py")


def _gcastle(name: str, label: str) -> Entry:
    path = f"{PACKAGE}/discovery/gcastle.py:{name}"
    return Entry(path, f"gCastle {label}", "pip install gcastle torch", "envs/gcastle.yaml")


def _pysr(name: str, engine: str) -> Entry:
    return Entry(f"{PACKAGE}/regression/pysr_adapter.py:{name}", engine, "pip install pysr", "envs/pysr.yaml")


def _r(role: Role, function: str) -> Entry:
    path = f"{PACKAGE}/core/r_functions.py:{role}"
    return Entry(path, f"R {function}", "pip install rpy2", "envs/r.yaml", function)


def _gradient(module: str, name: str, label: str) -> Entry:
    path = f"causym.discovery.gradient.{module}:{name}"
    return Entry(path, f"causym {label} (not gCastle)", paper_engine=f"gcastle_{name}")


_DISCOVERY = {
    "miic": Entry("causym.discovery.miic:miic", "causym MIIC (not the R package)"),
    "equations": Entry("causym.discovery.equations:equations", "causym discovery by equations"),
    "pc": Entry("causym.discovery.pc:pc", "causal-learn PC"),
    "boss": Entry("causym.discovery.boss:boss", "causal-learn BOSS"),
    "direct_lingam": Entry("causym.discovery.lingam:direct_lingam", "lingam DirectLiNGAM"),
    "ica_lingam": Entry("causym.discovery.lingam:ica_lingam", "lingam ICA-LiNGAM"),
    "golem": _gradient("golem", "golem", "GOLEM"),
    "notears_nonlinear": _gradient("notears", "notears_nonlinear", "NotearsNonlinear"),
    "grandag": _gradient("grandag", "grandag", "GraN-DAG"),
    "gcastle_golem": _gcastle("golem", "GOLEM"),
    "gcastle_notears_nonlinear": _gcastle("notears_nonlinear", "NotearsNonlinear"),
    "gcastle_grandag": _gcastle("grandag", "GraN-DAG"),
    "r_miic": replace(_r("discovery", f"{PACKAGE}/discovery/miic_package.R:miic"), engine="R package miic"),
}
_REGRESSORS = {
    "symbolic": Entry(
        "causym.regression.symbolic:SymbolicRegressor",
        "causym symbolic search (not PySR)",
        paper_engine="pysr",
    ),
    "symbolic_table_s3": Entry(
        "causym.regression.symbolic:table_s3",
        "causym symbolic search with the limits of Table S3 (not PySR)",
        paper_engine="pysr_table_s3",
    ),
    "glm": Entry("causym.regression.glm:InteractionGLM", "causym GLM with interactions"),
    "dasr": Entry("causym.regression.dasr:DASRRegressor", "causym DASR", takes=("bases", "strata")),
    "dasr_he": Entry(
        "causym.encrypted:DASRHERegressor",
        "causym DASR-HE on TenSEAL (pooled mode adds a CMA-ES polish to Algorithm 2)",
        takes=("bases", "strata", "limits"),
    ),
    "distilsr": Entry("causym.regression.dasr:DistilSRRegressor", "causym DistilSR"),
    "dsr": Entry("causym.regression.policy:DSRRegressor", "causym DSR (not the DSO package)"),
    "nggp": Entry("causym.regression.policy:NGGPRegressor", "causym NGGP (not the DSO package)"),
    "linear": Entry("causym.regression.classical:LinearModel", "scikit-learn least squares"),
    "svr": Entry("causym.regression.classical:TunedSVR", "scikit-learn SVR, tuned by cross-validation"),
    "tree": Entry("causym.regression.classical:TunedTree", "scikit-learn tree, tuned by cross-validation"),
    "pysr": _pysr("PySR", "PySR"),
    "pysr_table_s3": _pysr("table_s3", "PySR with the limits of Table S3"),
    "operon": Entry("causym.regression.operon_adapter:Operon", "Operon", 'pip install ".[operon]"'),
}
_MODELS = {
    "scm": Entry("causym.scm.fitting:fit", "causym.fit"),
    "dowhy": Entry("causym.bench.dowhy_adapter:DoWhyModel", "DoWhy-GCM", 'pip install ".[dowhy]"'),
}
_SYNTHESISERS = {
    "miic_sdg": Entry("causym.synthesis.miic_sdg:miic_sdg", "causym MIIC-SDG (not the R package)"),
    "cart": Entry("causym.synthesis.cart:cart", "causym sequential CART (not the R package synthpop)"),
    "independent": Entry("causym.synthesis.marginals:independent", "causym resampled marginals"),
    "uniform": Entry("causym.synthesis.marginals:uniform", "causym uniform marginals"),
    "r_synthpop": replace(
        _r("synthesiser", f"{PACKAGE}/synthesis/synthpop_package.R:synthpop"), engine="R package synthpop"
    ),
}
METHODS: Mapping[Role, Mapping[str, Entry]] = MappingProxyType(
    {"discovery": _DISCOVERY, "regressor": _REGRESSORS, "model": _MODELS, "synthesiser": _SYNTHESISERS}
)


def find(role: Role, name: str) -> Entry:
    """A registered method, or `package.module:name`, `file.py:name`, `file.R:name` or `package::name`."""
    if name in METHODS[role]:
        return METHODS[role][name]
    source, _, attribute = name.rpartition(":")
    if attribute and source.endswith((":", ".R", ".r")):
        return _r(role, name)
    if attribute.isidentifier() and (source.endswith(".py") or all(map(str.isidentifier, source.split(".")))):
        return Entry(name, name)
    raise unknown_name(f"{role} method", name, METHODS[role])
