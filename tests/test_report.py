"""The report in a real browser."""

import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import command, need, read_tsv


@pytest.fixture(scope="module")
def browser():
    need(chromium := shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def opened(browser, path):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "blob:", "data:")) or faults.append(request.url)
    )
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-drawn]", timeout=120_000)
    yield page
    page.close()
    assert not faults


def test_the_example_shows_every_section(browser, example, tmp_path):
    with opened(browser, example / "report.html") as page:
        titles = page.locator("h2").all_inner_texts()
        assert titles[:5] == ["Findings", "Samples", "Composition", "Map of the cells", "Marker genes"]
        assert titles[-3:] == ["Response to checkpoint blockade", "Agreement between the assays", "Methods"]
        captions = " ".join(page.locator("figcaption, h3").all_inner_texts())
        assert all(
            words in captions for words in ("Top genes", "Pathways", "log-rank", "ROC curve", "Correlation with")
        )
        assert page.locator("figure").count() == page.locator("figure:has(.main-svg .trace, .main-svg .hm)").count()
        page.locator(".barlayer .trace").nth(2).locator(".point").first.hover(force=True)
        assert (
            f"{read_tsv(example / 'composition.tsv')['CD4_T'][0]:.1%}"
            in page.locator(".hovertext").first.text_content()
        )
        with page.expect_download() as saved:
            page.get_by_text("Save as SVG").first.click()
        assert "Monocyte" in saved.value.path().read_text()
        assert page.pdf().startswith(b"%PDF")


def test_users_text_stays_text(browser, tmp_path):
    nasty = ["<img src=x onerror=alert(1)>", "</script><b>bold</b>"]
    samples = [f"{nasty[n % 2]}{n}" for n in range(8)]
    pd.DataFrame(np.random.default_rng(0).dirichlet([5, 5], 8), pd.Index(samples, name="sample"), nasty).to_csv(
        tmp_path / "shares.csv"
    )
    pd.DataFrame({"sample": samples, "arm": nasty * 4}).to_csv(tmp_path / "meta.csv", index=False)
    command(
        "compare",
        "--abundance",
        "shares.csv",
        "--metadata",
        "meta.csv",
        "--group",
        "arm",
        "--outdir",
        "out",
        cwd=tmp_path,
    )
    with opened(browser, tmp_path / "out/report.html") as page:
        assert page.locator("main img, main b").count() == 0
        assert set(nasty) <= set(page.locator(".xtick").all_text_contents())
