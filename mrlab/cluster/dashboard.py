"""Dask's dashboard has no password, and shows what a job is doing. So its address is one."""

import secrets
from typing import Any

from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest
from tornado.routing import Router
from tornado.web import Application


def keep_private(server: Any, secret: str) -> str:
    """Serve only the pages under /secret/, and return the link to the first of them."""
    server.request_callback = _Gate(server.request_callback, secret)
    return f"http://127.0.0.1:{server.port}/{secret}/status"


class _Gate(Router):
    """Dask's other pages would give the secret away: its front page redirects to it."""

    def __init__(self, pages: Application, secret: str) -> None:
        self._pages, self._secret, self._no_pages = pages, secret.encode(), Application()

    def find_handler(
        self, request: HTTPServerRequest, **options: Any
    ) -> HTTPMessageDelegate | None:
        given = request.path.removeprefix("/").partition("/")[0].encode()
        pages = self._pages if secrets.compare_digest(given, self._secret) else self._no_pages
        return pages.find_handler(request, **options)
