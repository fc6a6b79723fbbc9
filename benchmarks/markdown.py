"""Prints tables as the docs hold them."""

import pandas as pd


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    def text(value: object) -> str:
        return "" if pd.isna(value) else f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    rows = [[table.index.name or "", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(f"\n### {title}\n")
    print("\n".join("| " + " | ".join(map(text, row)) + " |" for row in rows))
