"""A base class that MindSpore takes for one of its callbacks, defined without MindSpore."""

import sys
from functools import cache
from typing import Any, TypeVar

RunContext = Any
Arguments = dict[str, Any]
"""What `RunContext.original_args()` holds. MindSpore updates one of these in place."""

_Self = TypeVar("_Self", bound="Callback")
_NEEDS_ANOTHER_NAME = ("SummaryCollector", "TimeMonitor")
"""`Model.fit` leaves callbacks that are named like its own out of its evaluations."""


class _Attributes(Arguments):
    """A live view of arguments that were put together by hand, as attributes of any kind."""

    def __init__(self, source: object) -> None:
        self._source = source

    def __missing__(self, name: str) -> Any:
        return getattr(self._source, name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in dir(self._source) else default


def arguments_of(run_context: RunContext) -> Arguments:
    arguments = run_context.original_args()
    return arguments if isinstance(arguments, dict) else _Attributes(arguments)


@cache
def _as_seen_by_mindspore(own: type, base: type) -> type:
    name = own.__name__
    name = f"Insight{name}" if name in _NEEDS_ANOTHER_NAME else name
    return type(name, (own, base), {"__module__": own.__module__})


def _forwarding(name: str) -> Any:
    def hook(self: "Callback", run_context: RunContext) -> None:
        getattr(self, name)(run_context)

    return hook


class Callback:
    """As in MindSpore, each `on_train_*` and `on_eval_*` hook calls the one without a prefix."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` falls back on, so it does not matter when MindSpore is imported."""
        base = getattr(sys.modules.get("mindspore.train.callback"), "Callback", None)
        own: type = type(self)
        return _as_seen_by_mindspore(own, base) if base else own

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles are of the real class."""
        return object.__new__, (type(self),), vars(self)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *error: object) -> None:
        """The call of `train`, `fit` or `eval` is over."""

    def begin(self, run_context: RunContext) -> None:
        """Before the first epoch."""

    def epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch."""

    def step_begin(self, run_context: RunContext) -> None:
        """Before each step, once its batch is there."""

    def step_end(self, run_context: RunContext) -> None:
        """After each step."""

    def epoch_end(self, run_context: RunContext) -> None:
        """After each epoch; in `fit`, after its evaluation too."""

    def end(self, run_context: RunContext) -> None:
        """After the last epoch, unless the job failed."""

    on_train_begin = on_eval_begin = _forwarding("begin")
    on_train_epoch_begin = on_eval_epoch_begin = _forwarding("epoch_begin")
    on_train_step_begin = on_eval_step_begin = _forwarding("step_begin")
    on_train_step_end = on_eval_step_end = _forwarding("step_end")
    on_train_epoch_end = on_eval_epoch_end = _forwarding("epoch_end")
    on_train_end = on_eval_end = _forwarding("end")
