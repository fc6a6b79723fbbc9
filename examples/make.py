"""Writes the example's simulated parts. The expression data are real; see README.md here."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd

HERE = Path(__file__).parent
CONDITIONS = {"ctrl": "control", "stim": "interferon"}
DONORS = ["sim1", "sim2", "sim3", "sim4"]


def main() -> None:
    rng = np.random.default_rng(3)
    rows, sums = [], {}
    for run, condition in CONDITIONS.items():
        cells = anndata.read_h5ad(HERE / f"kang2018_{run}.h5ad")
        samples = rng.permutation(np.resize([f"{donor}_{run}" for donor in DONORS], len(cells)))
        pd.DataFrame({"barcode": cells.obs_names, "sample": samples}).to_csv(
            HERE / f"simulated_donors_{run}.csv", index=False
        )
        sums |= dict(cells.to_df().groupby(samples).sum().iterrows())
        rows += [
            (
                f"{donor}_{run}",
                f"kang2018_{run}.h5ad",
                "single_cell",
                f"simulated_donors_{run}.csv",
                donor,
                "blood",
                condition,
            )
            for donor in DONORS
        ]
    rows += [
        ("summed_cells", "simulated_bulk_blood.tsv.gz", "bulk", "", "", "blood", ""),
        ("tcga", "tcga_colorectal_12.tsv.gz", "bulk", "", "", "tumour", ""),
    ]
    pd.DataFrame(rows, columns=["sample", "path", "assay", "demux", "patient", "tissue", "condition"]).to_csv(
        HERE / "samplesheet.csv", index=False
    )
    pd.DataFrame(sums).rename_axis("gene").to_csv(
        HERE / "simulated_bulk_blood.tsv.gz", sep="\t", compression={"method": "gzip", "mtime": 0}
    )
    tumours = pd.read_csv(HERE / "tcga_colorectal_12.tsv.gz", sep="\t", index_col=0, nrows=0).columns
    outcomes = {
        "sample": tumours,
        "patient": tumours.str[:12],
        "simulated_stage": rng.choice(["I", "II", "III", "IV"], len(tumours)),
        "simulated_days": rng.exponential(600, len(tumours)).astype(int) + 30,
        "simulated_death": rng.permutation([1] * 9 + [0] * 3),
        "simulated_response": rng.permutation([1] * 5 + [0] * 7),
    }
    blood = pd.DataFrame({"sample": list(sums), "patient": [sample.split("_")[0] for sample in sums]})
    pd.concat([pd.DataFrame(outcomes).astype(str), blood]).to_csv(HERE / "metadata.csv", index=False)


if __name__ == "__main__":
    main()
