"""Maps gene names and ids, as users have them, to current HGNC symbols."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import compress, repeat
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip
from pyarrow import csv
from scipy import sparse

_ENSEMBL = re.compile(r"ENSG\d{11}")
_GENOME_PREFIX = re.compile(r"^(?:GRCh3[78]|hg19|hg38|HUMAN)[_-]+", re.IGNORECASE)
_UNIQUE_SUFFIX = re.compile(r"[.-]\d{1,2}$")
_MONTHS = {"MAR": ("MARCH", "MARC"), "SEP": ("SEPT", "SEP"), "DEC": ("DEC",), "OCT": ("OCT",), "NOV": ("NOV",)}
_DATE = re.compile(r"0?(\d{1,2})[-/ ]([A-Z]{3})(?:[-/ ]\d{2,4})?|([A-Z]{3})[-/ ]0?(\d{1,2})")
_CLONE = re.compile(r"(?:[A-Z]{2}\d{6}|(?:RP\d+|CT[A-D])-\d+[A-Z]\d+)\.\d+")
"""A third of an annotation is named after clones, which no repair turns into a gene."""
_AMBIGUOUS = ""
USUAL_LENGTH = 2500.0
"""In bases, for a gene whose length is not known."""


class GeneTable:
    """The built-in HGNC table. Each index is made when it is first needed."""

    def __init__(self) -> None:
        text = igzip.decompress((Path(__file__).parent / "data" / "human_genes.tsv.gz").read_bytes())
        as_text = dict.fromkeys(text[: text.index(b"\n")].decode().split("\t"), pa.string())
        self._table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False),
            csv.ParseOptions(delimiter="\t"),
            csv.ConvertOptions(column_types=as_text),
        )
        self.symbols: list[str] = self._table["symbol"].to_pylist()
        self.current = dict(zip(map(str.upper, self.symbols), self.symbols, strict=True))

    def column(self, name: str) -> dict[str, str]:
        """One column of the table by symbol, without the blanks."""
        values = self._table[name].to_pylist()
        return dict(compress(zip(self.symbols, values, strict=True), values))

    def _index(self, name: str) -> dict[str, str]:
        index: dict[str, str] = {}
        for symbol, keys in self.column(name).items():
            for key in keys.upper().split("|"):
                if index.setdefault(key, symbol) != symbol:
                    index[key] = _AMBIGUOUS
        return index

    @cached_property
    def by_ensembl(self) -> dict[str, str]:
        return self._index("ensembl_id")

    @cached_property
    def by_entrez(self) -> dict[str, str]:
        return self._index("entrez_id")

    @cached_property
    def by_old_name(self) -> dict[str, str]:
        """A retired symbol was once the gene's official name, so it beats another gene's alias."""
        return self._index("alias_symbols") | self._index("prev_symbols")

    @cached_property
    def lengths(self) -> dict[str, float]:
        """Median transcript length in bases. RefSeq's, which reproduce published TPM best, where there is one."""
        known = self.column("length_median_tx_ensembl_hg19") | self.column("length_median_tx_refseq_hg19")
        return {symbol: float(length) for symbol, length in known.items()}

    @cached_property
    def protein_coding(self) -> frozenset[str]:
        return frozenset(gene for gene, kind in self.column("gene_type").items() if kind == "gene with protein product")


@cache
def gene_table() -> GeneTable:
    return GeneTable()


@dataclass(frozen=True)
class GeneMap:
    """What each of a file's features is."""

    symbols: list[str]
    """The current symbol of each feature, or an empty string."""
    matched_by: Counter[str] = field(default_factory=Counter)
    """How many features were matched in each way, or were `unknown`, `ambiguous` or `set aside`."""
    names: list[str] = field(default_factory=list)
    """The file's own name of each feature, or an empty string if it was set aside."""

    @cached_property
    def measured(self) -> frozenset[str]:
        return frozenset(self.symbols) - {""}

    @cached_property
    def is_gene(self) -> np.ndarray:
        return np.fromiter(map(bool, self.symbols), bool)

    @property
    def collisions(self) -> int:
        return int(self.is_gene.sum()) - len(self.measured)

    def covers(self, genes: Sequence[str]) -> np.ndarray:
        return np.array([gene in self.measured for gene in genes], dtype=bool)

    def columns(self, genes: Sequence[str]) -> np.ndarray:
        """Each feature's place among `genes`, or -1."""
        position = dict(zip(genes, range(len(genes)), strict=True))
        return np.fromiter(map(position.get, self.symbols, repeat(-1)), np.int32)

    def selector(self, genes: Sequence[str]) -> sparse.csr_array:
        """A features-by-`genes` matrix of ones. Multiplying by it picks the genes and sums names that collide."""
        columns = self.columns(genes)
        rows = np.flatnonzero(columns >= 0).astype(np.int32)
        ones = np.ones(len(rows), dtype=np.float32)
        return sparse.csr_array((ones, (rows, columns[rows])), shape=(len(self.symbols), len(genes)))


class Picker:
    """As multiplying by a selector, but quicker on sparse blocks, most of whose entries are not wanted."""

    def __init__(self, selector: sparse.csr_array) -> None:
        self._selector = selector
        self._wanted = np.diff(selector.indptr) > 0

    def __call__(self, counts: sparse.csr_array) -> sparse.csr_array:
        kept = np.flatnonzero(self._wanted.take(counts.indices))
        offsets = np.searchsorted(kept, counts.indptr).astype(counts.indices.dtype)
        picked = sparse.csr_array((counts.data.take(kept), counts.indices.take(kept), offsets), shape=counts.shape)
        return picked @ self._selector


def map_genes(names: Sequence[str], ids: Sequence[str] | None = None, wanted: Sequence[bool] | None = None) -> GeneMap:
    """Resolve each feature. An Ensembl id in `ids` decides where the table knows it, and the name where not."""
    table = gene_table()
    symbols, ways = [], []
    for position, name in enumerate(names):
        if wanted is not None and not wanted[position]:
            symbols.append("")
            ways.append("set aside")
            continue
        symbol, way = _by_ensembl(ids[position], table) if ids is not None else (None, "")
        if not symbol:
            symbol, way = _resolve(name.strip(), table)
        symbols.append(symbol or "")
        ways.append(way if symbol else "unknown" if symbol is None else "ambiguous")
    own = list(names) if wanted is None else [name if kept else "" for name, kept in zip(names, wanted, strict=True)]
    return GeneMap(symbols, Counter(ways), own)


def as_authors_match(features: GeneMap, wanted: list[str]) -> GeneMap:
    """Features named as in a published table, which has the symbols of its day.

    A file of symbols keeps its own names, read without regard to case and with `_` as `-`, and of repeated names the
    first. A file of other ids is matched through current symbols.
    """
    by_name = {name.upper().replace("_", "-"): name for name in wanted}
    by_symbol = dict(zip(map_genes(wanted).symbols, wanted, strict=True))
    own = [by_name.pop(name.upper().replace("_", "-"), "") for name in features.names]
    mapped = [by_symbol.get(symbol, "") if symbol else "" for symbol in features.symbols]
    return GeneMap(own if len(set(own)) > len(set(mapped)) / 2 else mapped, features.matched_by, features.names)


def lengths_of(genes: Sequence[str]) -> np.ndarray:
    lengths = gene_table().lengths
    return np.array([lengths.get(gene, USUAL_LENGTH) for gene in genes])


def _by_ensembl(text: str, table: GeneTable) -> tuple[str | None, str]:
    found = _ENSEMBL.search(text)
    return (table.by_ensembl.get(found.group()) if found else None), "Ensembl id"


def _by_name(key: str, table: GeneTable) -> str | None:
    return table.current.get(key) or table.by_old_name.get(key)


def _resolve(name: str, table: GeneTable) -> tuple[str | None, str]:
    """The exact name is tried first, then each repair. None is unknown, and an empty string is ambiguous."""
    key = name.upper()
    if key in table.current:
        return table.current[key], "symbol"
    if "ENSG" in key and (by_id := _by_ensembl(key, table))[0]:
        return by_id
    if key.isdecimal():
        return table.by_entrez.get(key), "Entrez id"
    if key in table.by_old_name:
        return table.by_old_name[key], "old symbol"
    if _CLONE.fullmatch(key):
        return None, ""
    if date := _DATE.fullmatch(key):
        month, number = date[2] or date[3], date[1] or date[4]
        if month in _MONTHS:
            fits = {_by_name(stem + number, table) for stem in _MONTHS[month]} - {None}
            return (_AMBIGUOUS if len(fits) > 1 else next(iter(fits), None)), "date"
    bare = _GENOME_PREFIX.sub("", key)
    if "ENSG" in bare or "|" in bare:
        bare = re.sub(r"[_|:(\s-]*ENSG\d{11}[.\d]*\)?[_|:\s-]*|\|\d*$", "", bare)
    dashed = bare.replace(".", "-").replace("_", "-")
    for repaired in (bare, dashed, _UNIQUE_SUFFIX.sub("", bare), _UNIQUE_SUFFIX.sub("", dashed)):
        if repaired != key and (symbol := _by_name(repaired, table)) is not None:
            return symbol, "repair"
    return None, ""
