import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tb_plugin_msinsight.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, which some tests send to themselves or to a child.
signal.signal(signal.SIGINT, signal.default_int_handler)

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"
SLOW_FOLDERS = ["faults", "packaging", "collector", "browser"]


def pytest_collection_modifyitems(items):
    """Slow tests come first, so that no worker is left alone with one at the end."""
    places = {name: place for place, name in enumerate(SLOW_FOLDERS)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))


@pytest.fixture(scope="session", autouse=True)
def own_data_directory(tmp_path_factory):
    """Keeps the tests' notes and caches out of the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSINSIGHT_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("MSINSIGHT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MSINSIGHT_CACHE_SIZE", raising=False)
        yield


@pytest.fixture(scope="session")
def samples():
    """Files written by the real tools. They lie beside the checkout, not in it."""
    if not SAMPLES.is_dir():
        pytest.skip(f"the real tools' sample files are not at {SAMPLES}")
    return SAMPLES


@pytest.fixture(scope="session")
def demo_logs(tmp_path_factory):
    """What `msinsight demo` records. No test may change it."""
    directory = tmp_path_factory.mktemp("demo")
    assert main(["demo", str(directory), "--no-serve"]) == 0
    return directory
