"""Tells a file of public certificates from one with keys, which can have the same name."""

import io

from sweepspace_tui.core.credentials import decode, has_token
from sweepspace_tui.core.patterns import regex

_PUBLIC_BLOCK = regex(
    r"-----BEGIN ((?:TRUSTED )?CERTIFICATE|X509 CRL|PUBLIC KEY)-----[^-]*+-----END \1-----"
)
_PRIVATE = regex(r"-----begin|private[ -]key(?! usage)|passw|passphrase|secret|api_?key")
_STORE = regex(r".*\.(jks|keystore|p12|pfx)")
_TRUST_STORE = regex(r"trust|(^|[._-])ca(certs)?[._-]")
_JKS = bytes.fromhex("feedfeed00000002")
_JKS_CERTIFICATE = 2
_PKCS12 = bytes.fromhex("02010330")
"""Its version, and the start of its content."""
_PKCS12_KEY_BAGS = [bytes.fromhex(f"2a864886f70d010c0a01{kind}") for kind in ("01", "02", "05")]


def holds_only_certificates(name: str, content: bytes) -> bool:
    """Whether a PEM file or a key store has no key in it. `name` is in lower case."""
    if name.endswith(".pem"):
        # Bundles describe each certificate in the lines before it.
        notes, count = _PUBLIC_BLOCK.subn("", decode(content) or "")
        return count > 0 and not (_PRIVATE.search(notes.lower()) or has_token(notes))
    if not _STORE.fullmatch(name):
        return False
    if content.startswith(_JKS):
        return _is_jks_of_certificates(io.BytesIO(content[len(_JKS) :]))
    # Tools mark a key outside the encrypted part, but need not. So the name must agree.
    has_key = any(bag in content for bag in _PKCS12_KEY_BAGS)
    return _PKCS12 in content[:9] and not has_key and bool(_TRUST_STORE.search(name))


def _is_jks_of_certificates(store: io.BytesIO) -> bool:
    def number(size: int) -> int:
        return int.from_bytes(store.read(size))

    for _ in range(number(4)):
        if number(4) != _JKS_CERTIFICATE:
            return False
        store.read(number(2) + 8)  # Its alias and its date
        store.read(number(2))  # Its type
        store.read(number(4))
    return len(store.read()) == 20  # Only the checksum is left.
