"""Opening logs must not pay for readers and libraries that it does not use."""

import subprocess
import sys

from tb_plugin_msinsight.formats.framing import frame
from tests.support.logs import event, nested, single

HEAVY = (
    *("tensorboard", "werkzeug", "torch", "mindspore", "pandas", "PIL", "yaml", "msgspec"),
    *("fsspec", "loky", "distributed", "multiprocessing", "numpy.ma", "numpy.random"),
)
UNUSED = (
    *("collector", "cli", "backend.routes", "backend.analysis.findings"),
    *("model.profile", "model.dump", "model.setup", "model.trace"),
    *("formats.precision.dumps", "formats.precision.packs", "formats.profiles.chrome"),
)
OPEN = """
import sys
from tb_plugin_msinsight import open_logdir
assert len(open_logdir(sys.argv[1]).runs["."].scalars["loss"]) == 200
print(*sys.modules)
"""


def test_opening_logs_imports_nothing_heavy(tmp_path):
    records = (event(step, 1e9, nested(1, "loss") + single(2, 1.0)) for step in range(200))
    (tmp_path / "events.out.tfevents.1.host").write_bytes(b"".join(map(frame, records)))
    (tmp_path / "notes.txt").write_text("Every format is asked about this file.")
    loaded = subprocess.check_output([sys.executable, "-c", OPEN, str(tmp_path)], text=True).split()
    assert not {*HEAVY, *(f"tb_plugin_msinsight.{name}" for name in UNUSED)} & set(loaded)
