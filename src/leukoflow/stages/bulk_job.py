"""All the bulk stages on one table, with no files between them."""

from contextlib import ExitStack
from pathlib import Path

from leukoflow.errors import InputError
from leukoflow.options import BulkOptions
from leukoflow.readers.samplesheet import ENDINGS
from leukoflow.stages.bulk_normalise import prepare
from leukoflow.stages.bulk_qc import open_table
from leukoflow.stages.deconvolve import deconvolve
from leukoflow.stages.predict_response import predict_response
from leukoflow.store.bulk_model import load_bulk_model
from leukoflow.store.files import write_text
from leukoflow.store.response_model import load_response_model
from leukoflow.store.tables import write_table


def run_bulk(
    path: Path,
    sample: str,
    stem: Path,
    options: BulkOptions,
    tx2gene: Path | None,
    models: dict[str, Path],
    checksums: list[str],
    threads: int,
) -> None:
    """Writes the files that the gather expects, each named `stem` and an ending."""
    model, response_model = load_bulk_model(models.get("bulk")), load_response_model(models.get("response"))
    with ExitStack() as stack:
        table = open_table(path, options, tx2gene, sample, threads, stack)
        table.record["checksums"] = checksums
        deconvolve(prepare(table, model), model, threads).write(Path(f"{stem}{ENDINGS['bulk']}"), None)
        try:
            write_table(
                Path(f"{stem}{ENDINGS['response']}"),
                predict_response(table, response_model),
                "response",
                {"model": response_model.digest},
            )
        except InputError as error:
            write_text(Path(f"{stem}{ENDINGS['unscored']}"), str(error))
