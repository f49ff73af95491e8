"""Importance and What to try next."""

import json
import shlex
from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.valley import ODD_TAG, write_valley


def test_a_sweep_is_explained_and_continued(open_tab, tmp_path):
    tab = open_tab(write_valley(tmp_path), "tab=hparams&view=importance")
    first = tab.frame.locator(".importance-shares tr").first
    expect(first.get_by_role("rowheader")).to_have_text("lr")
    expect(tab.frame.get_by_role("img", name="Typical loss by lr")).to_be_visible()

    tab.frame.get_by_text("What to try next").click()
    copied = tab.frame.locator(".next-copied code")
    tab.frame.get_by_role("button", name="JSON").first.click()
    expect(copied).to_contain_text(ODD_TAG)
    values = json.loads(copied.inner_text())
    assert 3e-4 < values["lr"] < 3e-3
    tab.frame.get_by_role("button", name="Flags").first.click()
    expect(copied).to_contain_text("--lr=")
    assert shlex.split(copied.inner_text()) == [f"--{k}={v}" for k, v in values.items()]

    filters = quote(json.dumps({"p:lr": {"range": [0, 5e-5]}}))
    tab.open(f"tab=hparams&view=importance&filters={filters}")
    expect(tab.frame.get_by_text("Too few runs")).to_contain_text("and has 3.")
