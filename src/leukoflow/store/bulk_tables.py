"""The HDF5 files that carry bulk samples between stages."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leukoflow.genes import GeneMap
from leukoflow.readers.bulk import BulkTable
from leukoflow.readers.hdf5_arrays import text
from leukoflow.readers.matrix import Features
from leukoflow.store.files import Record
from leukoflow.store.hdf5 import hdf5_reader, hdf5_writer, write_text_array

TABLE, EXPRESSION = "bulk table", "bulk expression"


@dataclass(frozen=True)
class Expression:
    """Samples by a model's genes, on a linear scale, with gene length corrected for."""

    samples: list[str]
    genes: list[str]
    measured: np.ndarray
    values: np.ndarray
    record: Record

    def on(self, genes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The values of some of the genes, and which were measured."""
        position = {gene: column for column, gene in enumerate(self.genes)}
        columns = [position[gene] for gene in genes]
        return self.values[:, columns], self.measured[columns]


def write_bulk_table(path: Path, table: BulkTable, genes: GeneMap, record: Record) -> None:
    with hdf5_writer(path, TABLE, record) as file:
        for name, texts in {"samples": table.samples, "names": genes.names, "genes": genes.symbols}.items():
            write_text_array(file, name, texts)
        values = file.create_dataset("values", (len(genes.symbols), len(table.samples)), dtype=np.float32)
        for rows, block in table.row_blocks():
            values[rows] = block


@contextmanager
def read_bulk_table(path: Path) -> Iterator[tuple[BulkTable, GeneMap, Record]]:
    with hdf5_reader(path, TABLE) as (file, record):
        samples, names, genes = (text(file[name]).to_pylist() for name in ("samples", "names", "genes"))
        yield BulkTable(samples, Features(names), file["values"], {}), GeneMap(genes, names=names), record


def write_expression(path: Path, expression: Expression) -> None:
    with hdf5_writer(path, EXPRESSION, expression.record) as file:
        write_text_array(file, "samples", expression.samples)
        write_text_array(file, "genes", expression.genes)
        file["measured"], file["values"] = expression.measured, expression.values


def read_expression(path: Path) -> Expression:
    with hdf5_reader(path, EXPRESSION) as (file, record):
        samples, genes = (text(file[name]).to_pylist() for name in ("samples", "genes"))
        return Expression(samples, genes, file["measured"][:], file["values"][:], record)
