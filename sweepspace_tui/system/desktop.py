"""Whether there is a desktop that takes notifications."""

import sys
from collections.abc import Mapping


def has_desktop(environment: Mapping[str, str]) -> bool:
    if sys.platform in ("win32", "darwin"):
        return "SSH_CONNECTION" not in environment
    # A server has a session bus too, with nothing on it that shows notifications.
    has_display = bool(environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY"))
    return has_display and bool(environment.get("DBUS_SESSION_BUS_ADDRESS"))


def shows_notifications(environment: Mapping[str, str]) -> bool:
    """Whether one is sure to show. macOS drops those of a Python that is not signed."""
    return sys.platform != "darwin" and has_desktop(environment)
