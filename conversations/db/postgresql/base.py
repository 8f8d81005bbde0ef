"""Django's PostgreSQL backend, with our session settings and our handling of pooled connections."""

import select
import time
from datetime import UTC
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

# These are set after connecting, because PgBouncer refuses them as start-up options.
SESSION_SETTINGS = {
    # A queue table grows a thousandfold in seconds. A plan kept from when it was empty must not scan it.
    "enable_seqscan": "off",
    # At the default, which suits spinning disks, a batch would find its 250 customers by reading them all.
    "random_page_cost": "1.1",
    # Compiling a query takes longer than running any of ours.
    "jit": "off",
    # A frozen process must not hold its locks for ever.
    "idle_in_transaction_session_timeout": "20s",
}

# The pool is large enough for every thread, so a wait means that PostgreSQL is down or has no connection
# left. After one thread has waited in vain, the others fail quickly, so that requests do not pile up.
POOL_TIMEOUT_SECONDS = 3
OUTAGE_TIMEOUT_SECONDS = 0.1

# A plan made for tables of a few rows can take quadratic time once a campaign has filled them.
MAX_PLAN_AGE_SECONDS = 10

_TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
_CompiledTimeLoader: Any = psycopg.adapters.get_loader(_TIMESTAMPTZ, psycopg.pq.Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any  # django-stubs lacks it.

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """With a pool, Django calls this each time that a thread takes a connection."""
        if not self.pool:
            return super().get_new_connection(conn_params)
        try:
            while _server_has_hung_up(connection := super().get_new_connection(conn_params)):
                connection.close()
                self.pool.putconn(connection)  # The pool replaces a closed connection.
        except PoolTimeout:
            self.pool.timeout = OUTAGE_TIMEOUT_SECONDS
            raise
        self.pool.timeout = POOL_TIMEOUT_SECONDS
        return connection

    def init_connection_state(self) -> None:
        """This also runs for a reused connection, which already has the attribute `plans_kept_since`."""
        super().init_connection_state()
        connection, now = self.connection, time.monotonic()
        if not hasattr(connection, "plans_kept_since"):
            for name, value in SESSION_SETTINGS.items():
                connection.execute(f"SET {name} = '{value}'")
            connection.adapters.register_loader(_TIMESTAMPTZ, _TimeLoader)
            connection.plans_kept_since = now
        elif now - connection.plans_kept_since > MAX_PLAN_AGE_SECONDS:
            connection.execute("DISCARD PLANS")
            connection.plans_kept_since = now


class _TimeLoader(psycopg.adapt.Loader):
    """Reads times with psycopg's compiled code. Django's own loader, in Python, is far slower."""

    timezone = UTC  # Django replaces a loader that does not name the session's time zone.

    def __new__(cls, *args: Any) -> Any:
        return _CompiledTimeLoader(*args)


def _server_has_hung_up(connection: psycopg.Connection) -> bool:
    """An idle connection is readable only when the server has closed it.

    CONN_HEALTH_CHECKS would find the same with a round trip in every request.
    """
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
