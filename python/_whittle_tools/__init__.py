"""Holds Whittle's programs in the wheel. It is apart from `whittle` so that the commands start without numpy."""

import os
import signal
import sys

FOLDER = os.path.dirname(__file__)


def _become(name: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(FOLDER, "bin", name), [name, *sys.argv[1:]])


def whittle() -> None:
    _become("whittle")


def whittle_server() -> None:
    _become("whittle-server")
