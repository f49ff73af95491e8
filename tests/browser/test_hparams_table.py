"""The Hyperparameters tab's table, side-by-side view and curves."""

import csv
import math

import pytest
from playwright.sync_api import expect

from tb_plugin_msinsight.collector import SummaryWriter

FORMULA = '=SUM(1,"<b>两</b>")'
ADAM = {"lr": 0.001, "optimizer": "Adam", "pipeline.batch": 32}
RUNS = {
    "a1": ({**ADAM, "seed": 1}, 0.25),
    "a2": ({**ADAM, "seed": 2}, 0.75),
    "a3": ({**ADAM, "seed": 3}, math.nan),
    "b": ({"lr": 0.1, "optimizer": "SGD", "pipeline.batch": 64, "seed": 1, "my bn": True}, 0.375),
    "c": ({"optimizer": FORMULA, "pipeline.batch": 32, "seed": 1, "my bn": False}, 1.0),
}
RANKED = ["a1", "b", "a2", "c", "a3"]
EXPRESSIONS = {
    'lr < 0.01 and optimizer == "Adam"': ["a1", "a2", "a3"],
    "lr == missing or seed == 1 and lr > 1e-2": ["b", "c"],
    "not (seed in [1, 3] || `my bn`)": ["a2"],
    "0.25 < loss <= 0.75": ["b", "a2"],
    "`my bn` == false": ["c"],
    "pipeline.batch != 32 or status == 'diverged'": ["b", "a3"],
    "run contains 'a' and seed not in [2] and tag is missing and not starred": ["a1", "a3"],
}
MISTAKES = {
    "optimiser == 1": "At character 1: nothing is named optimiser. Did you mean optimizer?",
    "optimizer == Adam": 'Did you mean "Adam"?',
    "mb": "Did you mean `my bn`?",
    "(lr < 1": "At character 8: expected ), found the end.",
    "lr == 'a": "At character 7: this ' is never closed.",
    "constructor": "nothing is named constructor",
    "(" * 5000: "too many levels",
}


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = tmp_path_factory.mktemp("sweep")
    for name, (settings, last) in RUNS.items():
        with SummaryWriter(root / name) as writer:
            writer.log_hparams({**settings, "epochs": 3})
            for step, value in enumerate([3, 2, last]):
                writer.add_scalar("loss", value, step)
    return root


def expect_runs(tab, names):
    expect(tab.frame.locator(".sweep-table .run-name")).to_have_text(names)


def exported(tab):
    with tab.page.expect_download() as download:
        tab.frame.get_by_role("button", name="Download the table as CSV").click()
    text = download.value.path().read_text(encoding="utf-8")
    assert text.startswith("\ufeff")
    return list(csv.DictReader(text[1:].splitlines()))


def test_the_table_sorts_filters_and_exports(open_tab, logdir):
    tab = open_tab(logdir, "tab=hparams&view=compare")
    table = tab.frame.locator(".sweep-table")
    expect_runs(tab, RANKED)
    expect(table.get_by_role("row").last).to_contain_text("diverged")
    table.get_by_role("button", name="loss", exact=True).click()
    expect_runs(tab, ["c", "a2", "b", "a1", "a3"])
    for order in (["a1", "a2", "a3", "b", "c"], ["b", "a1", "a2", "a3", "c"]):
        table.get_by_role("button", name="lr", exact=True).click()
        expect_runs(tab, order)
    table.get_by_role("button", name="Rank by the target again").click()

    box = table.get_by_label("Filter expression")
    for expression, message in MISTAKES.items():
        box.fill(expression)
        expect(table.locator(".filter-hint")).to_contain_text(message)
    for expression, names in EXPRESSIONS.items():
        box.fill(expression)
        expect_runs(tab, names)
    box.fill("seed")
    tab.expect_state("where=seed")

    table.get_by_role("button", name="Filter by optimizer").click()
    table.get_by_role("checkbox", name="Adam").uncheck()
    tab.page.keyboard.press("Escape")
    expect_runs(tab, ["b", "c"])
    table.get_by_role("button", name="Columns").click()
    table.get_by_role("checkbox", name="seed", exact=True).uncheck()
    tab.page.keyboard.press("Escape")
    b, c = exported(tab)
    assert (b["run"], b["loss"], b["lr"]) == ("b", "0.375", "0.1")
    assert (c["lr"], c["optimizer"]) == ("", f"'{FORMULA}")
    assert not {"seed", "epochs"} & set(b)

    table.get_by_role("button", name="Filter by loss").click()
    table.get_by_label("To", exact=True).fill("0.5")
    tab.page.keyboard.press("Enter")
    tab.page.keyboard.press("Escape")
    expect_runs(tab, ["b"])
    table.get_by_role("button", name="Remove the filter on optimizer").click()
    expect_runs(tab, ["a1", "b"])


def test_runs_are_compared_drawn_and_grouped_by_seed(open_tab, logdir):
    tab = open_tab(logdir, "tab=hparams&view=compare")
    table, compared = tab.frame.locator(".sweep-table"), tab.frame.locator(".sweep-compare")
    expect(compared.locator(".run-name")).to_have_text(["a1", "b"])
    expect(compared.get_by_label("Data pipeline").get_by_role("row").last).to_have_text("batch3264")

    table.locator(".run-name", has_text="a2").click()
    for key in ("End", "Space"):
        table.get_by_role("grid").press(key)
    expect(compared.locator(".run-name")).to_have_text(["a2", "a3"])
    names = compared.locator("th[scope=row]")
    expect(names).to_have_text(["loss", "seed"])
    tab.frame.get_by_label("Differences only").uncheck()
    expect(names).to_have_count(6)

    tab.frame.get_by_role("radio", name="Curves").check()
    expect(tab.card("scalars:loss").get_by_role("listitem")).to_contain_text(["a2", "a3"])

    table.get_by_label("Group seeds").check()
    expect_runs(tab, ["b", "a1", "c"])
    seeds = table.get_by_role("row").nth(2)
    expect(seeds).to_contain_text("0.5 ± 0.35")
    expect(seeds).to_contain_text("1 diverged")
    group = exported(tab)[1]
    assert (group["ok"], group["diverged"], group["loss mean"]) == ("2", "1", "0.5")
    assert float(group["loss std"]) == pytest.approx(math.sqrt(0.125))
