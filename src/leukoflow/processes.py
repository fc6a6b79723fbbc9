"""Runs samples in processes of their own, so that one that is killed does not cost the others."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import parent_process
from typing import Any, TypeVar

Item = TypeVar("Item")
_WORK: list[Callable[[Any, int], None]] = []
"""In a worker, what it is to do. Sending that with each item would cost time with the square of the cohort."""


def in_processes(work: Callable[[Item, int], None], items: list[Item], cores: int) -> Iterator[tuple[Item, bool]]:
    """Calls `work` with each item and its share of the cores. Yields each as it ends, and whether its process lived."""
    if not (workers := min(cores, len(items))):
        return
    pool, lost = ProcessPoolExecutor(workers, initializer=_adopt, initargs=(work,)), []
    try:
        jobs = {pool.submit(_work_on, item, cores // workers): number for number, item in enumerate(items)}
        for job in as_completed(jobs):
            if isinstance(job.exception(), BrokenProcessPool):
                lost.append(jobs[job])
            else:
                job.result()
                yield items[jobs[job]], True
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if lost and len(items) == 1:
        yield items[0], False
        return
    # A killed worker takes the pool with it. Those that may have been running are tried alone, to find the culprit.
    again = [items[number] for number in sorted(lost)]
    for some in [*([item] for item in again[:workers]), again[workers:]]:
        yield from in_processes(work, some, cores)


def _adopt(work: Callable[[Any, int], None]) -> None:
    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    _WORK.append(work)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work_on(item: object, threads: int) -> None:
    _WORK[0](item, threads)
