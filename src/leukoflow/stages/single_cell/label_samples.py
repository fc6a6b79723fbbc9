"""Every single-cell stage and the summary in one pass, for one sample or for a batch."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from leukoflow.errors import InputError
from leukoflow.options import CellOptions
from leukoflow.readers.source import Source
from leukoflow.stages.single_cell.classify import label_blocks
from leukoflow.stages.single_cell.qc import Sample, checksums
from leukoflow.stages.single_cell.summarise import publish, summarise_blocks
from leukoflow.store.files import write_text
from leukoflow.store.layout import entry_file
from leukoflow.store.models import CellMethod


def label_sample(
    sources: Sequence[Source],
    outdir: Path,
    key: str,
    options: CellOptions,
    model: CellMethod,
    sums: list[str] | None,
    threads: int,
) -> None:
    """Writes the files that the gather expects, named after the `key`. `sums` are the sources' checksums."""
    with ExitStack() as stack:
        sample = Sample.open(sources, options, threads, stack)
        record, blocks = label_blocks(sample, model, threads)
        outputs = (entry_file(outdir, key, kind) for kind in ("cells", "single_cell"))
        summarise_blocks(blocks, record | {"checksums": sums or checksums(sources)}, sample.genes(), *outputs)


def label_samples(
    sources: Sequence[Source],
    keys: Sequence[str],
    file_names: Sequence[str],
    outdir: Path,
    options: CellOptions,
    model: CellMethod,
    threads: int,
) -> None:
    """`keys` name each source's sample. A sample that is refused gets a note, and the others go on."""
    if len(keys) != len(sources) or len(file_names) not in (0, len(keys)):
        raise InputError("give --key, and any --publish-as, once for each matrix")
    for key in dict.fromkeys(keys):
        try:
            label_sample(
                [source for source, own in zip(sources, keys, strict=True) if own == key],
                outdir,
                key,
                options,
                model,
                None,
                threads,
            )
            if file_names:
                cells, summary = (entry_file(outdir, key, kind) for kind in ("cells", "single_cell"))
                publish(cells, summary, outdir / "published", file_names[keys.index(key)])
        except InputError as error:
            write_text(entry_file(outdir, key, "failed"), str(error))
