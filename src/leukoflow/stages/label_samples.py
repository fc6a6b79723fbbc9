"""Every single-cell stage and the summary in one pass, for one sample or for a batch."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from leukoflow.errors import InputError
from leukoflow.methods.cell_model import CellModel
from leukoflow.options import CellOptions
from leukoflow.readers.samplesheet import ENDINGS
from leukoflow.readers.source import Source
from leukoflow.stages.classify import label_blocks
from leukoflow.stages.qc import Sample, checksums
from leukoflow.stages.summarise import summarise_blocks
from leukoflow.store.files import write_text


def label_sample(
    sources: Sequence[Source], stem: Path, options: CellOptions, model: CellModel, sums: list[str] | None, threads: int
) -> None:
    """Writes the files that the gather expects, each named `stem` and an ending. `sums` are the sources' checksums."""
    with ExitStack() as stack:
        sample = Sample.open(sources, options, threads, stack)
        record, blocks = label_blocks(sample, model, threads)
        outputs = (Path(f"{stem}{ENDINGS[kind]}") for kind in ("cells", "single_cell"))
        summarise_blocks(blocks, record | {"checksums": sums or checksums(sources)}, sample.genes(), *outputs)


def label_samples(
    sources: Sequence[Source], keys: Sequence[str], outdir: Path, options: CellOptions, model: CellModel, threads: int
) -> None:
    """`keys` name each source's sample. A sample that is refused gets a note, and the others go on."""
    if len(keys) != len(sources):
        raise InputError("give --key once for each matrix")
    for key in dict.fromkeys(keys):
        try:
            label_sample(
                [source for source, own in zip(sources, keys, strict=True) if own == key],
                outdir / key,
                options,
                model,
                None,
                threads,
            )
        except InputError as error:
            write_text(outdir / f"{key}{ENDINGS['failed']}", str(error))
