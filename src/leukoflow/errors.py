"""The one error that users are meant to see."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from isal import isal_zlib

_DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    zlib.error,
    isal_zlib.error,
)


class InputError(ValueError):
    """An input or an option was refused. The message names the cause and, where there is one, the remedy."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    rest = iter(names)
    shown = ", ".join(repr(str(name)[:80]) for name in islice(rest, most))
    more = sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def nearest(name: str, known: list[str]) -> str:
    """The end of a sentence about a wrong name, with a guess at the right one."""
    from difflib import get_close_matches

    close = get_close_matches(name, known, n=1)
    return f". Did you mean {close[0]!r}?" if close else "."


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Name the file in a refusal, and turn the libraries' complaints about its content into one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. From a spreadsheet, save it as 'CSV UTF-8'") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{error.filename or path}: {error.strerror or 'it cannot be opened'}") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise  # a full disk, say, which is not the file's fault
        raise InputError(f"{path}: it is damaged, cut short or not laid out as expected ({error})") from error
