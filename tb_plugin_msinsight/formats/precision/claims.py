"""Which files are dumps and packs. Their readers are imported only when one is read."""

import os
import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tb_plugin_msinsight.formats.bundles import Bundle, BundleFormat, Claim
from tb_plugin_msinsight.formats.charsets import as_utf8
from tb_plugin_msinsight.model import Kind

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.dump import Dump
    from tb_plugin_msinsight.model.setup import Pack

DUMP_FILE, CONSTRUCT_FILE, STACK_FILE = "dump.json", "construct.json", "stack.json"
_SIGNS = (
    re.compile(rb'"data"\s*:\s*\{'),
    re.compile(rb'"dump_data_dir"|"level"\s*:\s*"(?:L[012]|mix)"|\.forward(?:\.\d+)?"\s*:\s*\{'),
)
MEMBER = re.compile(
    r"(?P<folder>(?:[^/]+/)??)(?:(?P<plain>env|pip)|"
    r"hyperparameters/hyperparameters_(?P<given>static|dynamic)\.json|"
    r"(?P<tensors>weights|dataset)/step(?P<step>\d{1,9})/rank(?P<of>\d{1,9})/(?:weight|dataset)\.json|"
    r"(?P<own>random|insight)/rank(?P<rank>\d{1,9})\.json)"
)


def _claim_dump(path: PurePosixPath) -> Claim | None:
    name = path.name.lower()
    if name not in (DUMP_FILE, CONSTRUCT_FILE, STACK_FILE):
        return None
    from tb_plugin_msinsight.formats.precision.keys import folders_of

    folders = folders_of(path).names
    # In its proper place even an empty file is a dump, and the user is told what is wrong with it.
    doubtful = name == DUMP_FILE and len(folders) < 2
    return Claim(len(folders), "/".join(folders), tentative=doubtful, companion=name != DUMP_FILE)


def position_of(bundle: Bundle) -> tuple[int, int]:
    """A dump's step and rank, without reading it. A process outside a group counts as rank 0."""
    from tb_plugin_msinsight.formats.precision.keys import folders_of

    folders = folders_of(PurePosixPath(bundle.key, DUMP_FILE))
    return folders.step, folders.rank or 0


def _confirm_dump(head: bytes) -> bool:
    return all(sign.search(as_utf8(head)) for sign in _SIGNS)


def _read_dump(bundle: Bundle) -> "Dump":
    from tb_plugin_msinsight.formats.precision.dumps import read_dump

    return read_dump(next(p for p in bundle.files if os.path.basename(p).lower() == DUMP_FILE))


def _claim_pack(path: PurePosixPath) -> Claim | None:
    return Claim(key=path.name, tentative=True) if path.suffix.lower() == ".zip" else None


def _confirm_pack(head: bytes) -> bool:
    """By the names in the first local headers; the zip's own list is at its end."""
    plain = set()
    for header in re.finditer(rb"PK\x03\x04.{22}(..)..", head, re.DOTALL):
        name = head[header.end() : header.end() + int.from_bytes(header[1], "little")]
        if place := MEMBER.fullmatch(name.decode("latin-1").replace("\\", "/")):
            plain.add(place["plain"])
    return head.startswith(b"PK") and (None in plain or plain == {"env", "pip"})


def _read_pack(bundle: Bundle) -> "Pack":
    from tb_plugin_msinsight.formats.precision.packs import read_pack

    return read_pack(bundle.files[0])


DUMPS = BundleFormat(
    "msprobe", "a precision dump", Kind.DUMP, _claim_dump, _read_dump, _confirm_dump
)
PACKS = BundleFormat(
    "pack", "a configuration pack", Kind.PACK, _claim_pack, _read_pack, _confirm_pack
)
