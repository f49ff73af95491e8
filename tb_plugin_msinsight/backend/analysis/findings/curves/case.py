"""One run's scalars, sorted by what they mean."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.backend.analysis.findings.roles import is_overridden, mentions, role_of
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.rules import Rules, TagRole
from tb_plugin_msinsight.model.tags import plainest

_GENERATOR = r"(?:loss|net|err)?g(?:loss)?|gen|generator|fake"
_DISCRIMINATOR = r"(?:loss|net|err)?d(?:loss)?|disc?|discriminator|critic|real"
_CONTEST = (
    rf"{_GENERATOR}|{_DISCRIMINATOR}|[a-z]{{0,2}}gan|adv|adversarial"
    r"|actor|policy|value|vf|pg|td|qf?\d?|ppo"
)
_SIDE_TERM = r"kld?|aux|reg|regularization|penalty|(?<!cross )entropy|best|min|max|std|var"
_AGENT = r"rewards?|returns?|rew|episod(?:es?|ic)|rollouts?|exploration|q values?"
_TOTAL = r"^(?:(?:train|training|loss|losses|total|auto|step|batch|iter|lm|epoch|损失|训练) ?)+$"
_MOST_LOSSES = 8


class Case:
    def __init__(self, tracks: Iterable[Track], rules: Rules) -> None:
        self.rules = rules
        self.found: list[Finding] = []
        """What the detectors before this one have reported."""
        self.tracks = sorted(filter(len, tracks), key=lambda track: (len(track.tag), track.tag))
        self._by_role: dict[TagRole | None, list[Track]] = {}
        for track in self.tracks:
            self._by_role.setdefault(role_of(track.tag, rules), []).append(track)
        self.lead = self.losses[0] if self.losses else max(self.tracks, key=len, default=None)
        """The series whose restarts are the run's."""
        self._drop_replaced()

    def _drop_replaced(self) -> None:
        """A tag that is seldom written may still end in what a restart has replaced."""
        if self.lead is None or not self.lead.attempts.restarts:
            return
        restart = self.lead.attempts.restarts[-1]
        for tracks in (self.tracks, self.losses, *self._by_role.values()):
            tracks[:] = [
                track
                for track in tracks
                if track is self.lead
                or track.last_step < restart.step
                or track.series.wall_times[-1] >= restart.wall_time
            ]

    def having(self, role: TagRole) -> list[Track]:
        """The shortest tag first, which puts a total before its parts."""
        return self._by_role.get(role, [])

    def first(self, role: TagRole) -> Track | None:
        return next(iter(self.having(role)), None)

    @cached_property
    def losses(self) -> list[Track]:
        """The training losses to judge: the total, where there is one, and any the user named."""
        every = {track.tag: track for track in self.having("loss")}
        named = [track for tag, track in every.items() if is_overridden(tag, self.rules)]
        totals = [track for tag, track in every.items() if _says(tag, _TOTAL)]
        if totals:
            return list(dict.fromkeys([max(totals, key=len), *named]))[:_MOST_LOSSES]
        parts = [tag for tag in every if not _says(tag, _SIDE_TERM)] or list(every)
        main = plainest(parts)
        others = [every[tag] for tag in sorted(parts, key=lambda tag: tag != main)]
        return (named or others)[:_MOST_LOSSES]

    def should_fall(self, loss: Track) -> bool:
        """An adversary's or an agent's loss wanders, and so may a regulariser."""
        if is_overridden(loss.tag, self.rules):
            return True
        return not (_says(loss.tag, _CONTEST) or _says(loss.tag, _SIDE_TERM) or self._is_game)

    @cached_property
    def _is_game(self) -> bool:
        """Whether an agent or two adversaries are trained, so that their total wanders too."""
        if any(_says(track.tag, _AGENT) for track in self._by_role.get(None, [])):
            return True
        sides = _GENERATOR, _DISCRIMINATOR
        return all(any(_says(loss.tag, side) for loss in self.having("loss")) for side in sides)

    def is_by_epoch(self, loss: Track) -> bool:
        """Whether each point stands for a pass over the data, whatever its step counts."""
        validated = self.first("validation_loss") or self.first("validation_score")
        return _says(loss.tag, "epochs?") or len(loss) - 1 <= len(validated or ())

    @property
    def doom(self) -> Finding | None:
        return next((finding for finding in self.found if finding.severity == "error"), None)


_says = lru_cache(maxsize=1 << 14)(mentions)
