"""Tells human genes from another species', even when their symbols were upper-cased."""

import re
from collections.abc import Sequence

from leukoflow.errors import InputError

# Names that the other species' annotations do not use.
_HUMAN = r"ENSG\d{11}|HLA[-.][A-Z]|C[\dXY]{1,2}ORF\d"
_OTHERS = {
    "mouse": r"ENSMUSG\d|H2[-.](?:[KDQTM]\d|A[AB]|E[AB]|DM|O[AB])|\w{6,9}RIK$|GM\d{4,5}$|OLFR\d"
    r"|(?:LYZ[12]|TRP[567]3|LY6[AG]|LY6C[12]|CAR\d\d?|IGTP|OBOX\d|SIGLEC[FGH]|CD8B1|FCGR[14]|KLRB1[A-F]|ZFP\d{3})$",
    "rat": r"ENSRNOG\d|RT1[-.]|RGD\d{7}|AABR\d{8}",
    "macaque": r"ENSM(?:MU|FA)G\d|MAMU[-.]|MAFA[-.]|C\d+H[\dX]+ORF\d",
    "pig": r"ENSSSCG\d|SLA[-.]D",
    "zebrafish": r"ENSDARG\d|SI:|ZGC:",
    "fruit fly": r"FBGN\d{7}|CG\d{4,5}$",
    "another species": r"ENS[A-Z]{3}G\d",
}
_ANY = re.compile(
    r"^(?:(?:GRC[HM]\d+|HG\d+|MM\d+|HUMAN|MOUSE)_+)?(?:"
    + "|".join(f"({p})" for p in (_HUMAN, *_OTHERS.values()))
    + ")",
    re.MULTILINE,
)
_CAPITALISED = re.compile(r"^[A-Z][a-z][a-z\d]+$", re.MULTILINE)


def check_human(names: Sequence[str], ids: Sequence[str] | None = None) -> None:
    """Refuse genes of another species. A mixed reference passes, and its other genes go unrecognised."""
    text = "\n".join([*names, *(ids or ())])
    found = [match.lastindex for match in _ANY.finditer(text.upper())]
    human = found.count(1)
    votes = {species: found.count(group) for group, species in enumerate(_OTHERS, start=2)}
    species = max(votes, key=lambda name: votes[name])
    if votes[species] < max(3, 4 * human):
        if human or len(_CAPITALISED.findall(text)) <= len(names) / 2:
            return
        species = "mouse or rat"
    raise InputError(f"its genes are from {species}, and leukoflow's models are for human data only")
