"""Reads a sample's libraries, and measures the quality of each cell."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from leukoflow.errors import reading
from leukoflow.genes import GeneMap
from leukoflow.options import CellOptions
from leukoflow.parallel import in_order
from leukoflow.readers.cells import open_cells
from leukoflow.readers.source import Source
from leukoflow.stages.single_cell.library import Library
from leukoflow.store.blocks import Block, block_writer
from leukoflow.store.files import Record, sha256


@dataclass(frozen=True)
class Sample:
    libraries: list[Library]

    @classmethod
    def open(cls, sources: Sequence[Source], options: CellOptions, threads: int, stack: ExitStack) -> "Sample":
        libraries = []
        for source in sources:
            with reading(source.path):
                matrix = open_cells(source, options.layer, options.genes_in, threads, stack)
                library = Library(str(source.path), matrix, options)
                library.drop_empty_droplets(threads)
                if source.demux is not None:
                    from leukoflow.readers.demux import select_cells

                    library.keep, left_out = select_cells(matrix, source.demux, source.demux_id, library.keep)
                    library.record |= left_out
            libraries.append(library)
        return cls(libraries)

    def record(self) -> Record:
        return {
            "libraries": [library.record for library in self.libraries],
            "limits": self.libraries[0].options.limits(),
        }

    def genes(self) -> list[GeneMap]:
        return [library.genes for library in self.libraries]

    def block_readers(self) -> Iterator[Callable[[], Block]]:
        """A call for each block, to be made on any thread. Barcodes of several libraries end in `_1`, `_2`..."""
        for number, library in enumerate(self.libraries):
            suffix = f"_{number + 1}" if len(self.libraries) > 1 else ""
            for start, stop in library.matrix.spans():
                if library.keep[start:stop].any():
                    yield partial(library.block, number, suffix, start, stop)


def checksums(sources: Sequence[Source]) -> list[str]:
    """For each library, of its files' bytes."""
    return [sha256(source.files()) for source in sources]


def qc(sources: Sequence[Source], out: Path, options: CellOptions, threads: int) -> None:
    with ExitStack() as stack:
        sample = Sample.open(sources, options, threads, stack)
        record = sample.record() | {"checksums": checksums(sources)}
        with block_writer(out, "counts", record, sample.genes()) as write:
            for block in in_order(lambda read: read(), sample.block_readers(), threads):
                write(block)
