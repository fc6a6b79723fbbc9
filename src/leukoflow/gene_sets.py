"""Gene sets in GMT files, the built-in ones included."""

from pathlib import Path

from leukoflow.genes import map_genes

BUILT_IN = {name: Path(__file__).parent / "data" / f"{name}.gmt" for name in ("hallmark", "reactome")}


def read_gene_sets(path: Path) -> dict[str, list[str]]:
    """Each set's genes, as current symbols."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    names = sorted({gene for row in rows for gene in row[2:]})
    symbols = dict(zip(names, map_genes(names).symbols, strict=True))
    return {row[0]: sorted({symbols[gene] for gene in row[2:]} - {""}) for row in rows}
