"""The manual's links lead somewhere, and it keeps up with the commands and the sub-tabs."""

import re
from pathlib import Path

from tb_plugin_msinsight.cli.main import COMMANDS

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    """The file and the anchor of each link that stays in the project."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield ((page.parent / path).resolve() if path else page), anchor


def test_links_and_anchors_exist():
    broken = [
        f"{page.name}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_picture():
    reached, waiting = set(), {README}
    while waiting:
        reached |= waiting
        waiting = {path for page in waiting if page in PAGES for path, _ in links(page)} - reached
    assert {*PAGES, *DOCS.glob("images/*.png")} - reached == set()


def test_every_command_is_listed():
    assert re.findall(r"(?m)^\| \[`(\w+)`\]", prose(DOCS / "cli.md")) == list(COMMANDS)


def test_every_sub_tab_is_listed_and_has_a_picture():
    source = ROOT / "tb_plugin_msinsight" / "frontend" / "shell" / "tabs.ts"
    tabs = re.findall(r'id: "(\w+)"', source.read_text(encoding="utf-8"))
    assert re.findall(r"(?m)^\| \[.* \| `(\w+)` \|$", prose(DOCS / "tab.md")) == tabs
    assert set(tabs) <= {picture.stem for picture in DOCS.glob("images/*.png")}
