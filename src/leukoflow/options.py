"""Every option that shapes a result, with its default. The command line and the Nextflow schema are made from these."""

from dataclasses import dataclass, field, fields
from typing import Any

from leukoflow.errors import InputError, listing


def option(
    default: Any, kind: type | tuple[str, ...], text: str, low: float | None = None, high: float | None = None
) -> Any:
    """`kind` is the value's type, or its choices."""
    return field(default=default, metadata={"kind": kind, "help": text, "low": low, "high": high})


@dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for spec in fields(self):
            value, kind, low, high = getattr(self, spec.name), *(spec.metadata[key] for key in ("kind", "low", "high"))
            if value is None:
                continue
            if isinstance(kind, tuple) and value not in kind:
                raise InputError(f"{spec.name} must be one of {listing(kind, 12)}, not {value!r}")
            if (low is not None and not value >= low) or (high is not None and not value <= high):
                bounds = f"at least {low}" if high is None else f"between {low} and {high}"
                raise InputError(f"{spec.name} must be {bounds}, not {value!r}")


@dataclass(frozen=True)
class CellOptions(Options):
    """How to read a single-cell matrix, and which cells are too poor to label. None means: decide from the data."""

    min_counts: int = option(100, int, "Cells with fewer counts are low_quality. Applies to counts only.", low=0)
    min_genes: int = option(
        100,
        int,
        "Cells with fewer genes are low_quality. Lowered in proportion when under 10,000 genes are measured.",
        low=0,
    )
    max_mito: float = option(
        80.0, float, "Cells with a higher percentage of mitochondrial counts are low_quality.", 0, 100
    )
    layer: str | None = option(None, str, "The matrix to read from an h5ad or loom file: X, raw.X or a layer's name.")
    genes_in: str | None = option(None, ("rows", "columns"), "Which side of the matrix holds the genes.")
    scale: str | None = option(
        None,
        ("counts", "linear", "log", "log2", "log10"),
        "The scale of single-cell values. The logs are of value + 1.",
    )
    droplets: str | None = option(None, ("filtered", "unfiltered"), "Whether the matrix still holds empty droplets.")
