"""Finds runs, follows their growing files and hands out what they hold."""

from tb_plugin_msinsight.backend.store.follower import Follower, follow
from tb_plugin_msinsight.backend.store.logdir import LogDir, Progress, open_logdir
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.places import Root, parse_logdir_spec
from tb_plugin_msinsight.backend.store.run import Records, Run

__all__ = [
    "Follower",
    "LogDir",
    "LogFile",
    "Progress",
    "Records",
    "Root",
    "Run",
    "follow",
    "open_logdir",
    "parse_logdir_spec",
]
