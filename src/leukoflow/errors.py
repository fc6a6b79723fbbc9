"""The one error that users are meant to see."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """An input or an option was refused. The message names the cause and, where there is one, the remedy."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    rest = iter(names)
    shown = ", ".join(repr(str(name)[:80]) for name in islice(rest, most))
    more = sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown


def nearest(name: str, known: list[str]) -> str:
    """The end of a sentence about a wrong name, with a guess at the right one."""
    from difflib import get_close_matches

    close = get_close_matches(name, known, n=1)
    return f". Did you mean {close[0]!r}?" if close else "."
