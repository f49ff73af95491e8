"""Names that hold HTML, quotes, slashes and formulas, in the files that commands write."""

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store.notes import Edit, edit_note
from tb_plugin_msinsight.cli.main import main
from tests.faults.odd_logs import BAD, NAME, TAG, write_odd_logs
from tests.faults.sheets import assert_only_text


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    root = write_odd_logs(tmp_path_factory.mktemp("odd") / "logs")
    edit_note(str(root / BAD), Edit(add_tags=[NAME], text=TAG))
    return root


@pytest.mark.parametrize("command", [["export"], ["hparams", "--csv"]], ids=" ".join)
def test_tables_hold_no_formula(logdir, tmp_path, command):
    main([*command, str(logdir), "--output", str(tmp_path / "table.csv")])
    assert_only_text((tmp_path / "table.csv").read_bytes())


def test_exported_files_stay_inside_their_folder(logdir, tmp_path):
    out = tmp_path / "a" / "b" / "c"
    out.mkdir(parents=True)
    before = set(logdir.parent.rglob("*"))
    main(["export", str(logdir), "--format=tfevents", f"--output={out / 'converted'}"])
    main(["parse_summary", f"--summary-dir={logdir / BAD}", f"--output={out}"])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(out in path.parents for path in files)
    assert len([path for path in files if path.suffix == ".png"]) == 3
    assert set(logdir.parent.rglob("*")) == before
    assert TAG in open_logdir(out / "converted").runs[BAD].scalars
