"""Runs a cohort on one machine: the samples side by side, then the gather."""

import hashlib
import json
import os
import shutil
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, dataclass
from functools import cached_property
from multiprocessing import parent_process
from pathlib import Path

from leukoflow.errors import InputError
from leukoflow.readers.matrix import reading
from leukoflow.readers.samplesheet import ENDINGS, Entry, check_files_exist
from leukoflow.stages.bulk_job import run_bulk
from leukoflow.stages.label_samples import label_sample
from leukoflow.stages.plan import Plan
from leukoflow.stages.qc import checksums
from leukoflow.store.abundance import read_abundance
from leukoflow.store.cell_model import load_cell_model
from leukoflow.store.files import Record, sha256, whole_file, write_text
from leukoflow.store.model_folder import BUILT_IN
from leukoflow.store.outputs import WORK, claim_folder


@dataclass(frozen=True)
class Run:
    plan: Plan
    outdir: Path
    models: dict[str, Path]
    tx2gene: Path | None
    gmt: Path | None

    @property
    def work(self) -> Path:
        """Each entry's finished result, kept so that a later run need not redo it."""
        return self.outdir / WORK

    @cached_property
    def code(self) -> str:
        package = Path(__file__).parent
        return sha256([*sorted(package.rglob("*.py")), BUILT_IN / "yardstick" / "model.json"])

    def execute(self, threads: int, advance: Callable[[], None], warn: Callable[[str], None]) -> Record:
        entries = self.plan.entries
        check_files_exist(entries)
        if unused := {"single_cell" if kind == "single_cell" else "bulk" for kind in self.models} - {
            entry.assay for entry in entries
        }:
            raise InputError(f"--model is for {unused.pop()} samples, and the samplesheet has none")
        inputs = [
            Path(path) for entry in entries for row in entry.libraries for path in (row.path, row.demux_table) if path
        ]
        with claim_folder(self.outdir, inputs) as staging:
            self.work.mkdir(exist_ok=True)
            # Bulk tables are quick and name their own samples, so faults in the metadata show before the long work.
            self._scatter([entry for entry in entries if entry.assay == "bulk"], threads, advance)
            for fault in self.plan.early_faults([(entry, self._samples_of(entry)) for entry in entries]):
                warn(fault)
            self._scatter([entry for entry in entries if entry.assay != "bulk"], threads, advance)
            return self._gather(staging)

    def _gather(self, staging: Path) -> Record:
        from leukoflow.cohort.gather import gather
        from leukoflow.stages.compare import answer_cohort, read_statistics, write_statistics
        from leukoflow.stages.report import report

        cohort = gather(self.plan.entries, self.work)
        write_statistics(answer_cohort(self.plan, cohort, self.work, self.gmt), staging)
        for entry, _ in cohort.members:
            for name, ending in zip(entry.published(), (ENDINGS["cells"], ENDINGS["single_cell"]), strict=False):
                with whole_file(staging / name) as draft:
                    shutil.copyfile(self.work / f"{entry.key}{ending}", draft)
        keys = {entry.key for entry in self.plan.entries}
        for path in self.work.iterdir():
            if path.is_file() and path.name.partition(".")[0] not in keys | {"lock"}:
                path.unlink()
        return report(self.plan, cohort, read_statistics(staging / "statistics"), staging)

    def _samples_of(self, entry: Entry) -> list[str]:
        table = self.work / f"{entry.key}{ENDINGS['bulk']}"
        return list(read_abundance(table).table["sample"].to_pylist()) if table.exists() else [entry.sample]

    def _scatter(self, entries: list[Entry], threads: int, advance: Callable[[], None]) -> None:
        """A killed worker takes the pool with it. Its neighbours are then tried alone, so that only the culprit is lost."""
        if not (workers := min(threads, len(entries))):
            return
        pool, lost = ProcessPoolExecutor(workers, initializer=_adopt, initargs=(self,)), []
        try:
            jobs = {pool.submit(_work_on, entry, threads // workers): entry for entry in entries}
            for job in as_completed(jobs):
                if isinstance(job.exception(), BrokenProcessPool):
                    lost.append(jobs[job])
                else:
                    job.result()
                    advance()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if len(entries) == 1 and lost:
            write_text(
                self.work / f"{lost[0].key}{ENDINGS['failed']}", "its process was killed, perhaps for want of memory"
            )
            advance()
        elif lost:
            lost.sort(key=entries.index)
            for some in ([entry] for entry in lost[: workers + 1]):
                self._scatter(some, threads, advance)
            self._scatter(lost[workers + 1 :], threads, advance)

    def _fingerprint(self, entry: Entry, sums: list[str]) -> str:
        """Changes when anything that shapes the entry's result does."""
        bulk = entry.assay == "bulk"
        models = [
            (self.models.get(kind) or BUILT_IN / kind) / "model.json"
            for kind in (("bulk", "response") if bulk else ("single_cell",))
        ]
        options = asdict(self.plan.bulk_options if bulk else self.plan.cell_options)
        files = sha256([*models, *([self.tx2gene] if bulk and self.tx2gene else [])])
        return hashlib.sha256(
            json.dumps([self.code, files, options, sums, [asdict(row) for row in entry.libraries]]).encode()
        ).hexdigest()

    def process(self, entry: Entry, threads: int) -> None:
        sources, stem = [row.source() for row in entry.libraries], self.work / entry.key
        done = Path(f"{stem}.done")
        own = [done, *(Path(f"{stem}{ending}") for ending in ENDINGS.values())]
        try:
            with reading(sources[0].path):
                sums = checksums(sources)
                fingerprint = self._fingerprint(entry, sums)
            if done.exists() and done.read_text() == fingerprint:
                return
            _remove(own)
            if entry.assay == "bulk":
                run_bulk(
                    sources[0].path,
                    entry.sample,
                    stem,
                    self.plan.bulk_options,
                    self.tx2gene,
                    self.models,
                    sums,
                    threads,
                )
            else:
                label_sample(
                    sources,
                    stem,
                    self.plan.cell_options,
                    load_cell_model(self.models.get("single_cell")),
                    sums,
                    threads,
                )
            write_text(done, fingerprint)
        except OSError:
            raise  # a full disk would fail every sample
        except Exception as error:
            _remove(own)
            cause = (
                str(error)
                if isinstance(error, InputError)
                else f"it crashed: {traceback.format_exception_only(error)[-1]}"
            )
            write_text(Path(f"{stem}{ENDINGS['failed']}"), cause)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


_RUN: list[Run] = []
"""In a worker, the run that it serves. Sending it with each entry would cost time with the square of the cohort."""


def _adopt(run: Run) -> None:
    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    _RUN.append(run)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work_on(entry: Entry, threads: int) -> None:
    _RUN[0].process(entry, threads)
