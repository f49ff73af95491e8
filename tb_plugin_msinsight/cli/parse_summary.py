"""Writes the newest MindSpore summary file's scalars and images, as MindInsight lays them out."""

import argparse
import hashlib
import os
import re
from collections import Counter
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from tb_plugin_msinsight.backend.store import LogFile
from tb_plugin_msinsight.backend.store.places import explain_os_error
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.output import fresh_directory
from tb_plugin_msinsight.cli.reading import open_logs, report_problems
from tb_plugin_msinsight.formats.csvtext import number_cell, text_cell
from tb_plugin_msinsight.formats.files import is_missing, isdir, isfile, names_in, scandir
from tb_plugin_msinsight.formats.logformat import Entry
from tb_plugin_msinsight.formats.mindspore import summary
from tb_plugin_msinsight.formats.registry import log_format
from tb_plugin_msinsight.model import FormatError, Image, InsightError, Kind, NotFoundError, Problem
from tb_plugin_msinsight.model.errors import in_file

_HEADER = "tag,step,wall_time (unit: seconds),value\r\n"
_LONGEST_TAG = 200  # File names end at 255 bytes.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, kind, meaning in [
        ("--summary-dir", arguments.location, "the directory that holds the summary file"),
        ("--output", arguments.local_path, "where to make the directory output_<date>_<time>"),
    ]:
        parser.add_argument(
            flag,
            metavar="DIR",
            type=kind,
            default=".",
            help=f"{meaning} (default: the current directory)",
        )


def run(args: argparse.Namespace) -> int:
    *older, newest = _summary_files(args.summary_dir)
    logs = open_logs(newest)
    files = [file for run in logs.runs.values() for file in run.files]
    if logs.problems and not files:
        raise FormatError(str(logs.problems[0]))
    report_problems(logs.problems)
    if older:
        terminal.note(
            f"note: {terminal.counted(len(older), 'older summary file')} left out; "
            f"`{terminal.program_name()} export` reads them all."
        )
    output = args.output / f"output_{datetime.now():%Y%m%d_%H%M%S_%f}"
    with fresh_directory(output):
        scalars, images = _write(files, output)
    terminal.say(f"Read {newest}")
    terminal.say(f"Wrote {terminal.counted(scalars, 'scalar')} to {output / 'scalar.csv'}")
    terminal.say(f"Wrote {terminal.counted(images, 'image')} to {output / 'image'}")
    return 0


def _summary_files(directory: str) -> list[str]:
    """Those directly in the directory, oldest first."""
    if is_missing(directory) or not isdir(directory):
        raise NotFoundError(f"{directory} is not a directory. Check --summary-dir.")
    try:
        paths = sorted(entry.path for entry in scandir(directory))
    except OSError as error:
        raise InsightError(in_file(directory, explain_os_error(error))) from None
    found = sorted(filter(_is_summary, paths), key=_age)
    if found:
        return found
    way_out = "Give --summary-dir the directory that a SummaryCollector wrote to."
    deeper = (os.path.join(path, name) for path in paths for name in names_in(path))
    if below := next(filter(_is_summary, deeper), None):
        way_out = f"Give --summary-dir one run's directory, such as {os.path.dirname(below)}."
    elif any(log_format(os.path.basename(path)) for path in paths):
        way_out = f"`{terminal.program_name()} export` reads the other logs there."
    raise NotFoundError(f"{directory} has no summary file. {way_out}")


def _is_summary(path: str) -> bool:
    return log_format(os.path.basename(path)) is summary.FORMAT and isfile(path)


def _age(path: str) -> tuple[int, str]:
    """By the time in the name: prefixes vary, and copying changes a file's own times."""
    name = os.path.basename(path)
    stamp = re.search(r"summary\.(\d+)", name)
    return int(stamp[1]) if stamp else 0, name


def _write(files: list[LogFile], output: Path) -> tuple[int, int]:
    """Returns how many scalars and images it wrote."""
    (output / "image").mkdir()
    scalars = 0
    images: Counter[Path] = Counter()
    records = ((file, *record) for file in files for record in file.events())
    with (output / "scalar.csv").open("w", encoding="utf-8", newline="") as table:
        table.write(_HEADER)
        for file, event, payload in records:
            for entry in event.entries:
                if entry.kind is Kind.SCALAR:
                    time, value = number_cell(event.wall_time), number_cell(entry.value)
                    table.write(f"{text_cell(entry.tag)},{event.step},{time},{value}\r\n")
                    scalars += 1
                elif entry.kind is Kind.IMAGE:
                    path = output / "image" / f"{_file_stem(entry.tag)}_{event.step}.png"
                    _write_image(file, payload, entry, path, images)
    return scalars, images.total()


def _write_image(
    file: LogFile, payload: bytes, entry: Entry, path: Path, written: Counter[Path]
) -> None:
    """Where a step repeats, the last image gets the plain name and earlier ones are numbered."""
    try:
        image = file.format.load(payload, entry.kind, entry.position, entry.part)
    except FormatError as error:
        report_problems([Problem(file.path, f"{path.name} was left out: {error}")])
        return
    assert isinstance(image, Image)
    if written[path]:
        path.rename(path.with_suffix(f".{written[path]}.png"))
    path.write_bytes(image.encoded)
    written[path] += 1


def _file_stem(tag: str) -> str:
    stem = quote(tag, safe="")
    if len(stem) <= _LONGEST_TAG:
        return stem
    return f"{stem[:_LONGEST_TAG]}-{hashlib.sha256(stem.encode()).hexdigest()[:12]}"
