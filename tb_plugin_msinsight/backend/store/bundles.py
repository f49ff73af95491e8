"""Files that are read together, such as one capture of a profiler."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from tb_plugin_msinsight.backend.store.documents import explain_failure
from tb_plugin_msinsight.backend.store.places import Stamp, printable
from tb_plugin_msinsight.formats.bundles import Bundle, BundleFormat
from tb_plugin_msinsight.formats.files import fetch_ahead
from tb_plugin_msinsight.formats.remote.errors import PassingError, undisturbed
from tb_plugin_msinsight.model import InsightError, Problem
from tb_plugin_msinsight.model.errors import without_file

T = TypeVar("T")
R = TypeVar("R")

_GZIP_RATIO = 15


class StoredBundle(Generic[T]):
    """A bundle as it was at one moment. When a file changes, a new one takes its place."""

    def __init__(
        self,
        bundle_format: BundleFormat[T],
        key: str,
        stamps: Mapping[str, Stamp],
        run: str,
        on_change: Callable[[], None],
    ) -> None:
        self.format = bundle_format
        self.bundle = Bundle(key, tuple(sorted(stamps)))
        self.stamps = stamps
        self.run = run
        self.problem: Problem | None = None
        """Why the last reading failed."""
        self._on_change = on_change
        self._may_recover = False

    def is_current(self, stamps: Mapping[str, Stamp]) -> bool:
        """Files that a remote store failed to hand over are tried again, changed or not."""
        return stamps == self.stamps and not self._may_recover

    @property
    def size(self) -> int:
        """About how many bytes there are to parse."""
        return sum(
            stamp.size * (_GZIP_RATIO if path.lower().endswith(".gz") else 1)
            for path, stamp in self.stamps.items()
        )

    def read(self) -> T:
        """Decodes the files anew, or sets `problem` and raises InsightError."""
        fetch_ahead(self.bundle.files)
        return self.attempt(lambda: self.format.read(self.bundle))

    def attempt(self, work: Callable[[], R]) -> R:
        """Runs some reading of these files, and keeps `problem` true to its outcome."""
        try:
            result = undisturbed(work)
        except Exception as error:  # noqa: BLE001 - see explain_failure
            self._may_recover = isinstance(error, PassingError)
            problem = self._explain(error)
            self._set_problem(problem)
            raise InsightError(str(problem)) from None
        self._set_problem(None)
        return result

    def _explain(self, error: Exception) -> Problem:
        message = str(error) if isinstance(error, InsightError) else explain_failure(error)
        blamed = error.filename if isinstance(error, OSError) else None
        files = self.bundle.files
        path = next((p for p in files if p == blamed or message.startswith(f"{p}: ")), files[0])
        return Problem(printable(path), printable(without_file(path, message)), run=self.run)

    def _set_problem(self, problem: Problem | None) -> None:
        if problem != self.problem:
            self.problem = problem
            self._on_change()
