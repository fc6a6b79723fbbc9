"""Runs blocks of work on a task's cores, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from threading import Semaphore
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`, with few items under way. The caller's own work on items and results counts as one of the threads."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # or the matrix libraries would start threads of their own
        yield from map(work, items) if threads == 1 else _on_threads(work, items, threads)


def _on_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    free_cores = Semaphore(threads - 1)
    pending: deque[Future[Result]] = deque()

    def on_a_core(item: Item) -> Result:
        with free_cores:
            return work(item)

    def oldest() -> Result:
        if not pending[0].done():
            free_cores.release()
            pending[0].exception()
            free_cores.acquire()
        return pending.popleft().result()

    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(on_a_core, item))
            if len(pending) > threads + 1:
                yield oldest()
        while pending:
            yield oldest()
