"""A problem in reading is still translatable after each layer has wrapped its cause."""

import gzip
import re

import pytest

from tb_plugin_msinsight.backend.store import open_logdir
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.backend.translation import translate_all
from tb_plugin_msinsight.model.errors import in_file, without_file
from tb_plugin_msinsight.model.phrases import say


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("events.out.tfevents.1.host", b"some words\n" * 20, "它是文本"),
        ("model.onnx", gzip.compress(b"model"), "gzip 压缩"),
        ("model.mindir", b"\x0a\x7fshort", "被截断或损坏"),
    ],
    ids=["log", "archive", "model"],
)
def test_a_problem_is_chinese_down_to_its_cause(tmp_path, name, content, cause):
    (tmp_path / "events.out.tfevents.0.host").touch()
    (tmp_path / name).write_bytes(content)
    (problem,) = open_logdir(tmp_path).problems
    message = translate_all(problem.message, "zh")
    assert cause in message
    assert not re.search("[a-z]+ [a-z]+ [a-z]+", message)


def test_a_cause_is_translatable_once_its_file_is_taken_off():
    message = in_file("训练/a.zip", say("it is cut short or not a zip; copy it again"))
    cause = printable(without_file("训练/a.zip", message))
    assert translate_all(cause, "zh") == "它被截断或不是 zip 文件；请重新复制"
    assert without_file("b.zip", message) is message
