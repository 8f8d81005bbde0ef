"""Measures the product against baselines, side by side, on a PostgreSQL and a Redis of its own."""

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.rig import Rig
from tests.support.servers import OwnPostgres, OwnRedis

NAMES = (
    "mcp",
    "webhooks",
    "sending",
    "latency",
    "inboxes",
    "imports",
    "campaign",
    "growth",
    "features",
    "memory",
)

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(NAMES)}")
parser.add_argument("--rounds", type=int, default=3, help="times that each side runs, alternating")
parser.add_argument("--seconds", type=float, default=3, help="length of one timed run")
parser.add_argument("--conversations", type=int, default=100_000, help="each has 10 messages")
parser.add_argument("--soak", type=float, default=600, help="seconds of load for `memory`")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

print(f"{os.cpu_count()} cores, Python {platform.python_version()}. Medians, with the lowest and highest.")
with OwnPostgres() as postgres, OwnRedis() as redis, tempfile.TemporaryDirectory() as folder:
    rig = Rig(Path(folder), postgres.url, redis.url, options)
    for name in options.names or NAMES:
        print(f"\n{name}", flush=True)
        importlib.import_module(f"benchmarks.{name}").run(rig)
