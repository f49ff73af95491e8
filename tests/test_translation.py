"""Every sentence that the server can send has its Chinese."""

import ast
import json
from pathlib import Path
from string import Formatter

import pytest

import tb_plugin_msinsight
from tb_plugin_msinsight.backend.translation import catalogue, catalogue_files

PACKAGE = Path(tb_plugin_msinsight.__file__).parent


@pytest.fixture(scope="module")
def templates():
    """The place and the first argument of each call of `say`; None where it is no literal."""
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source if "say(" in source else "")):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "say":
                literal = node.args[0].value if isinstance(node.args[0], ast.Constant) else None
                found.append((f"{path.relative_to(PACKAGE)}:{node.lineno}", literal))
    assert found
    return found


def entries():
    for path in catalogue_files("zh"):
        for english, chinese in json.loads(path.read_bytes()).items():
            yield path.name, english, chinese


def fields(template):
    return {part[1:] for part in Formatter().parse(template) if part[1] is not None}


def assert_none(faults):
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def test_templates_are_literals(templates):
    assert_none([place for place, template in templates if template is None])


def test_every_template_is_translated(templates):
    known = catalogue("zh")
    assert_none([f"{at} {json.dumps(text)}" for at, text in templates if text not in known])


def test_translations_have_the_fields_of_their_templates():
    assert_none([f"{file} {en!r}" for file, en, zh in entries() if fields(en) != fields(zh)])


def test_every_translation_is_in_use(templates):
    used = {template for _, template in templates}
    assert_none([f"{file} {english!r}" for file, english, _ in entries() if english not in used])
