"""Builds the page into the wheel and the sdist. The metadata is in pyproject.toml."""

import shutil
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

sys.path.insert(0, str(Path(__file__).resolve().parent / "scripts"))

import page_bundle


class BuildWithPage(build_py):
    def run(self) -> None:
        # An editable install serves the checkout's bundle, which its developer rebuilds.
        if not self.editable_mode:
            page_bundle.ensure()
            # setuptools would ship whatever an earlier build left here.
            shutil.rmtree(Path(self.build_lib, "tb_plugin_msinsight"), ignore_errors=True)
        super().run()


class SdistWithPage(sdist):
    def run(self) -> None:
        page_bundle.ensure()
        super().run()


setup(cmdclass={"build_py": BuildWithPage, "sdist": SdistWithPage})
