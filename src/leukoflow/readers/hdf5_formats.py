"""The layouts of Cell Ranger, AnnData and Loom files."""

from collections.abc import Callable
from functools import partial

import h5py
import pyarrow as pa

from leukoflow.errors import InputError, listing
from leukoflow.readers.hdf5_arrays import stored_sparse, text
from leukoflow.readers.layers import Axis, Layer, Stored, stored_dense


def layers_of(file: h5py.File) -> tuple[str, list[Layer]]:
    """The file's format, and every matrix in it."""
    if "obs" in file and "var" in file:
        return "h5ad", _anndata(file)
    if "row_attrs" in file and "matrix" in file:
        return "loom", _loom(file)
    genomes = {name: node for name, node in file.items() if isinstance(node, h5py.Group) and "barcodes" in node}
    if not genomes:
        raise InputError(f"it is HDF5, but not Cell Ranger's, h5ad or loom. It holds {listing(file)}")
    human = {name: group for name, group in genomes.items() if name.lower().startswith(("hg", "grch"))}
    return "Cell Ranger h5", [_cell_ranger(name, group) for name, group in (human or genomes).items()]


def _listed(dataset: h5py.Dataset, field: str | None = None) -> list[str]:
    return list(text(dataset, field).to_pylist())


def _cell_ranger(name: str, group: h5py.Group) -> Layer:
    if "features" in group:
        names = group["features/name"]
        described = {"gene_ids": "features/id", "feature_types": "features/feature_type"}
    else:
        names, described = group["gene_names"], {"gene_ids": "genes"}
    columns = {column: partial(_listed, group[key]) for column, key in described.items() if key in group}
    features, cells = (int(size) for size in group["shape"][:])
    return Layer(
        name,
        Axis(text(group["barcodes"]), {}),
        Axis(text(names), dict(columns)),
        stored_sparse(group, (cells, features)),
    )


def _loom(file: h5py.File) -> list[Layer]:
    def axis(group: h5py.Group, size: int, *keys: str) -> Axis:
        key = next((key for key in keys if key in group), None)
        names = text(group[key]) if key else pa.array(map(str, range(1, size + 1)), pa.string())
        return Axis(names, {name: partial(_listed, column) for name, column in group.items()})

    genes, cells = file["matrix"].shape
    by_cell = axis(file["col_attrs"], cells, "CellID", "obs_names", "cell_names", "CellName")
    by_gene = axis(file["row_attrs"], genes, "Gene", "var_names", "gene_names", "GeneName", "Accession")
    matrices = {"matrix": file["matrix"], **file.get("layers", {})}
    return [Layer(name, by_cell, by_gene, _dense(matrix, transposed=True)) for name, matrix in matrices.items()]


def _dense(dataset: h5py.Dataset, transposed: bool = False) -> Stored:
    return stored_dense(dataset.shape, lambda start, stop: dataset[start:stop], transposed)


def _anndata(file: h5py.File) -> list[Layer]:
    cells, genes = _frame(file, "obs"), _frame(file, "var")
    places = {"X": ("X", genes)} | {name: (f"layers/{name}", genes) for name in file.get("layers", ())}
    for matrix, described in (("raw/X", "raw/var"), ("raw.X", "raw.var")):
        if matrix in file:
            places["raw.X"] = matrix, _frame(file, described)
    return [
        Layer(name, cells, features, _anndata_matrix(file[key]))
        for name, (key, features) in places.items()
        if key in file and file[key].attrs.get("encoding-type") != "null"
    ]


def _anndata_matrix(node: h5py.Group | h5py.Dataset) -> Stored:
    if isinstance(node, h5py.Dataset):
        return _dense(node)
    rows, columns = (int(size) for size in node.attrs.get("shape", node.attrs.get("h5sparse_shape")))
    by_column = "csc" in str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
    return stored_sparse(node, (columns, rows), transposed=True) if by_column else stored_sparse(node, (rows, columns))


def _frame(file: h5py.File, key: str) -> Axis:
    node = file[key]
    columns: dict[str, Callable[[], list[str]]] = {}
    if isinstance(node, h5py.Dataset):  # before anndata 0.7: a record array, with its categories under uns
        index, *fields = node.dtype.names
        for name in fields:
            categories = file.get(f"uns/{name}_categories")
            columns[name] = (
                partial(_decoded, node.fields(name), categories) if categories else partial(_listed, node, name)
            )
        return Axis(text(node, index), columns)
    index = node.attrs.get("_index", "_index")
    columns = {name: partial(_filled, node[name]) for name in node if name not in (index, "__categories")}
    return Axis(_column(node[index]), columns)


def _decoded(codes: h5py.Dataset, categories: h5py.Dataset) -> list[str]:
    names = [*_column(categories).to_pylist(), ""]  # code -1 means missing
    return [names[code] for code in codes[:].tolist()]


def _filled(node: h5py.Group | h5py.Dataset) -> list[str]:
    return list(_column(node).to_pylist())


def _column(node: h5py.Group | h5py.Dataset) -> pa.Array:
    if isinstance(node, h5py.Dataset):
        if "categories" in node.attrs:
            return pa.array(_decoded(node, node.file[node.attrs["categories"]]), pa.string())
        return text(node)
    if "codes" in node:
        return pa.array(_decoded(node["codes"], node["categories"]), pa.string())
    values, missing = text(node["values"]), node["mask"][:]
    if missing.any():
        return pa.array(["" if gone else value for value, gone in zip(values.to_pylist(), missing, strict=True)])
    return values
