"""A small log and its entry in a column cache of this process's own."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from google_crc32c import value as crc32c

from fuzz import parts
from tb_plugin_msinsight.backend.store.cache import cache_directory, entry
from tb_plugin_msinsight.backend.store.cache.folder import MANIFEST
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.formats.tfevents import events
from tests.support.logs import tf_log


@cache
def _made() -> tuple[Path, Path, dict[str, bytes]]:
    """The log, its entry, and the entry's sound files."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    os.environ.update(MSINSIGHT_CACHE_DIR=folder, MSINSIGHT_CACHE_SIZE="1GB")
    entry.MIN_BYTES = 0
    log = tf_log(Path(folder, "logs"))
    log.scalars("loss", range(3), [3, 2, 1])
    log.restart(1)
    log.append_raw(b"damage" * 4)
    log.text("note", "a", 1)
    _read(log.path)
    (place,) = cache_directory().iterdir()
    return log.path, place, {path.name: path.read_bytes() for path in place.iterdir()}


def _read(log: Path) -> None:
    file = LogFile(str(log), events.FORMAT, ".")
    file.update(lambda count: None)
    assert not any("unexpectedly" in each.message for each in file.problems), file.problems
    for tags in file.contents.columns.values():
        for columns in tags.values():
            assert len(columns.snapshot()[0]) == len(columns)


def seeds() -> list[bytes]:
    files = _made()[2]
    return [parts.join_files(files | {MANIFEST: files[MANIFEST].partition(b"\n")[2][4:]})]


def run(data: bytes) -> None:
    """The manifest gets a true checksum, as a faulty writer would give it."""
    log, place, sound = _made()
    shutil.rmtree(place)
    place.mkdir()
    magic = sound[MANIFEST].partition(b"\n")[0] + b"\n"
    for name, content in parts.split_files(data).items():
        head = magic + crc32c(content).to_bytes(4, "little") if name == MANIFEST else b""
        (place / Path(name).name).write_bytes(head + content)
    _read(log)
