"""A section for each question, and its findings in plain sentences, drawn from the tables of `statistics/`."""

from dataclasses import dataclass, field

from leukoflow.analyses import KEYS, Tables
from leukoflow.report import genes, groups, outcomes
from leukoflow.report.parts import Answer, Column, Part, Section, Table
from leukoflow.report.samples import ASSAY_NAMES

_DRAW = (groups.differences, groups.correlations, genes.changed_genes, outcomes.survival, outcomes.response_check)
MOST_DRAWN = 40
"""Assays and strata that get charts. The rest get tables, which keeps the page small and quick."""


@dataclass
class Told:
    findings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)


def tell(statistics: Tables) -> Told:
    told = Told()
    if "tests" not in statistics:
        return told
    split = {name: dict(list(table.groupby(KEYS, sort=False))) for name, table in statistics.items()}
    for number, (keys, tests) in enumerate(split["tests"].items()):
        question, assay, stratum = keys
        where = ", ".join(filter(None, [ASSAY_NAMES.get(assay, "").lower(), stratum]))
        title = f"{question} ({where})" if where else question
        answer = Answer(
            {name: parts[keys] for name, parts in split.items() if keys in parts},
            tests["fdr_limit"].iloc[0],
            number < MOST_DRAWN,
        )
        findings, parts = list[str](), list[Part]()
        for test in tests[tests["status"] != "done"].itertuples():
            sentence = (
                f"{title}: {test.test} could not be tested: "
                f"{test.reason.rstrip('.')}{'' if test.reason.endswith('?') else '.'}"
            )
            (told.problems if test.status == "refused" else told.findings).append(sentence)
            parts.append(sentence)
        for draw in _DRAW:
            sentences, drawn = draw(answer)
            findings, parts = findings + sentences, parts + drawn
        if "left_out" in answer.tables:
            left_out = (
                answer.tables["left_out"]
                .groupby("reason", sort=False)["sample"]
                .agg(lambda names: ", ".join(dict.fromkeys(names)))
            )
            parts.append(
                Table(
                    left_out.reset_index(),
                    [Column("reason", "Reason"), Column("sample", "Samples")],
                    "Samples left out",
                )
            )
        notes = dict.fromkeys(
            note.strip().rstrip(".") + "." for text in tests["notes"] for note in text.split(". ") if note
        )
        told.findings += [f"{title}: {sentence}" for sentence in findings]
        told.sections.append(Section(title, " ".join([*notes, "The figures are in statistics/."]), parts, _HELP))
    return told


_HELP = (
    "The patient is the unit of every test. The FDR is the share of findings, at least this strong, that are expected "
    "to be chance; it is worked out across all types of one comparison. Intervals are 95%. Shares add up to a whole, "
    "so when one type grows the others shrink. No finding in a small cohort does not show that there is no difference."
)
