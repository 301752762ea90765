"""The host's log: of a bounded size, without keys, and safe to print on a terminal."""

import logging
import sys
import threading
from logging.handlers import RotatingFileHandler
from pathlib import Path

from sweepspace_tui.core.text import visible

LOG_BYTES = 1024 * 1024
OLD_LOGS = 2
_LONGEST_RECORD = 30_000

log = logging.getLogger(__name__)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from sweepspace_tui.policy.masking import mask
        from sweepspace_tui.sessions.headless.transcript import shortened

        return visible(shortened(mask(super().format(record)), _LONGEST_RECORD))


def log_to(path: Path) -> None:
    """Also takes what Python would print on standard error, which is neither masked nor rotated."""
    handler = RotatingFileHandler(path, "a", LOG_BYTES, OLD_LOGS, encoding="utf-8")
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    # A full disk must not turn each record into a traceback of its own.
    logging.raiseExceptions = False
    threading.excepthook = lambda it: log.error("A thread failed", exc_info=it.exc_value)
    sys.unraisablehook = lambda it: log.error("A clean-up failed", exc_info=it.exc_value)
