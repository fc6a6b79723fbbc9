"""Every option that shapes a result, with its default. The command line and the Nextflow schema are made from these."""

from dataclasses import dataclass, field, fields
from typing import Any

from leukoflow.errors import InputError, listing


def option(
    default: Any, kind: type | tuple[str, ...], text: str, low: float | None = None, high: float | None = None
) -> Any:
    """`kind` is the value's type (`tuple` for a list of names), or its choices."""
    return field(default=default, metadata={"kind": kind, "help": text, "low": low, "high": high})


def _as_kind(name: str, value: Any, kind: type | tuple[str, ...]) -> Any:
    """Values come from TOML, JSON and Python as well as from the command line."""
    if kind is tuple:
        return tuple(
            filter(
                None,
                (str(item).strip() for item in (value if isinstance(value, list | tuple) else str(value).split(","))),
            )
        )
    if isinstance(value, list | dict) or (
        kind in (bool, int, float) and (isinstance(value, str) or isinstance(value, bool) != (kind is bool))
    ):
        wanted = {bool: "true or false", int: "a number", float: "a number"}.get(kind, "one value")  # type: ignore[arg-type]
        raise InputError(f"{name} must be {wanted}, not {value!r}")
    return str(value) if isinstance(kind, tuple) else kind(value)


@dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for spec in fields(self):
            kind, low, high = (spec.metadata[key] for key in ("kind", "low", "high"))
            if (value := getattr(self, spec.name)) is None:
                continue
            object.__setattr__(self, spec.name, value := _as_kind(spec.name, value, kind))
            if isinstance(kind, tuple) and value not in kind:
                raise InputError(f"{spec.name} must be one of {listing(kind, 12)}, not {value!r}")
            if (low is not None and not value >= low) or (high is not None and not value <= high):
                bounds = f"at least {low}" if high is None else f"between {low} and {high}"
                raise InputError(f"{spec.name} must be {bounds}, not {value!r}")


@dataclass(frozen=True)
class ReadingOptions(Options):
    genes_in: str | None = option(None, ("rows", "columns"), "Which side of a matrix or table holds the genes.")


@dataclass(frozen=True)
class CellOptions(ReadingOptions):
    """How to read a single-cell matrix, and which cells are too poor to label. None means: decide from the data."""

    cell_method: str = option("leukoflow", ("leukoflow", "immunic"), "Our model, or ImmunIC as published.")
    min_counts: int | None = option(
        None, int, "Cells with fewer counts are low_quality. By default 100, or ImmunIC's 500.", low=0
    )
    min_genes: int | None = option(
        None, int, "Likewise genes. By default 100, lowered for a panel; none for ImmunIC.", low=0
    )
    max_mito: float | None = option(
        None, float, "Likewise a higher mitochondrial percentage. By default 80; none for ImmunIC.", 0, 100
    )
    layer: str | None = option(None, str, "The matrix to read from an h5ad or loom file: X, raw.X or a layer's name.")
    scale: str | None = option(
        None,
        ("counts", "linear", "log", "log2", "log10"),
        "The scale of single-cell values. The logs are of value + 1.",
    )
    droplets: str | None = option(None, ("filtered", "unfiltered"), "Whether the matrix still holds empty droplets.")

    def limits(self) -> dict[str, float]:
        usual = (500, 0, 100.0) if self.cell_method == "immunic" else (100, 100, 80.0)
        given = {"min_counts": self.min_counts, "min_genes": self.min_genes, "max_mito": self.max_mito}
        return {
            name: default if value is None else value
            for (name, value), default in zip(given.items(), usual, strict=True)
        }


@dataclass(frozen=True)
class BulkOptions(ReadingOptions):
    """How to read a bulk table. None means: decide for each sample from its values."""

    bulk_method: str = option("leukoflow", ("leukoflow", "immucellai"), "Our model, or ImmuCellAI as published.")
    layered: bool = option(False, bool, "For ImmuCellAI: its later, layered form.")
    units: str | None = option(
        None, ("counts", "cpm", "tpm", "fpkm", "array"), "The units of bulk values, before any log."
    )
    log_base: str | None = option(None, ("none", "2", "e", "10"), "The base of the log that bulk values are in.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layered and self.bulk_method != "immucellai":
            raise InputError("layered is a form of the method immucellai")
