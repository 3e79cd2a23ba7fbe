"""The public data sets that configs can name. No row of any of them is part of causym."""

import io
import zipfile
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING
from urllib.parse import quote

from causym.data.public import PublicSet, Source

if TYPE_CHECKING:
    import pandas as pd


def _github(repository: str, commit: str, path: str, sha256: str) -> Source:
    return Source(f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(path)}", sha256)


def _without_identifiers(source: bytes) -> "pd.DataFrame":
    """The source also holds hospital numbers and birth dates, which are never read or stored."""
    import pandas as pd

    columns = ["age_cal", "height", "weight", "cuffed", "airway_tube_size", "fixed"]
    table = pd.read_csv(io.BytesIO(source), usecols=columns)[columns]
    return table.round({"age_cal": 6}).assign(cuffed=table["cuffed"].map({True: 1, False: 0}))


def _unzipped(source: bytes) -> "pd.DataFrame":
    import pandas as pd

    with zipfile.ZipFile(io.BytesIO(source)) as archive:
        return pd.read_csv(archive.open(min(archive.namelist(), key=len)))


def _with_commas(source: bytes) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_csv(io.BytesIO(source), sep="\t").rename(columns=str.lower)


def _tunnel_columns(source: bytes) -> "pd.DataFrame":
    import pandas as pd

    inputs = ["red", "green", "blue", "pol_1", "pol_2", *(f"l_{i}{j}" for i in "123" for j in "12")]
    sensors = ["current", "angle_1", "angle_2", *(f"{kind}_{i}" for kind in ("ir", "vis") for i in "123")]
    return pd.read_csv(io.BytesIO(source))[inputs + sensors]


def _tunnel_experiments(*sources: bytes) -> "pd.DataFrame":
    import pandas as pd

    named = zip(_TUNNEL_EXPERIMENTS, sources, strict=True)
    return pd.concat(_tunnel_columns(source).assign(experiment=name) for name, source in named)


def _tunnel(experiment: str, sha256: str) -> Source:
    path = f"experiments/chamber/data/uniform_{experiment}.csv"
    return _github("lkania/Causal-Regularization", "4bcfdaec3246dbed90f19b22012a5f274b09d3b7", path, sha256)


# Each is named after the column that it sets.
_TUNNEL_EXPERIMENTS = {
    "red_mid": "8d392b02fd9366a6710a441fe75b15eed670d2c3d3ba32f00d693064eff962a7",
    "red_strong": "622cf3a6f45ea7e766702b3c1c71f0bc61b49d20c399cfe8b7a04701e7d9758e",
    "green_mid": "f9b06d128f6750be65f6f4f3f89989c158b38737dff20e32a6b47d38a0ba4c1e",
    "green_strong": "e7eeeb4bc3f0535e5dcab2844a00ae29cf43ac19f2efb736dce9e314a990a2eb",
    "blue_mid": "7ba45fa8234a2e7ac4598d9328be4f2ff42648402aba94f4d9edc1e5ae243532",
    "blue_strong": "c450b6a2b929c1cfaabed8738e22110e8752cccba41628e62f146456eb22ed5e",
}
_TUNNEL_CREDIT = "Gamella, Peters and Bühlmann (2025), Nature Machine Intelligence; 20 of the 46 columns"
_PV_SHA256 = "eb0fe7efb8de9e389af2d2db7ef1fd00a94e9a68fad21f625679a633f61ee7c0"
_GFR_SHA256 = "c2d26e2e862c71c6a8b6a21a598456816d231f9c8f0af2130c6bef89cc20f21a"
_SETS = (
    PublicSet(
        name="pv_faults",
        file="train.csv",
        sha256=_PV_SHA256,
        sources=(
            _github(
                "amrrashed/Fault-Detection-Dataset-in-Photovoltaic-Farms",
                "176ee239fa587510cdeeab9aa1af8fe4d93d08f6",
                "Datasets/train data.csv",
                _PV_SHA256,
            ),
        ),
        rows=600,
        licence="none stated; the authors ask to be cited",
        credit="Ghoneim, Rashed and Elkalashy (2021), Intelligent Automation & Soft Computing 30(2), "
        "467-479. The rows come from their Simulink model of a 250 kW plant",
        separator=";",
        unused_columns=("class",),
    ),
    PublicSet(
        name="gfr_kinshasa",
        file="data.csv",
        sha256=_GFR_SHA256,
        sources=(
            _github(
                "argokz/NephroControl",
                "93f3ac65f0d53b603573db02c543a844bcb0a330",
                "tests/fixtures/kinshasa-iohexol.csv",
                _GFR_SHA256,
            ),
        ),
        rows=100,
        licence="CC0",
        credit="Bukabau et al. (2018), PLOS ONE; an extract of Dryad record doi:10.5061/dryad.m67g1 that "
        "lacks cystatin C and height",
        unused_columns=("id", "egfr_ckdepi_scr_authors"),
    ),
    PublicSet(
        name="ett_snuh",
        file="data.csv",
        sha256="a78a3ab08eba54a2477cc40de7eddd8a1b272a094c7bd0a34e8dbd394277f8ad",
        sources=(
            _github(
                "Hyeonsik/endotracheal_tube",
                "235c8f70ef875902b65d9f94f0d7857ee39c4835",
                "df_depth_2308.csv",
                "4b7387d625f1c31804389cefbd9388b90e9ae555dc0cfe31029dbd99f21330e8",
            ),
        ),
        convert=_without_identifiers,
        rows=32_050,
        licence="none stated",
        credit="Kim, Yoon, Lee, Jung and Lee (2023), Korean Journal of Anesthesiology 76(6), 540-549",
    ),
    PublicSet(
        name="ett_depth_shim",
        file="data.csv",
        sha256="e5416e16bc3c6f29c1429de63c41b48e64d395150f2ce70f510bad7075221f7d",
        sources=(
            _github(
                "Technion-Kishony-lab/data-to-paper",
                "81df14c4b9600466e645c3b2b336cc54daa3df3a",
                "src/data_to_paper/projects/ML/data/tracheal_tube_insertion.csv.zip",
                "f44c1f44177f59a2e9696d1c6d202efc8b3362c9dab5ec1e8d05263357ca565e",
            ),
        ),
        convert=_unzipped,
        rows=969,
        licence="MIT, as that of the repository that holds the copy",
        credit="Shim, Ryu, Lee, Cho, Lee and Ahn (2021), PLOS ONE 16(9), e0257069",
    ),
    PublicSet(
        name="sachs",
        file="data.csv",
        sha256="7790cda10ee232be2f52deec29164c09fbf7f6a6cadbbe392e98e68aba50207b",
        sources=(
            _github(
                "cmu-phil/example-causal-datasets",
                "a23adc349a23fc34d258193b45c60522ca6355b4",
                "real/sachs/data/sachs.2005.continuous.txt",
                "a488589b0f021b2a261ff2c696a908c6823051b0d98693e0fa0e78bb12097063",
            ),
        ),
        convert=_with_commas,
        rows=853,  # the baseline condition comes first
        licence="CC0, as that of the collection that holds the copy",
        credit="Sachs, Perez, Pe'er, Lauffenburger and Nolan (2005), Science 308, 523-529; the baseline rows",
        unused_columns=("condition",),
    ),
    PublicSet(
        name="light_tunnel",
        file="reference.csv",
        sha256="e9270fd6de2c7d549ddeb7a8c7e58f09a92f18cf9bcf53f188145ceffb62f5f0",
        sources=(_tunnel("reference", "dabfabf99e7919941a761335c813063b243f35e0302eb53cfdf69d7c9368719f"),),
        convert=_tunnel_columns,
        rows=10_000,
        licence="CC BY 4.0",
        credit=_TUNNEL_CREDIT,
        experiments=PublicSet(
            name="light_tunnel",
            file="interventions.csv",
            sha256="d89e9af73c5aee7623f1e208622ec450ffdd6f9db21abe63cd6721d0d593f945",
            sources=tuple(map(_tunnel, _TUNNEL_EXPERIMENTS, _TUNNEL_EXPERIMENTS.values())),
            convert=_tunnel_experiments,
            rows=6000,
            licence="CC BY 4.0",
            credit=_TUNNEL_CREDIT,
        ),
    ),
)
CATALOGUE: Mapping[str, PublicSet] = MappingProxyType({entry.name: entry for entry in _SETS})
