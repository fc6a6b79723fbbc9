"""The response score's AUC on each cohort, left out in turn, beside the peers."""

from benchmarks.markdown import show
from leukoflow.learn.response_model import held_out_aucs
from training.response import cohorts, peer_aucs


def main() -> None:
    table = (
        peer_aucs()
        .set_axis(["Patients", "Responders", "ImmuCellAI", "Five-gene mean"], axis=1)
        .rename_axis("Cohort")
        .astype(object)
    )
    table.insert(2, "leukoflow", held_out_aucs(list(cohorts().values()), seed=1))
    table.loc["Mean"] = table.iloc[:, 2:].astype(float).mean()
    show("Response, AUC", table)


if __name__ == "__main__":
    main()
