"""What keeps memory flat and tasks within their cores, beside SciPy, h5py and pandas."""

import threading
import time
from contextlib import ExitStack

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from leukoflow.cell_types import State
from leukoflow.parallel import in_order
from leukoflow.readers.hdf5_arrays import Chunked
from leukoflow.readers.spill import Segment, Spill
from leukoflow.store.hdf5 import GzipRows
from leukoflow.store.summary import DrawnCells, Profile, Summary, read_pseudobulk, write_summary
from leukoflow.store.tables import write_table
from tests.helpers import read_tsv


@pytest.mark.parametrize("seed", range(6))
def test_a_spill_gives_back_any_entries(seed):
    """Cells, features and values on both sides of what 16 bits hold, in segments of either kind."""
    rng = np.random.default_rng(seed)
    shape = 140_000, rng.choice([300, 90_000])
    parts = []
    for size, top in ((4000, 9), (0, 9), (3000, 70_000), (3000, 2.5)):
        cells = rng.integers(rng.integers(60_000), shape[0], size=size)
        values = rng.integers(1, 10, size=size) * np.float32(top)
        parts.append((np.sort(cells) if seed % 2 else cells, rng.integers(shape[1], size=size), values))
    cells, features, values = map(np.concatenate, zip(*parts, strict=True))
    expected = sparse.coo_array((values, (cells, features)), shape=shape).tocsr()
    with ExitStack() as stack:
        spill = Spill((Segment(*part) for part in parts), stack)
        np.testing.assert_array_equal(spill.entries(shape[0]), np.bincount(cells, minlength=shape[0]))
        for start in (0, 65_000, 65_536, 123_616, *rng.integers(120_000, size=3)):
            stop = start + rng.choice([1, 1000, 16_384])
            assert (spill.rows(start, stop, shape[1]) != expected[start:stop]).nnz == 0


@pytest.mark.parametrize("chunk", [(7,), (1, 5), (3, 5)])
@pytest.mark.parametrize("shuffle", [True, False])
def test_hdf5_reads_the_chunks_that_we_compress(tmp_path, chunk, shuffle):
    values = np.random.default_rng(0).random((45, *chunk[1:]), dtype=np.float32)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        dataset = GzipRows(file, "values", values.dtype, chunk, shuffle)
        for part in np.split(values, [0, 2, 4, 21, 21, 40]):
            dataset.extend(part)
    with h5py.File(tmp_path / "a.h5") as file:
        np.testing.assert_array_equal(file["values"][:], values)
        np.testing.assert_array_equal(Chunked(file["values"]).read(8, 45), values[8:])


def test_pseudobulk_has_the_genes_that_all_samples_measured(tmp_path):
    rng, expected = np.random.default_rng(0), []
    states = [State("B", "B_naive"), State("NK"), State("B")]
    for number, genes in enumerate(["A B CC D ZZZ", "B CC D E", "A B CC D ZZZ", "AA B C D"]):
        genes = genes.split()
        counts = rng.integers(50, size=(3, len(genes))).astype(np.float32)
        profile = Profile(genes, counts, counts, DrawnCells({}, sparse.csr_array((0, len(genes)))))
        write_summary(tmp_path / f"{number}.h5", Summary({}, states, np.ones(3)), profile)
        expected.append(pd.Series(counts[0] + counts[2], genes))
    counts, genes = read_pseudobulk(sorted(tmp_path.iterdir()), "B")
    assert genes == ["B", "D"]
    np.testing.assert_array_equal(counts, pd.concat(expected, axis=1, join="inner").T)


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_workers_and_their_caller_keep_to_the_threads(threads):
    busy, seen = set(), []

    def work(item):
        busy.add(threading.get_ident())
        time.sleep(0.001)
        seen.append(len(busy))
        busy.remove(threading.get_ident())
        return item

    assert list(map(work, in_order(work, map(work, range(30)), threads))) == list(range(30))
    assert max(seen) <= threads


@pytest.mark.parametrize("start", "=+-@")
def test_a_formula_is_found_in_any_batch(tmp_path, start):
    texts = ["a", None, ""] * 7000 + [f"{start}1", "a"]
    write_table(tmp_path / "a.tsv", pa.table({"text": texts, "number": [-1] * len(texts)}), "cells")
    assert read_tsv(tmp_path / "a.tsv").iloc[-2].tolist() == [f"'{start}1", -1]
