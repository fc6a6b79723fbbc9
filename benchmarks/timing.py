"""Times whole processes."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    megabytes: int
    """The peak of its largest process."""


def timed(command: str, folder: Path) -> Timing:
    """A shell command. GNU time reads the memory, since a child of this process would start with ours."""
    script = f"PATH={Path(sys.executable).parent}:$PATH; {command}"
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", "-o", "peak", "sh", "-c", script], capture_output=True, text=True, cwd=folder
    )
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return Timing(round(time.perf_counter() - start, 2), int((folder / "peak").read_text()) // 1024)


def in_turn(commands: list[str], rounds: int) -> list[Timing]:
    """Each command's median. Taking turns gives all of them the same spells of a slow machine."""

    def afresh(command: str) -> Timing:
        with TemporaryDirectory() as folder:
            return timed(command, Path(folder))

    timings = [list(map(afresh, commands)) for _ in range(rounds)]
    return [median_low(own) for own in zip(*timings, strict=True)]
