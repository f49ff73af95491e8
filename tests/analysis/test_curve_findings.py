from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tb_plugin_msinsight.backend.analysis.findings.curves import CurveWatcher
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.backend.analysis.findings.roles import role_of
from tb_plugin_msinsight.model import Series
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.rules import Rules
from tests.support.curve_shapes import FAULT_AT, GRADUAL, HEALTHY, SUDDEN, drawn, falling, series

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NO_RULES = Rules()


def judge(scalars: dict[str, Series], rules: Rules = NO_RULES) -> list[Finding]:
    return CurveWatcher(rules).update(scalars)


def verdicts(scalars: dict[str, Series], rules: Rules = NO_RULES) -> list[tuple[str, str]]:
    return [(finding.kind, finding.severity) for finding in judge(scalars, rules)]


def healthy_loss(points: int = 200) -> np.ndarray:
    return falling(np.random.default_rng(0), np.arange(points) / points)


def cut(scalars: dict[str, Series], end: int) -> dict[str, Series]:
    return {
        tag: replace(s, steps=s.steps[:end], wall_times=s.wall_times[:end], values=s.values[:end])
        for tag, s in scalars.items()
    }


@pytest.mark.parametrize(
    ("role", "tags"),
    [
        ("loss", "loss/auto train_loss_step train/loss epoch_loss Loss/Train 损失/训练 errG"),
        ("validation_loss", "val_loss eval/loss evaluation_loss_vs_iterations valLoss"),
        ("validation_score", "val_acc eval/Accuracy eval/f1 val/perplexity"),
        ("learning_rate", "lr lr-Adam/pg1 train/learning_rate epoch_learning_rate"),
        ("gradient_norm", "grad_norm train/grad_norm grad_2.0_norm_total grad_norm/loss_head.bias"),
        ("weight_norm", "weight_norm weight_norm/fc.weight param_norm"),
        ("throughput", "throughput/steps_per_second train/tokens_per_sec fps"),
        ("step_time", "step_time train/batch_time time_per_step"),
        ("memory", "system/memory_mb system/accelerator_peak_mb gpu_mem"),
        (None, "loss_scale lr-SGD-momentum eval/samples_per_second memory_free epoch train_acc"),
    ],
)
def test_usual_names(role: str | None, tags: str) -> None:
    assert {tag: role_of(tag, NO_RULES) for tag in tags.split()} == dict.fromkeys(
        tags.split(), role
    )


def test_users_override_names() -> None:
    broken = drawn(SUDDEN["divergence"], 100)["loss"]
    assert verdicts({"J[0]": broken}) == []
    assert verdicts({"J[0]": broken}, Rules((("J[0]", "loss"),))) == [("divergence", "error")]
    assert verdicts({"loss": broken}, Rules((("lo*", "ignore"),))) == []


@pytest.mark.parametrize("name", HEALTHY)
def test_awkward_runs_get_no_warning(name: str) -> None:
    for points in (3, 60, 400, 20_000):
        for seed in range(3):
            found = judge(drawn(HEALTHY[name], points, seed))
            assert [finding.message for finding in found if finding.severity != "note"] == []


@pytest.mark.parametrize("points", [60, 400, 50_000])
@pytest.mark.parametrize("kind", SUDDEN)
def test_sudden_faults_are_placed(kind: str, points: int) -> None:
    (finding,) = judge(drawn(SUDDEN[kind], points))
    assert finding.kind == kind
    assert finding.severity == ("error" if kind in ("nonfinite", "divergence") else "warning")
    assert finding.step == pytest.approx(FAULT_AT * points, abs=3)


@pytest.mark.parametrize("points", [60, 400, 50_000])
@pytest.mark.parametrize("kind", GRADUAL)
def test_gradual_faults_are_found(kind: str, points: int) -> None:
    (finding,) = judge(drawn(GRADUAL[kind], points))
    assert finding.kind == kind
    if kind in ("overfitting", "divergence"):
        assert finding.step == pytest.approx(FAULT_AT * points, rel=0.25)


def test_a_blow_up_that_ends_in_nan_everywhere_is_one_finding() -> None:
    scalars = drawn(SUDDEN["divergence"], 200)
    scalars["val_loss"] = series(scalars["loss"].values.copy())
    for tag in ("loss", "val_loss", "grad_norm"):
        scalars[tag].values[150:] = np.nan
    scalars["grad_norm"].values[149] = np.inf
    (finding,) = judge(scalars)
    assert (finding.kind, finding.tag, finding.step) == ("nonfinite", "loss", 150)
    assert finding.evidence["rising_since_step"] == finding.evidence["learning_rate_step"] == 120
    assert finding.evidence["first_tag"] == "grad_norm"
    assert "gradient norm jumped" in finding.message


@pytest.mark.parametrize(
    ("tag", "where", "severity"),
    [
        ("grad_norm", slice(0, 200, 50), "note"),
        ("grad_norm", slice(199, 200), "note"),
        ("grad_norm", slice(100, 200), "warning"),
        ("precision", slice(0, 200), "note"),
        ("val_loss", slice(100, 200), "warning"),
        ("loss", slice(100, 101), "warning"),
        ("weight_norm", slice(199, 200), "error"),
    ],
)
def test_only_a_doomed_run_is_an_error(tag: str, where: slice, severity: str) -> None:
    values = healthy_loss()
    values[where] = np.inf
    assert verdicts({"loss": series(healthy_loss()), tag: series(values)}) == [
        ("nonfinite", severity)
    ]


def test_a_spike_is_no_error_while_it_lasts() -> None:
    scalars = drawn(SUDDEN["loss_spike"], 200)
    for end in range(121, 140):
        assert verdicts(cut(scalars, end)) == [("loss_spike", "warning")]
    assert judge(cut(scalars, 122))[0].evidence["recovered_step"] is None
    assert judge(scalars)[0].evidence["recovered_step"] == pytest.approx(126, abs=3)


def test_many_spikes_are_counted() -> None:
    loss = healthy_loss(2000)
    loss[[500, 617, 790, 1011, 1290, 1444, 1700, 1913]] = 9
    found = judge({"loss": series(loss)})
    assert [finding.kind for finding in found] == ["loss_spike"] * 5
    assert found[-1].evidence["other_spikes"] == 3


def test_a_restart_is_one_finding_that_tells_what_the_attempt_died_of() -> None:
    steps, loss = np.r_[0:150, 100:140], healthy_loss()
    resumed = series(np.r_[loss[:145], np.full(5, np.nan), loss[100:140]], steps)
    seldom = series([1, np.nan], [50, 149], wall_times=np.array([50.0, 149.0]))
    (finding,) = judge({"loss": resumed, "accuracy": series(steps, steps), "val_loss": seldom})
    assert (finding.kind, finding.step, finding.end_step) == ("restart", 100, 149)
    assert finding.evidence == {"restarts": 1, "lost_steps": 50, "died_of": "nonfinite"}


def test_a_slowdown_shows_in_the_times_of_the_records() -> None:
    times = np.cumsum(np.r_[np.ones(120), np.full(80, 3.0)])
    (finding,) = judge({"loss": series(healthy_loss(), wall_times=times)})
    assert (finding.kind, finding.severity) == ("falling_throughput", "note")
    assert finding.step == pytest.approx(120, abs=3)


def test_an_update_reads_little_but_the_new_points(monkeypatch: pytest.MonkeyPatch) -> None:
    steps = np.r_[0:1000, 500:199_500]
    scalars = {"loss": series(healthy_loss(200_000), steps)}
    watcher, read, raw = CurveWatcher(NO_RULES), [], Track._raw
    watcher.update(cut(scalars, 199_900))
    monkeypatch.setattr(Track, "_raw", lambda t, a, b: (read.append(b - a), raw(t, a, b))[1])
    watcher.update(scalars)
    assert 100 <= sum(read) < 5000


SHAPES = [*HEALTHY.values(), *SUDDEN.values(), *GRADUAL.values()]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.sampled_from(SHAPES), st.sampled_from([2, 9, 40, 300, 3000]), st.data())
def test_pieces_give_what_one_pass_gives(shape, points: int, data: st.DataObject) -> None:
    place = st.integers(0, points - 1)
    scalars = drawn(shape, points, data.draw(place))
    for at, value in data.draw(st.lists(st.tuples(place, st.floats()), max_size=4)):
        next(iter(scalars.values())).values[at] = value
    for at, back in data.draw(st.lists(st.tuples(place, place), max_size=2)):
        for one in scalars.values():
            one.steps[at:] -= back
    watcher = CurveWatcher(NO_RULES)
    for end in [*sorted(data.draw(st.lists(place, max_size=4))), points]:
        assert repr(watcher.update(cut(scalars, end))) == repr(judge(cut(scalars, end)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(), st.integers(1, 30)), min_size=1, max_size=8))
def test_any_values_are_judged(stretches: list[tuple[float, int]]) -> None:
    values = series(np.repeat(*map(list, zip(*stretches, strict=True))))
    tags = ("loss", "val_loss", "val_acc", "lr", "grad_norm", "step_time", "fps", "memory")
    for finding in judge(dict.fromkeys(tags, values)):
        assert finding.step in range(len(values))


def test_a_short_log_that_climbs_on_has_diverged() -> None:
    late = np.maximum(np.arange(30) - 22, 0)
    for loss in (healthy_loss(30) * np.exp(late / 2), healthy_loss(30) + 0.6 * late):
        assert verdicts({"loss": series(loss)}) == [("divergence", "error")]


@pytest.mark.parametrize(("position", "seen"), [(1, False), (4, True), (10, True)])
def test_an_early_spike_is_seen_unless_the_run_is_setting_off(position: int, seen: bool) -> None:
    loss = healthy_loss()
    loss[position] *= 6
    curve = series(loss)
    found = [(each.kind, each.step) for each in judge({"loss": curve})]
    assert found == [("loss_spike", curve.steps[position])] * seen


@pytest.mark.parametrize(
    ("rising", "others"),
    [
        ("netG_loss", "netD_loss"),
        ("loss_fake", "loss_real"),
        ("loss/total", "loss/gen loss/dis"),
        ("loss", "episode_score"),
    ],
)
def test_the_loss_of_a_game_may_rise(rising: str, others: str) -> None:
    loss = series(np.linspace(1, 4, 200))
    assert verdicts({"loss": loss}) == [("divergence", "error")]
    assert verdicts({rising: loss} | dict.fromkeys(others.split(), series(healthy_loss()))) == []


def test_a_few_epochs_are_enough_for_a_plateau() -> None:
    stuck = series(2.3 + np.random.default_rng(0).normal(0, 0.002, 12))
    assert verdicts({"loss": stuck}) == []
    assert verdicts({"epoch_loss": stuck}) == [("plateau", "warning")]
    assert verdicts({"Loss/train": stuck, "Loss/test": stuck}) == [("plateau", "warning")]


@pytest.mark.parametrize("witness", ["train/grad_norm", "eval/loss"])
def test_a_nan_that_the_trainer_logs_as_zero_is_an_error(witness: str) -> None:
    sound = np.arange(200) < 197
    zeroed, broken = series(healthy_loss() * sound), series(np.where(sound, 1, np.nan))
    (finding,) = judge({"train/loss": zeroed, witness: broken})
    assert (finding.kind, finding.severity, finding.step) == ("nonfinite", "error", 197)
    assert ("nonfinite", "error") not in verdicts({"loss": series(healthy_loss()), witness: broken})
    assert verdicts({"train/loss": zeroed}) == []


def test_a_loss_thrown_back_to_its_start_has_not_recovered() -> None:
    thrown = [2.23, 1.61, 1.38, 39.8, 442, 3.45, 3.74, 2.93, 2.58, 2.52, *[2.27, 2.28, 2.4] * 9]
    (finding,) = judge({"loss": series(thrown)})
    assert finding.severity != "note"
    assert finding.evidence.get("recovered_step") is None


def test_a_fine_tuning_whose_validation_loss_falls_is_not_stuck() -> None:
    t = np.arange(200) / 200
    loss = {"train/loss": series(1.25 + 0.07 * np.exp(-8 * t) + np.sin(999 * t) / 20)}
    falls = series(1.25 + 0.07 * np.exp(-8 * t[::20]), range(0, 200, 20))
    assert verdicts(loss) == [("plateau", "warning")]
    assert verdicts(loss | {"eval/loss": falls}) == []
