"""Makes large inputs for timing, from real cells and tumours. They are kept in build/inputs."""

from functools import cache
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from isal import igzip
from scipy import sparse

from leukoflow.store.hdf5 import write_sparse
from training.data import DATA

FOLDER = Path(__file__).parents[1] / "build" / "inputs"
EXAMPLES = Path(__file__).parents[1] / "examples"


@cache
def _real_cells() -> tuple[sparse.csr_matrix, list[str]]:
    """996 blood cells on 33,538 genes, with 1,100 genes a cell. No model was trained on them."""
    with h5py.File(DATA / "native/single_cell/cellranger_v3_h5/pbmc_1k_v2_filtered_feature_bc_matrix.h5") as file:
        arrays = [file[f"matrix/{name}"][:] for name in ("data", "indices", "indptr")]
        names = list(anndata.utils.make_index_unique(pd.Index(file["matrix/features/name"][:].astype(str))))
    return sparse.csr_matrix(
        tuple(arrays), shape=(len(arrays[2]) - 1, len(names)), dtype=np.float32
    ).sorted_indices(), names


def cells(count: int, form: str, seed: int = 0) -> Path:
    """`form` is csr.h5ad, csc.h5ad, cellranger.h5, mtx or csv.gz."""
    path = FOLDER / f"{count}_{seed}_{form}"
    if path.exists():
        return path
    FOLDER.mkdir(parents=True, exist_ok=True)
    real, genes = _real_cells()
    picks = np.random.default_rng(seed).integers(real.shape[0], size=count)
    barcodes = [f"cell{number}" for number in range(count)]
    by_cell = (real[picks[start : start + 5000]] for start in range(0, count, 5000))
    if form.endswith(".h5ad"):
        small = form == "csr.h5ad" and count <= 100_000
        described = pd.DataFrame(index=barcodes), pd.DataFrame(index=genes)
        anndata.AnnData(real[picks] if small else None, *described).write_h5ad(path, compression="gzip")
        if not small:
            by_gene = (real[:, start : start + 200][picks].tocsc() for start in range(0, len(genes), 200))
            with h5py.File(path, "a") as file:
                group = file.create_group("X")
                group.attrs.update(
                    {"encoding-type": f"{form[:3]}_matrix", "encoding-version": "0.1.0", "shape": (count, len(genes))}
                )
                write_sparse(group, by_cell if form == "csr.h5ad" else by_gene, shuffle=False)
    elif form == "cellranger.h5":
        with h5py.File(path, "w") as file:
            write_sparse(file.create_group("matrix"), by_cell, (np.int32, np.int64))
            file["matrix/shape"] = (len(genes), count)
            file["matrix/barcodes"] = np.array(barcodes, dtype="S")
            file["matrix/features/name"] = np.array(genes, dtype="S")
    elif form == "mtx":
        _write_matrix_market(path, real, picks, genes, barcodes)
    else:
        _write_text(path, real[picks].T.astype(np.int32).tocsr(), genes, barcodes)
    return path


def _write_matrix_market(
    folder: Path, real: sparse.csr_matrix, picks: np.ndarray, genes: list[str], barcodes: list[str]
) -> None:
    folder.mkdir()
    for name, lines in (("features", (f"{gene}\t{gene}\tGene Expression" for gene in genes)), ("barcodes", barcodes)):
        (folder / f"{name}.tsv.gz").write_bytes(igzip.compress("".join(f"{line}\n" for line in lines).encode()))
    with igzip.open(folder / "matrix.mtx.gz", "wb") as file:
        file.write(
            (
                f"%%MatrixMarket matrix coordinate integer general\n{len(genes)} {len(picks)} "
                f"{np.diff(real.indptr)[picks].sum()}\n"
            ).encode()
        )
        for start in range(0, len(picks), 5000):
            block = real[picks[start : start + 5000]].tocoo()
            table = pa.table(
                [block.col + 1, block.row + start + 1, block.data.astype(np.int32)], ["gene", "cell", "count"]
            )
            pyarrow.csv.write_csv(
                table, file, pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", batch_size=1 << 18)
            )


def _write_text(path: Path, by_gene: sparse.csr_matrix, genes: list[str], barcodes: list[str]) -> None:
    with igzip.open(path, "wt") as file:
        file.write(",".join(["gene", *barcodes]) + "\n")
        for gene, row in zip(genes, by_gene, strict=True):
            fields = ["0"] * len(barcodes)
            for cell, count in zip(row.indices.tolist(), row.data.tolist(), strict=True):
                fields[cell] = str(count)
            file.write(f"{gene},{','.join(fields)}\n")


def tumours(count: int) -> Path:
    """A TSV of 20,501 genes by that many samples, named s0, s1 and so on."""
    path = FOLDER / f"{count}_tumours.tsv"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        real = (
            pd.read_parquet(DATA / "cohorts/tcga_coadread/expression.parquet").set_index("gene").astype(float).round(2)
        )
        picks = np.random.default_rng(0).integers(real.shape[1], size=count)
        with path.open("w") as file:
            file.write("\t".join(["gene", *(f"s{number}" for number in range(count))]) + "\n")
            for gene, row in zip(real.index, real.to_numpy().astype(str).astype(object), strict=True):
                file.write("\t".join([gene, *row[picks]]) + "\n")
    return path


def cohort(samples: int, cells_each: int) -> Path:
    """A samplesheet of two groups. Eight distinct files are linked under all the names."""
    folder = FOLDER / f"cohort_{samples}_{cells_each}"
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(samples):
        if not (link := folder / f"s{number}.h5").exists():
            link.hardlink_to(cells(cells_each, "cellranger.h5", seed=number // 2 % 8))
    rows = "".join(f"s{number},s{number}.h5,single_cell,{'ab'[number % 2]}\n" for number in range(samples))
    (folder / "samplesheet.csv").write_text(f"sample,path,assay,group\n{rows}")
    return folder / "samplesheet.csv"


def tumour_cohort(count: int) -> str:
    """The options of `run` for that many tumours, described as real patients are."""
    sheet, metadata = (FOLDER / f"{count}_{name}.csv" for name in ("sheet", "metadata"))
    sheet.write_text(f"sample,path,assay\ntumours,{tumours(count)},bulk\n")
    real = pd.read_csv(DATA / "cohorts/tcga_coadread/samples.tsv", sep="\t").drop(columns="patient")
    drawn = real.sample(count, replace=True, random_state=0)
    drawn.assign(sample=[f"s{number}" for number in range(count)]).to_csv(metadata, index=False)
    return f"--input {sheet} --metadata {metadata}"


def example() -> str:
    """The options of `run` for the example."""
    names = {"input": "samplesheet.csv", "metadata": "metadata.csv", "analysis": "analysis.toml"}
    return " ".join(f"--{option} {EXAMPLES / name}" for option, name in names.items())


def celltypist_model() -> Path:
    if not (path := FOLDER / "celltypist.pkl").exists():
        from benchmarks.celltypist_peer import pickle_model

        FOLDER.mkdir(parents=True, exist_ok=True)
        pickle_model(str(DATA / "peers/celltypist_immune_all_low.npz"), str(path))
    return path
