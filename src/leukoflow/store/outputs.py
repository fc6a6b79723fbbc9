"""Keeps a results folder true to its latest run, without touching what others put there."""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leukoflow.errors import InputError, listing
from leukoflow.store.files import write_text

MANIFEST = "pipeline_info/files.json"
WORK = ".leukoflow"


def write_manifest(outdir: Path, names: list[str]) -> None:
    write_text(outdir / MANIFEST, json.dumps(sorted(set(names)), indent=0) + "\n")


def _listed(outdir: Path) -> set[str]:
    """What a run wrote here. A name that leads out of the folder is not ours."""
    names = json.loads((outdir / MANIFEST).read_bytes()) if (outdir / MANIFEST).exists() else []
    return {name for name in names if (outdir / name).parent.resolve().is_relative_to(outdir.resolve())}


@contextmanager
def claim_folder(outdir: Path, inputs: list[Path]) -> Iterator[Path]:
    """Gives a hidden folder to write the results and their manifest in.

    They replace the last run's when all is done.
    """
    staging, ours = outdir / WORK / "staging", _listed(outdir)
    if read := [name for name in ours if (outdir / name).resolve() in {path.resolve() for path in inputs}]:
        raise InputError(f"{listing(read)} in {outdir} is both an input and an earlier result. Choose another --outdir")
    staging.parent.mkdir(parents=True, exist_ok=True)
    with (staging.parent / "lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another run is writing to {outdir}") from None
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            _publish(staging, outdir, ours)
        finally:
            shutil.rmtree(staging)


def _publish(staging: Path, outdir: Path, old: set[str]) -> None:
    new = _listed(staging)
    if others := sorted(name for name in new - old if (outdir / name).exists()):
        raise InputError(
            f"{outdir} holds {listing(others)}, which leukoflow did not write and would overwrite. Move it, or choose "
            "another --outdir"
        )
    # The report goes first and comes back last, so that a folder with a report is a whole one.
    write_manifest(outdir, [*old, *new])
    for name in ["report.html", *old - new]:
        (outdir / name).unlink(missing_ok=True)
    (outdir / "statistics").mkdir(exist_ok=True)
    for name in [*sorted(new - {"report.html"}), MANIFEST, "report.html"]:
        (outdir / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(outdir / name)
