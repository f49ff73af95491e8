"""The process behind `start`: TensorBoard with the Insight tab and without its own loader."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from tensorboard import program
from tensorboard.backend import application
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.plugins.core import core_plugin
from tensorboard.plugins.hparams import hparams_plugin

from tb_plugin_msinsight.backend.plugin import InsightLoader
from tb_plugin_msinsight.cli import servers
from tb_plugin_msinsight.cli.output import whole_file


def bind(logdir: str, port: int, path_prefix: str, reload_interval: int) -> Any:
    """A TensorBoard server that listens on the loopback address and awaits `serve_forever()`."""
    # TensorBoard's page calls the hparams plugin whichever tab is open.
    plugins = [core_plugin.CorePluginLoader, hparams_plugin.HParamsPlugin, InsightLoader]
    board = program.TensorBoard(plugins=plugins)
    board.configure(
        logdir=logdir,
        host=servers.HOST,
        port=port,
        path_prefix=path_prefix,
        reload_interval=reload_interval,
    )
    no_data = data_provider.MultiplexerDataProvider(
        plugin_event_multiplexer.EventMultiplexer(), logdir
    )
    app = application.TensorBoardWSGIApp(
        board.flags, board.plugin_loaders, no_data, board.assets_zip_provider
    )
    return program.WerkzeugServer(app, board.flags)


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("--token", "--logdir", "--path-prefix", "--state-file"):
        parser.add_argument(name, required=True)
    for name in ("--port", "--reload-interval"):
        parser.add_argument(name, required=True, type=int)
    args = parser.parse_args()

    try:
        listener = bind(args.logdir, args.port, args.path_prefix, args.reload_interval)
    except program.TensorBoardServerException as error:
        sys.exit(error.msg)
    # Only the holder of the port writes its state file, so two starts cannot both claim it.
    server = servers.Server(args.port, os.getpid(), args.token, args.logdir, args.path_prefix)
    with whole_file(Path(args.state_file)) as stream:
        stream.write(servers.encode_state(server))
    print(f"Process {server.pid} serves {server.logdir!a} at {server.address}", flush=True)
    listener.serve_forever()


if __name__ == "__main__":
    main()
