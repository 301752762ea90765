"""Shows links briefly, and turns what was shown back into the whole address."""

import zlib
from collections.abc import Callable
from urllib.parse import urljoin

from sweepspace_tui.browser.addresses import site_of

_LONGEST = 100
_MOST_REMEMBERED = 10_000


class ShortLinks:
    def __init__(self) -> None:
        self._whole: dict[str, str] = {}

    def shown(self, address: str, page: str, redact: Callable[[str], str]) -> str:
        """A path if it is on the page's own site. One that is cut ends in a code of its own."""
        site = site_of(page) if page.startswith("http") else None
        short = address[len(site) - 1 :] if site and address.startswith(site) else address
        short = address if short.startswith("//") else short
        text = redact(short)
        if len(text) > _LONGEST:
            code = zlib.crc32(redact(address).encode(errors="replace")) >> 8
            text = f"{text[: _LONGEST - 10]}…{code:06x}"
        if text != short:
            if len(self._whole) >= _MOST_REMEMBERED:
                del self._whole[next(iter(self._whole))]
            self._whole[text] = address
        return text

    def whole(self, given: str, page: str) -> str:
        given = self._whole.get(given.strip(), given.strip())
        is_relative = given.startswith(("/", "?", "#", "./", "../"))
        return urljoin(page, given) if is_relative else given
