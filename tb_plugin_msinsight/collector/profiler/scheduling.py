"""Which steps are recorded."""

from dataclasses import asdict, dataclass
from enum import Enum

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_count


class ProfilerAction(Enum):
    """The values are those of both frameworks, so their schedules serve too."""

    NONE = 0
    WARM_UP = 1
    WARMUP = 1  # noqa: PIE796 - PyTorch's name for it
    RECORD = 2
    RECORD_AND_SAVE = 3


@dataclass(kw_only=True)
class Schedule:
    """After `skip_first` steps, `repeat` cycles (0: no end) of `wait`, `warmup` and `active`."""

    wait: int
    active: int
    warmup: int = 0
    repeat: int = 0
    skip_first: int = 0

    def __post_init__(self) -> None:
        # MindSpore goes on with the least value allowed, so a script may rely on that.
        for name, value in self.to_dict().items():
            least = int(name == "active")
            try:
                setattr(self, name, as_count(value, name, least))
            except (TypeError, ValueError) as error:
                Notices().warn(name, f"the schedule's {error} Using {least}.")
                setattr(self, name, least)

    def __call__(self, step: int) -> ProfilerAction:
        step = as_count(step, "step", least=0) - self.skip_first
        length = self.wait + self.warmup + self.active
        cycle, place = divmod(step, length)
        if step < 0 or 0 < self.repeat <= cycle or place < self.wait:
            return ProfilerAction.NONE
        if place < self.wait + self.warmup:
            return ProfilerAction.WARM_UP
        return ProfilerAction.RECORD if place < length - 1 else ProfilerAction.RECORD_AND_SAVE

    def to_dict(self) -> dict[str, int]:
        return asdict(self)
