"""A run's data pipeline, from its lineage files."""

from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.formats.mindspore import lineage
from tb_plugin_msinsight.formats.mindspore.pipeline import PIPELINE_TAG, decode_pipeline
from tb_plugin_msinsight.model import FormatError, Kind
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.pipeline import Pipeline

_known: WeakKeyDictionary[Run, tuple[int, Pipeline | None]] = WeakKeyDictionary()


def pipeline_files(run: Run) -> list[LogFile]:
    """The run's files that record a pipeline. This reads nothing from the disk."""
    return [
        file
        for file in run.files
        if file.format is lineage.FORMAT and PIPELINE_TAG in file.contents.columns[Kind.HPARAMS]
    ]


def read_pipeline(run: Run) -> Pipeline | None:
    """The last one recorded, kept until the run changes. Raises InsightError if unreadable."""
    version = run.version
    if run not in _known or _known[run][0] != version:
        _known[run] = version, next(filter(None, map(_last_in, pipeline_files(run)[::-1])), None)
    return _known[run][1]


def _last_in(file: LogFile) -> Pipeline | None:
    payloads = [
        payload
        for event, payload in file.events()
        if any(entry.tag == PIPELINE_TAG for entry in event.entries)
    ]
    try:
        return next(filter(None, map(decode_pipeline, reversed(payloads))), None)
    except FormatError as error:
        raise FormatError(
            in_file(
                printable(file.path),
                say(
                    "the data pipeline cannot be read, since {error}; copy the file again if the "
                    "original is whole",
                    error=str(error),
                ),
            )
        ) from None
