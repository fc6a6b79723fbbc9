"""Joins what the samplesheet and the metadata say of each sample."""

import pandas as pd

from leukoflow.errors import InputError, listing, repeated
from leukoflow.readers.samplesheet import Entry

Metadata = list[dict[str, str]]


def describe_samples(members: list[tuple[Entry, list[str]]], metadata: Metadata) -> pd.DataFrame:
    """A row for each sample of each entry, all text. A bulk table's samples inherit its row of the samplesheet."""
    by_sample = {row["sample"]: row for row in metadata}
    check_ids(members, metadata)
    rows = []
    for entry, samples in members:
        for sample in samples:
            own = {name: value for name, value in by_sample.get(sample, {}).items() if value and name != "assay"}
            if clash := [name for name, value in entry.described.items() if value and own.get(name, value) != value]:
                raise InputError(f"the samplesheet and the metadata disagree on {listing(clash)} of {sample!r}")
            rows.append({"sample": sample, "assay": entry.assay, **entry.described, **own})
    columns = dict.fromkeys(["sample", "assay", *(name for row in rows + metadata[:1] for name in row)])
    return pd.DataFrame(rows, columns=list(columns), dtype=object).fillna("")


def check_ids(members: list[tuple[Entry, list[str]]], metadata: Metadata) -> None:
    """Every bulk sample needs a name of its own and, if there is metadata, a row there or in the samplesheet."""
    bulk = [(sample, entry) for entry, samples in members if entry.assay == "bulk" for sample in samples]
    if twice := repeated(sample for sample, _ in bulk):
        raise InputError(f"more than one bulk table has a sample called {listing(twice)}")
    listed = [row["sample"] for row in metadata]
    known = set(listed)
    if metadata and (missing := [sample for sample, entry in bulk if sample not in known and sample != entry.sample]):
        present = {sample for _, samples in members for sample in samples}
        spare = [sample for sample in listed if sample not in present]
        raise unmatched_ids(missing, spare)


def unmatched_ids(missing: list[str], spare: list[str]) -> InputError:
    """Both sides are named, as such ids are most often spelt two ways."""
    others = f", and no table has its samples {listing(spare, 20)}" if spare else ""
    return InputError(f"the metadata has no row for {listing(missing, 20)}{others}")
