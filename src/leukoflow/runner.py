"""Runs a cohort on one machine: the samples side by side, then the gather."""

import hashlib
import json
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from leukoflow.cohort.gather import gather
from leukoflow.errors import InputError, reading
from leukoflow.processes import in_processes
from leukoflow.readers.samplesheet import Entry, check_files_exist
from leukoflow.stages.bulk.job import BulkJob
from leukoflow.stages.bulk.qc import Bulk, open_table
from leukoflow.stages.compare import answer_cohort, read_statistics, write_statistics
from leukoflow.stages.plan import Plan
from leukoflow.stages.report import report
from leukoflow.stages.single_cell.label_samples import label_sample
from leukoflow.stages.single_cell.qc import checksums
from leukoflow.stages.single_cell.summarise import publish
from leukoflow.store import models
from leukoflow.store.abundance import read_abundance
from leukoflow.store.bulk_tables import write_expression
from leukoflow.store.files import Record, sha256, write_text
from leukoflow.store.layout import ENDINGS, entry_file
from leukoflow.store.model_folder import BUILT_IN
from leukoflow.store.outputs import WORK, claim_folder
from leukoflow.store.tables import write_table


@dataclass(frozen=True)
class Run:
    plan: Plan
    outdir: Path
    folders: dict[str, Path]
    """The user's models and signatures, by what each is for."""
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

    def _roles(self, entry: Entry) -> list[str]:
        """What the folders are for that this entry could use."""
        if entry.assay == "bulk":
            return ["immucellai"] if self.plan.bulk_options.bulk_method == "immucellai" else ["bulk", "response"]
        return ["immunic"] if self.plan.cell_options.cell_method == "immunic" else ["single_cell"]

    @cached_property
    def cell_model(self) -> models.CellMethod:
        return models.cell_method(
            self.plan.cell_options.cell_method, self.folders.get("single_cell") or self.folders.get("immunic")
        )

    @cached_property
    def bulk_models(self) -> tuple[models.BulkMethod, models.ResponseMethod]:
        method = self.plan.bulk_options.bulk_method
        signature = self.folders.get("immucellai")
        shares, response = (signature or self.folders.get(role) for role in ("bulk", "response"))
        return models.bulk_method(method, shares), models.response_method(method, response)

    def _file(self, entry: Entry, kind: str) -> Path:
        return entry_file(self.work, entry.key, kind)

    def _estimate(self, entries: list[Entry], sources: list[Path | Bulk], threads: int) -> None:
        job = BulkJob(self.plan.bulk_options, self.tx2gene, threads)
        model, response_model = self.bulk_models
        for entry, result in zip(entries, job.deconvolve(sources, model), strict=True):
            result.write(self._file(entry, "bulk"), None)
        try:
            for entry, table in zip(entries, job.predict_response(sources, response_model), strict=True):
                write_table(self._file(entry, "response"), table, "response", {"model": response_model.digest})
        except InputError as error:
            for entry in entries:
                write_text(self._file(entry, "unscored"), str(error))

    def _process_bulk(self, entry: Entry, sums: list[str], threads: int) -> None:
        """ImmuCellAI's scores depend on the other samples, so for it this stops at normalise."""
        with ExitStack() as stack:
            table = open_table(
                Path(entry.libraries[0].path), self.plan.bulk_options, self.tx2gene, entry.sample, threads, stack
            )
            table.record["checksums"] = sums
            if self.plan.bulk_options.bulk_method == "immucellai":
                write_expression(
                    self._file(entry, "normalised"),
                    BulkJob(self.plan.bulk_options, None, threads).prepare(table, self.bulk_models[0]),
                )
            else:
                self._estimate([entry], [table], threads)

    def execute(self, threads: int, advance: Callable[[], None], warn: Callable[[str], None]) -> Record:
        entries = self.plan.entries
        check_files_exist(entries)
        if unused := self.folders.keys() - {role for entry in entries for role in self._roles(entry)}:
            raise InputError(
                f"{self.folders[role := unused.pop()]} is for {role}, which no sample of this run uses. A signature "
                "needs its method"
            )
        inputs = [
            Path(path) for entry in entries for row in entry.libraries for path in (row.path, row.demux_table) if path
        ]
        with claim_folder(self.outdir, inputs) as staging:
            self.work.mkdir(exist_ok=True)
            # Bulk tables are quick and name their own samples, so faults in the metadata show before the long work.
            self._scatter([entry for entry in entries if entry.assay == "bulk"], threads, advance)
            if waiting := [entry for entry in entries if self._file(entry, "normalised").exists()]:
                self._estimate(waiting, [self._file(entry, "normalised") for entry in waiting], threads)
            for fault in self.plan.early_faults([(entry, self._samples_of(entry)) for entry in entries]):
                warn(fault)
            self._scatter([entry for entry in entries if entry.assay != "bulk"], threads, advance)
            return self._gather(staging)

    def _gather(self, staging: Path) -> Record:
        cohort = gather(self.plan.entries, self.work)
        write_statistics(answer_cohort(self.plan, cohort, self.work, self.gmt), staging)
        for entry, _ in cohort.members:
            if entry.assay == "single_cell":
                publish(self._file(entry, "cells"), self._file(entry, "single_cell"), staging, entry.file_name)
        keys = {entry.key for entry in self.plan.entries}
        for path in self.work.iterdir():
            if path.is_file() and path.name.partition(".")[0] not in keys | {"lock"}:
                path.unlink()
        return report(self.plan, cohort, read_statistics(staging / "statistics"), staging)

    def _samples_of(self, entry: Entry) -> list[str]:
        table = self._file(entry, "bulk")
        return list(read_abundance(table).table["sample"].to_pylist()) if table.exists() else [entry.sample]

    def _scatter(self, entries: list[Entry], threads: int, advance: Callable[[], None]) -> None:
        for entry, survived in in_processes(self._process, entries, threads):
            if not survived:
                write_text(self._file(entry, "failed"), "its process was killed, perhaps for want of memory")
            advance()

    def _fingerprint(self, entry: Entry, sums: list[str]) -> str:
        """Changes when anything that shapes the entry's result does."""
        bulk = entry.assay == "bulk"
        digests = [model.digest for model in (self.bulk_models if bulk else [self.cell_model])]
        options = asdict(self.plan.bulk_options if bulk else self.plan.cell_options)
        files = [*digests, sha256([self.tx2gene] if bulk and self.tx2gene else [])]
        return hashlib.sha256(
            json.dumps([self.code, files, options, sums, [asdict(row) for row in entry.libraries]]).encode()
        ).hexdigest()

    def _process(self, entry: Entry, threads: int) -> None:
        sources = [row.source() for row in entry.libraries]
        done = self.work / f"{entry.key}.done"
        own = [done, *(self._file(entry, kind) for kind in ENDINGS)]
        try:
            with reading(sources[0].path):
                sums = checksums(sources)
            fingerprint = self._fingerprint(entry, sums)
            if done.exists() and done.read_text() == fingerprint:
                return
            _remove(own)
            if entry.assay == "bulk":
                self._process_bulk(entry, sums, threads)
            else:
                label_sample(sources, self.work, entry.key, self.plan.cell_options, self.cell_model, sums, threads)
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
            write_text(self._file(entry, "failed"), cause)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
