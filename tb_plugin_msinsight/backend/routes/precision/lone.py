"""What the views of one dump share: which dump a request means, and the steps around it."""

from contextlib import suppress
from dataclasses import dataclass

from werkzeug import Request

from tb_plugin_msinsight.backend.routes.precision.subject import (
    Position,
    Sides,
    find_dumps,
    find_position,
    find_sides,
)
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.dump import Dump


@dataclass(frozen=True)
class Place:
    dumps: Dumps
    position: Position
    sides: Sides | None
    """None unless the run `a` has the same step and rank."""

    @property
    def dump(self) -> Dump:
        return self.dumps[self.position]

    @property
    def steps(self) -> list[int]:
        """Those of this rank."""
        return [step for step, rank in self.dumps if rank == self.position[1]]

    def at(self, step: int) -> Dump | None:
        try:
            return self.dumps[step, self.position[1]]
        except InsightError:
            return None  # The store lists it among the run's problems.

    def previous(self) -> Dump | None:
        """The latest earlier step that can be read."""
        earlier = (self.at(step) for step in reversed(self.steps) if step < self.position[0])
        return next(filter(None, earlier), None)


def find_place(logs: LogDir, request: Request) -> Place:
    """In the run `b`. With a run `a`, a step or rank left open is that of the first divergence."""
    dumps = find_dumps(logs, request)
    position = find_position(dumps, request)
    sides = find_sides(logs, request) if request.args.get("a") else None
    if sides and not (request.args.get("step") and request.args.get("rank")):
        # What cannot be compared can still be looked at.
        with suppress(InsightError):
            position = sides.position(request)
    return Place(dumps, position, sides if sides and position in sides.a else None)
