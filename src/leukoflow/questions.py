"""What a user can ask of a cohort, as options or in an analysis file."""

from dataclasses import dataclass
from typing import Any

from leukoflow.options import Options, option

Names = tuple[str, ...]


@dataclass(frozen=True)
class Question(Options):
    """Lists are parted by commas on the command line. One question may ask for several kinds of test."""

    question: str | None = option(None, str, "A name for the question.")
    group: str | None = option(None, str, "Compare the groups of this column.")
    reference: str | None = option(None, str, "The group that the others are compared with. By default, the first.")
    paired: bool = option(False, bool, "Each patient has a sample in several groups.")
    time: str | None = option(None, str, "With --group: test whether the groups change differently over this column.")
    baseline: str | None = option(None, str, "The time point that change is measured from. By default, the first.")
    test: str = option("moderated", ("moderated", "wilcoxon"), "A moderated test of log odds, or the papers' Wilcoxon.")
    correlate: Names = option((), tuple, "Give partial correlations with these columns, such as stage or age.")
    order: Names = option((), tuple, "The values of a column of --correlate, from low to high.")
    correlation: str = option("spearman", ("spearman", "pearson"), "The kind of partial correlation.")
    survival_time: str | None = option(None, str, "The column of follow-up times, for Cox regression.")
    survival_event: str | None = option(None, str, "The column that says who died: 1 or 0.")
    landmark: float | None = option(None, float, "Start survival at this time, for samples taken on treatment.", low=0)
    pairs: Names = option((), tuple, "Pairs of types for survival, such as CD8_T:Treg, or all.")
    curves: Names = option((), tuple, "Types whose survival curves are drawn, beside the strongest four.")
    response: str | None = option(None, str, "The column of outcomes, to draw the response score's ROC curve.")
    covariates: Names = option((), tuple, "Adjust for these columns. Write batch:category for one coded by numbers.")
    where: Names = option(
        (), tuple, "Use only samples that meet these conditions, such as tissue=tumour or stage!=III|IV."
    )
    strata: Names = option((), tuple, "Answer the question separately for each value of these columns.")
    exclude: Names = option((), tuple, "Samples or patients to leave out.")
    merge: bool = option(False, bool, "Pool a patient's samples where a test needs one.")
    min_cells: int = option(100, int, "Single-cell samples with fewer usable cells leave the tests.", low=0)
    shares: str | None = option(
        None, ("all", "immune", "parent"), "Of which cells. By default immune for single cells, all for bulk."
    )
    define: Names = option((), tuple, "Further sums and ratios, such as CD8_T/Treg or T=CD4_T+CD8_T.")
    fdr: float = option(0.05, float, "The false discovery rate at which the report calls a finding.", 0, 1)
    genes: bool = option(True, bool, "With --group and single cells: test genes and pathways within each type.")
    gene_fdr: float = option(0.05, float, "Genes count as changed under this FDR. ImmunIC's paper has 0.001.", 0, 1)
    gene_log2_change: float = option(1.0, float, "And over this absolute log2 fold change.", low=0)
    pathway_coverage: float = option(
        0.0, float, "List a pathway if changed genes cover this share of it. The paper has 0.05.", 0, 1
    )

    @property
    def title(self) -> str:
        asked = [self.group and (f"{self.group} over {self.time}" if self.time else self.group), *self.correlate]
        return self.question or ", ".join(filter(None, [*asked, self.survival_time and "survival", self.response]))

    @property
    def asks(self) -> bool:
        return bool(self.group or self.correlate or self.survival_time or self.response)

    def faults(self) -> list[str]:
        """Options that need one another, or cannot go together."""
        needs: dict[str, Any] = {
            "it asks nothing: give group, correlate, survival_time or response": self.asks,
            "survival_time and survival_event go together": bool(self.survival_time) == bool(self.survival_event),
            "paired and time need a group": self.group or not (self.paired or self.time),
            "pairs, curves and landmark need survival_time": self.survival_time
            or not (self.pairs or self.curves or self.landmark),
            "Wilcoxon's test cannot adjust for covariates": not (
                self.group and self.covariates and self.test == "wilcoxon"
            ),
        }
        return [fault for fault, met in needs.items() if not met]
