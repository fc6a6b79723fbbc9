"""The HDF5 files that carry a sample's cells between stages, a block at a time."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.errors import reading
from leukoflow.genes import GeneMap
from leukoflow.readers.hdf5_arrays import text
from leukoflow.store.files import Record
from leukoflow.store.hdf5 import hdf5_reader, hdf5_writer, write_text_array


@dataclass(frozen=True)
class Block:
    """Consecutive cells of one library."""

    library: int
    cells: pa.RecordBatch
    values: sparse.csr_array


def with_columns(cells: pa.RecordBatch, **columns: np.ndarray | pa.Array) -> pa.RecordBatch:
    """Adds columns, or replaces those of the same name."""
    return pa.record_batch(dict(zip(cells.schema.names, cells.columns, strict=True)) | columns)


@dataclass(frozen=True)
class BlockFile:
    record: Record
    genes: list[GeneMap]
    """For each library. A column's symbol is empty where it is no gene, or was not measured."""
    blocks: Iterator[Block]


@contextmanager
def block_writer(path: Path, kind: str, record: Record, genes: list[GeneMap]) -> Iterator[Callable[[Block], None]]:
    with hdf5_writer(path, kind, record) as file:
        blocks = file.create_group("blocks")
        for library, features in enumerate(genes):
            write_text_array(file, f"genes/{library}", features.symbols)
            write_text_array(file, f"names/{library}", features.names)
        yield lambda block: _write_block(blocks.create_group(str(len(blocks))), block)


def _compact(values: np.ndarray) -> np.ndarray:
    """Counts and normalised values mostly fit 16 bits exactly."""
    with np.errstate(over="ignore", invalid="ignore"):
        smaller = (values.astype(dtype) for dtype in (np.uint16, np.float16))
        return next((small for small in smaller if np.array_equal(small, values)), values)


def _write_block(group: h5py.Group, block: Block) -> None:
    values = block.values
    group["data"] = _compact(values.data)
    group["indices"] = values.indices.astype(np.min_scalar_type(values.shape[1]))
    group["indptr"] = values.indptr
    group.attrs.update({"library": block.library, "columns": json.dumps(block.cells.schema.names)})
    for name, column in zip(block.cells.schema.names, block.cells.columns, strict=True):
        if pa.types.is_string(column.type):
            write_text_array(group, f"cells/{name}", column.to_pylist())
        else:
            group[f"cells/{name}"] = column.to_numpy(zero_copy_only=False)


@contextmanager
def read_blocks(path: Path, kind: str) -> Iterator[BlockFile]:
    def blocks() -> Iterator[Block]:
        with reading(path):
            for number in range(len(file["blocks"])):
                group = file[f"blocks/{number}"]
                library, stored = int(group.attrs["library"]), group["cells"]
                names = json.loads(group.attrs["columns"])
                cells = pa.record_batch(
                    {n: text(stored[n]) if stored[n].dtype.kind == "S" else stored[n][:] for n in names}
                )
                arrays = group["data"][:].astype(np.float32), group["indices"][:].astype(np.int32), group["indptr"][:]
                values = sparse.csr_array(arrays, shape=(len(cells), len(genes[library].symbols)))
                values.check_format()
                yield Block(library, cells, values)

    with hdf5_reader(path, kind) as (file, record):
        genes = [
            GeneMap(text(file[f"genes/{library}"]).to_pylist(), names=text(file[f"names/{library}"]).to_pylist())
            for library in range(len(file["genes"]))
        ]
        yield BlockFile(record, genes, blocks())
