"""Whether there is a desktop that takes notifications."""

import sys
from collections.abc import Mapping

from sweepspace_tui.system.web_browser import is_at_hand


def has_desktop(environment: Mapping[str, str]) -> bool:
    needs_no_bus = sys.platform in ("win32", "darwin")
    has_bus = bool(environment.get("DBUS_SESSION_BUS_ADDRESS"))
    return is_at_hand(environment) and (needs_no_bus or has_bus)


def shows_notifications(environment: Mapping[str, str]) -> bool:
    """Whether one is sure to show. macOS drops those of a Python that is not signed."""
    return sys.platform != "darwin" and has_desktop(environment)
