from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


@pytest.fixture(scope="session")
def samples():
    """Files written by the real tools. They lie beside the checkout, not in it."""
    if not SAMPLES.is_dir():
        pytest.skip(f"the real tools' sample files are not at {SAMPLES}")
    return SAMPLES
