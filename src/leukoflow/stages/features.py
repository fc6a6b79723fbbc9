"""What both assays do with a file's features: map them to genes, and refuse a file with too few."""

from functools import lru_cache

import numpy as np

from leukoflow.errors import InputError
from leukoflow.genes import GeneMap, map_genes
from leukoflow.readers.matrix import Features
from leukoflow.species import check_human
from leukoflow.store.files import Record


@lru_cache(maxsize=1)  # the samples of a cohort mostly have the same features
def resolve_features(features: Features) -> GeneMap:
    """Antibodies, hashtags, guides and peaks are set aside, so that the antibody CD4 never joins the gene."""
    check_human(features.names, features.ids)
    genes = map_genes(features.names, features.ids, expression_features(features.kinds) if features.kinds else None)
    if not genes.measured:
        raise InputError(
            f"none of its features is a human gene that leukoflow knows (the first is {features.names[0][:60]!r}). It "
            "reads gene symbols, Ensembl ids and Entrez ids"
        )
    return genes


def expression_features(kinds: list[str]) -> list[bool]:
    """CELLxGENE uses the same column name for biotypes, so a column counts only if it is in Cell Ranger's words."""
    if not {"Gene Expression", "Antibody Capture", "Peaks"} & set(kinds):
        return [True] * len(kinds)
    return [kind == "Gene Expression" for kind in kinds]


def describe_genes(genes: GeneMap) -> Record:
    return {
        "genes": len(genes.measured),
        "genes_matched_by": dict(sorted(genes.matched_by.items())),
        "genes_summed": genes.collisions,
    }


def checked_coverage(library: Record, measured: np.ndarray, least: float, whose: str) -> float:
    """The share of a method's genes that a file `measured`. Under the `least`, the file is refused."""
    if measured.mean() < least:
        raise InputError(
            f"{library['file']}: it measures {measured.sum()} of the {whose}'s {len(measured):,} marker genes, and "
            f"{np.ceil(least * len(measured)):.0f} are needed. Give the file with all its genes"
        )
    return round(float(measured.mean()), 3)
