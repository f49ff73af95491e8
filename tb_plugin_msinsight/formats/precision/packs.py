"""Reads configuration packs: the zips of msprobe's ConfigChecker, and ours, which add to them."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from tb_plugin_msinsight.formats.charsets import decode_file
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.plainvalues import flatten
from tb_plugin_msinsight.formats.precision.claims import MEMBER
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.setup import Pack, RankSetup, Setting, Source, TensorSketch

VERSION = 1
STATISTICS = ("max", "min", "mean", "norm")
MAX_MEMBERS = 100_000
MAX_MEMBER_BYTES = 32 << 20
MAX_BYTES = 256 << 20
MAX_RATIO = 500
MAX_STEPS = 100
"""msprobe goes on writing at every step of the training; only the first tell of its set-up."""

_SMALL = 1 << 20
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:==?|@)\s*(.*?)\s*")


def read_pack(path: str) -> Pack:
    """Raises FormatError only if nothing can be read. No secret is in what it returns."""
    pack = Pack(path)
    with open_binary(path) as file:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise FormatError(
                in_file(path, say("it is cut short or not a zip; copy it again"))
            ) from None
        members = list(_members(archive, pack))
    if not members:
        raise FormatError(
            in_file(
                path,
                say(
                    "it holds no readable part of a configuration pack; give a zip that "
                    "ConfigChecker wrote, or copy it again"
                ),
            )
        )
    known = [content for place, content in members if place["plain"] == "env" or place["given"]]
    redactor = Redactor(*known, seal=_seal)
    # Our additions come last, since they refine the rest.
    for place, content in sorted(members, key=lambda member: member[0]["own"] == "insight"):
        with _sparing(pack, place[0]):
            setup = pack.ranks.setdefault(rank_of(place), RankSetup())
            if place["own"] == "insight":
                pack.writer = "insight"
                _add_ours(setup, content, redactor)
            else:
                _add(setup, place, content, redactor)
    pack.ranks = dict(sorted(pack.ranks.items()))
    return pack


def rank_of(place: re.Match[str]) -> int:
    """Whose a member is, given its match of MEMBER."""
    return int(place["of"] or place["rank"] or 0)


def _members(archive: zipfile.ZipFile, pack: Pack) -> Iterator[tuple[re.Match[str], Any]]:
    listed = [
        (place, info)
        for info in archive.infolist()
        if (place := MEMBER.fullmatch(info.filename.replace("\\", "/")))
        and int(place["step"] or 0) < MAX_STEPS
    ]
    listed.sort(key=lambda member: int(member[0]["step"] or -1))
    room = MAX_BYTES
    for count, (place, info) in enumerate(listed):
        size = info.file_size
        if size > MAX_MEMBER_BYTES or size > max(_SMALL, info.compress_size * MAX_RATIO):
            pack.notes.append(say("{member} unpacks too large and was left out.", member=place[0]))
            continue
        room -= size
        if room < 0 or count >= MAX_MEMBERS:
            left = len(listed) - count
            pack.notes.append(say("The pack is too large: {left} parts were left out.", left=left))
            return
        with _sparing(pack, place[0]):
            # The other methods unpack without a bound, whatever size is asked for.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError
            with archive.open(info) as member:
                text = decode_file(member.read(size))
            content: Any = text if place["plain"] == "pip" else {**json.loads(text)}
            yield place, flatten(content) if place["given"] else content


class _NewerError(Exception):
    pass


@contextmanager
def _sparing(pack: Pack, member: str) -> Iterator[None]:
    """An error's own words are not passed on: they could quote a secret."""
    try:
        yield
    except _NewerError:
        pack.notes.append(say("{member} is from a newer Insight; upgrade.", member=member))
    except Exception:  # noqa: BLE001 - zipfile, zlib and JSON of any shape fail in many ways
        pack.notes.append(
            say("{member} is damaged or encrypted and was left out; copy it again.", member=member)
        )


def _seal(secret: str) -> tuple[str, str]:
    return "read", hashlib.sha256(secret.encode(errors="backslashreplace")).hexdigest()


def _add(setup: RankSetup, place: re.Match[str], content: Any, redactor: Redactor) -> None:
    if place["plain"] == "env":
        setup.env = redactor.settings(content)
    elif place["plain"]:
        lines = filter(None, map(_REQUIREMENT.fullmatch, content.splitlines()))
        setup.pip = _packages({line[1]: line[2] for line in lines}, redactor)
    elif place["given"]:
        source: Source = "script" if place["given"] == "static" else "megatron"
        setup.hyperparameters[source] = redactor.settings(content)
    elif place["tensors"]:
        steps = setup.weights if place["tensors"] == "weights" else setup.data
        steps[int(place["step"])] = dict(_sketches(content, ""))
    else:
        calls = {name: sites for name, sites in content.items() if sites}
        setup.random_calls = {
            name: sum(int(site["count"]) for site in sites) for name, sites in calls.items()
        }
        setup.random_sites = {
            name: redactor.text(sites[0]["stack"][0])
            for name, sites in calls.items()
            if sites[0].get("stack")
        }


def _packages(versions: dict[str, Any], redactor: Redactor) -> dict[str, Setting]:
    """A package's name, such as `SecretStorage`, does not make its version a secret."""
    return {name: redactor.setting("", version) for name, version in versions.items()}


def _sketches(content: Any, name: str) -> Iterator[tuple[str, TensorSketch]]:
    if isinstance(content, list):
        content = {str(index): item for index, item in enumerate(content)}
    if not isinstance(content, dict):
        return
    if all(key in content and not isinstance(content[key], dict) for key in STATISTICS):
        figures = (content[key] for key in STATISTICS)
        yield name, TensorSketch(tuple(float(each) for each in figures if each is not None))
        return
    for key, item in content.items():
        yield from _sketches(item, f"{name}.{key}" if name else key)


def _add_ours(setup: RankSetup, content: dict[str, Any], redactor: Redactor) -> None:
    if content["version"] > VERSION:
        raise _NewerError

    def settings(section: str) -> dict[str, Setting]:
        found = redactor.settings(content["settings"][section])
        for name, digest in content["seals"].get(section, {}).items():
            if name in found:
                found[name] = Setting(found[name].text, True, (content["sealed_by"], str(digest)))
        return found

    setup.env = settings("env")
    setup.pip = _packages(content["pip"], redactor)
    for source in get_args(Source):
        if source in content["settings"]:
            setup.hyperparameters[source] = settings(source)
    if "seeds" in content["settings"]:
        setup.seeds = settings("seeds")
    for steps, area in ((setup.weights, "weights"), (setup.data, "dataset")):
        for step, marks in content[area].items():
            sketches = steps.get(int(step), {})
            for name in sketches.keys() & marks.keys():
                sketches[name] = TensorSketch(sketches[name].statistics, *map(str, marks[name]))
