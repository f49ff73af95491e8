"""Insight's routes without TensorBoard around them."""

from werkzeug.test import Client

from tb_plugin_msinsight import LogDir, open_logdir
from tb_plugin_msinsight.backend.routes import applications


def application(logdir):
    """A WSGI application over a directory, or over a LogDir that the test refreshes itself."""
    routes = applications(logdir if isinstance(logdir, LogDir) else open_logdir(logdir))

    def dispatch(environ, start_response):
        path = environ["PATH_INFO"]
        route = routes.get(path) or routes.get("/" + path.split("/")[1] + "/*") or routes["/*"]
        return route(environ, start_response)

    return dispatch


def client(logdir):
    return Client(application(logdir))
