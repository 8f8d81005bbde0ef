import argparse
from pathlib import Path

from conversations.sandbox.server import run

parser = argparse.ArgumentParser(
    prog="python -m conversations.sandbox", description="A stand-in for Meta's Cloud API, on loopback."
)
parser.add_argument("--port", type=int, default=8100, help="0 picks a free one (default: %(default)s)")
parser.add_argument("--state-file", type=Path, help="keep numbers, templates, media and chats here")
options = parser.parse_args()
try:
    run(options.port, state_file=options.state_file)
except (OSError, OverflowError) as error:
    parser.exit(1, f"The sandbox cannot run: {error}\n")
