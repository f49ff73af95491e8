import re

import numpy as np
import PIL.Image
import pytest

from tests.support.logs import ms_log, tf_log


def test_the_newest_file_is_written_in_mindinsights_layout(cli, logdir, monkeypatch):
    ms_log(logdir, "z.out.events.summary.999.0.host_MS").scalar("old", 1.0, 1)
    ms_log(logdir / "below", "events.out.events.summary.2000.0.host_MS").scalar("other", 1.0, 1)
    log = ms_log(logdir, "events.out.events.summary.1000.0.host_MS")
    log.scalar("loss/auto", 0.5, 1, wall_time=10.25)
    log.scalar("a,b", 2.0, 1, wall_time=10.5)
    log.scalar("loss/auto", 0.25, 2, wall_time=11.0)
    log.image("input_data/auto", np.zeros((2, 3, 3), np.uint8), 1)
    monkeypatch.chdir(logdir)
    status, _, err = cli("parse_summary")
    assert status == 0
    assert "1 older summary file left out" in err

    (output,) = logdir.glob("output_*")
    assert re.fullmatch(r"output_\d{8}_\d{6}_\d{6}", output.name)
    assert (output / "scalar.csv").read_bytes() == (
        b"tag,step,wall_time (unit: seconds),value\r\n"
        b'loss/auto,1,10.25,0.5\r\n"a,b",1,10.5,2.0\r\nloss/auto,2,11.0,0.25\r\n'
    )
    with PIL.Image.open(output / "image" / "input_data%2Fauto_1.png") as image:
        assert image.size == (3, 2)


def test_every_image_gets_its_own_file_inside_the_folder(cli, logdir, tmp_path):
    log = ms_log(logdir)
    for width, tag in enumerate(["x", "x", "../../up", "图" * 99 + "a", "图" * 99 + "b"], 1):
        log.image(tag, np.zeros((1, width, 3), np.uint8), 7)
    assert cli("parse_summary", "--summary-dir", logdir, "--output", tmp_path / "new").status == 0
    widths = {}
    for path in tmp_path.glob("new/output_*/image/*"):
        with PIL.Image.open(path) as image:
            widths[path.name] = image.width
    assert sorted(widths.values()) == [1, 2, 3, 4, 5]
    assert (widths["x_7.1.png"], widths["x_7.png"], widths["..%2F..%2Fup_7.png"]) == (1, 2, 3)


def test_a_file_with_no_good_record_is_an_error(cli, logdir, tmp_path):
    (logdir / "events.out.events.summary.1.0.host_MS").write_text("Not Found\n" * 9)
    status, _, err = cli("parse_summary", "--summary-dir", logdir, "--output", tmp_path)
    assert status == 2
    assert "host_MS" in err
    assert not list(tmp_path.glob("output_*"))


@pytest.mark.parametrize(
    ("where", "hint"),
    [("", "such as"), ("tf", "export"), ("empty", "SummaryCollector"), ("typo", "typo")],
)
def test_without_a_summary_file_it_names_the_way_out(cli, logdir, tmp_path, where, hint):
    tf_log(logdir / "tf").scalar("loss", 1.0, 1)
    ms_log(logdir / "ms").scalar("loss", 1.0, 1)
    (logdir / "empty").mkdir()
    status, _, err = cli("parse_summary", "--summary-dir", logdir / where, "--output", tmp_path)
    assert status == 2
    assert hint in err
    assert not list(tmp_path.glob("output_*"))
