"""Times a whole process."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Timing(NamedTuple):
    seconds: float
    megabytes: int
    """The peak of its largest process."""


def timed(*command: object, repeats: int = 1, cwd: Path | None = None) -> Timing:
    """The fastest of some repeats. GNU time reads the memory, since a child of this process would start with ours."""
    timings = []
    for _ in range(repeats):
        with NamedTemporaryFile("r") as note:
            start = time.perf_counter()
            done = subprocess.run(
                ["time", "-f", "%M", "-o", note.name, *map(str, command)], capture_output=True, text=True, cwd=cwd
            )
            if done.returncode:
                raise RuntimeError(done.stdout + done.stderr)
            timings.append(Timing(round(time.perf_counter() - start, 2), int(note.read()) // 1024))
    return min(timings)
