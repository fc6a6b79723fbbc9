"""Runs a cohort on one machine: the samples side by side, then the gather."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from leukoflow.errors import InputError
from leukoflow.readers.samplesheet import Entry, check_files_exist
from leukoflow.stages.classify import label_blocks
from leukoflow.stages.plan import Plan
from leukoflow.stages.qc import Sample, checksums
from leukoflow.stages.summarise import summarise_blocks
from leukoflow.store.cell_model import load_cell_model
from leukoflow.store.files import Record, write_text


def run_cohort(plan: Plan, outdir: Path, model: Path | None, threads: int, advance: Callable[[], None]) -> Record:
    check_files_exist(plan.entries)
    load_cell_model(model)
    outdir.mkdir(parents=True, exist_ok=True)
    workers = min(threads, len(plan.entries))
    with TemporaryDirectory(dir=outdir, prefix=".leukoflow") as scratch:
        with ProcessPoolExecutor(workers) as pool:
            jobs = [
                pool.submit(_run_sample, entry, plan, model, Path(scratch), outdir, threads // workers)
                for entry in plan.entries
            ]
            for job in as_completed(jobs):
                job.result()
                advance()
        from leukoflow.stages.report import report

        return report(plan, Path(scratch), outdir)


def _run_sample(entry: Entry, plan: Plan, model: Path | None, results: Path, outdir: Path, threads: int) -> None:
    sources = [row.source() for row in entry.libraries]
    try:
        with ExitStack() as stack:
            sample = Sample.open(sources, plan.cell_options, threads, stack)
            record, blocks = label_blocks(sample, load_cell_model(model), threads)
            record["checksums"] = checksums(sources)
            cells = outdir / "cells" / f"{entry.file_name}.tsv.gz"
            summarise_blocks(blocks, record, sample.genes(), cells, results / f"{entry.key}.summary.h5")
    except InputError as error:
        write_text(results / f"{entry.key}.failed.txt", str(error))
