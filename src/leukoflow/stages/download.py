"""Fetches the authors' own tables, which their terms keep out of leukoflow."""

import hashlib
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from leukoflow.errors import InputError
from leukoflow.store.files import whole_file

_LARGEST_FILE = 50 << 20


class Tables(NamedTuple):
    folder: str
    terms: str
    checksums: dict[str, str]


PUBLISHED = {
    "immunic": Tables(
        "hayounlee-lab/ImmunIC/8307e7dc676c358f17042d353b3b0e1c31a2a034/ImmunIC",
        "ImmunIC is under the MIT licence, but its table comes from LM22 (Newman 2015), which is for non-commercial "
        "use only.",
        {"LM22.csv": "258ee0d32024017cc6ce1fccb1480e85a610d32fc225bf957d86e399f61408e9"},
    ),
    "immucellai": Tables(
        "lydiaMyr/ImmuCellAI/ad2877680cdda65e51ba6084897642c8b0c8137f/data",
        "ImmuCellAI's tables (Miao 2020) are under the GNU General Public License.",
        {
            "paper_marker.rda": "595a832b157ff94a31992af70d6ed72f63ee1b19e6e70db1903cc450e819b79a",
            "marker_exp.rda": "a881d73822fbf5757eb2d52d75bce2eb7d5589ef2e79005aa4e95f31c2e2a355",
            "compensation_matrix.rda": "766057c24d3e2fd06760c510c5be88f6184da40cc569824939211c0edd00e6d9",
            "train_data.rda": "7b127f32adf46bef281fa4aebc506f95792963b8061174bf692bcf780ac82c3b",
            "train_tag.rda": "ffba75ad8a5775f608f81e57428b0a6361342ed9813797cbdd907546df144162",
        },
    ),
}


def download(method: str, outdir: Path, server: str) -> Path:
    """Nothing is written until every file of the method has passed its checksum."""
    tables, contents = PUBLISHED[method], {}
    for name, checksum in tables.checksums.items():
        url = f"{server.rstrip('/')}/{tables.folder}/{name}"
        try:
            with urlopen(url, timeout=60) as reply:
                contents[name] = reply.read(_LARGEST_FILE)
        except (OSError, ValueError) as error:
            raise InputError(f"{url} could not be fetched: {error}") from None
        if hashlib.sha256(contents[name]).hexdigest() != checksum:
            raise InputError(f"{url} is not the file that the authors published: its SHA-256 differs")
    for name, content in contents.items():
        with whole_file(outdir / method / name) as draft:
            draft.write_bytes(content)
    return outdir / method
