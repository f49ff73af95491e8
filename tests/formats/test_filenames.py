"""Which format claims which file."""

import pytest

from tb_plugin_msinsight.formats.mindspore.lineage import FORMAT as LINEAGE
from tb_plugin_msinsight.formats.mindspore.summary import FORMAT as SUMMARY
from tb_plugin_msinsight.formats.tfevents.events import FORMAT as TFEVENTS

STEM = "events.out.events.summary.1700000000.0.host"


@pytest.mark.parametrize(
    ("name", "claimants"),
    [
        (f"{STEM}_MS", [SUMMARY]),
        (f"my_{STEM}.example.com_rank0", [SUMMARY]),
        (".out.events.summary.1700000000.0.host_MS", [SUMMARY]),
        (f"tfevents_{STEM}_MS", [SUMMARY, TFEVENTS]),
        ("test.summary.1700000000", [SUMMARY]),
        ("renamed_MS", [SUMMARY]),
        (f"{STEM}_lineage", [LINEAGE]),
        ("events.out.tfevents.1700000000.host.12.0.v2", [TFEVENTS]),
        ("events.out.tfevents.1700000000.host_ms", [TFEVENTS]),
        (f"{STEM}_explain", []),
        (f"{STEM}_MS.csv", []),
        (f"{STEM}_MS:Zone.Identifier", []),
        (f".{STEM}_MS.Xy12ab", []),
        (f"._{STEM}_lineage", []),
        (".events.out.tfevents.1700000000.host.Xy12ab", []),
        ("tfevents.tar.gz", []),
        ("plot_tfevents.sh", []),
        ("events.out.tfevents.1700000000.gpu01.sh", [TFEVENTS]),
        ("events.out.tfevents.1700000000.host.12.0.log", [TFEVENTS]),
        ("convert_tfevents.log", []),
        (f"{STEM}_MS.gz", [SUMMARY]),
        ("summary.2024.json", []),
        ("summary.txt", []),
        ("data_lineage", []),
    ],
)
def test_claims(name, claimants):
    assert [f for f in (SUMMARY, LINEAGE, TFEVENTS) if f.claims(name.lower())] == claimants
