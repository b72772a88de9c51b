"""Runs the application and the schedule on a socket."""

import socket
import threading
from collections.abc import Collection
from contextlib import closing
from datetime import timedelta

import uvicorn

from accord.http.app import create_app
from accord.memory.db.database import Database
from accord.memory.errors import InvalidInput
from accord.namespaces import Namespaces

_GRACE_SECONDS = 5


class Server(uvicorn.Server):
    """Listens from the moment that it is made. Port 0 takes a free one."""

    def __init__(self, database: Database, host: str, port: int, hosts: Collection[str] = ()) -> None:
        self.namespaces = Namespaces(database)
        self._stopping = threading.Event()
        self.app = create_app(self.namespaces, [host, *hosts], self._stopping)
        config = uvicorn.Config(
            self.app,
            # A request line may hold a query, and so an agent's words.
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            ws="none",
            # Longer than clients and balancers keep a connection, so that none is closed under a request.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._socket = _listen(host, port)
        shown = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}"

    def run_until_stopped(self, consolidate_every: timedelta | None) -> None:
        self.namespaces.consolidate_every(consolidate_every)
        try:
            with closing(self._socket):
                self.run([self._socket])
        finally:
            self.namespaces.stop()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InvalidInput(
            f"cannot listen on {host}:{port}: {cause}; choose another --host or --port"
        ) from None
    # Accepted sockets inherit this. Without it, a body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
