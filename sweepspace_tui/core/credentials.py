"""Finds the keys and passwords in the text of a settings file, whatever its format."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from sweepspace_tui.core.patterns import regex

TOKEN_SHAPE = (
    r"(?=[\w.-]{20})"  # Each is at least so long, and trying that first is quicker.
    r"(?:(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|npm|pypi|hf)[-_](?=[\w-]{0,100}\d)[\w-]{20,}"
    r"|(?-i:(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w.-]{16,}))"
)
"""A pattern for the tokens of well-known services."""

_TOKEN = regex(rf"\b(?:{TOKEN_SHAPE})")
_PEM = regex(r"-----BEGIN ([A-Z0-9 ]{1,40})-----((?:[^-]|-(?!----))*+)(?:-----END \1-----)?")
_PEM_LINE = regex(r"(?:(?<=\\n)|(?<![\w+/\\]))[A-Za-z0-9+/]{16,}=*")
_QUOTED = r""""(?:\\.|[^"\\\n])*+"|'[^'\n]*+'"""
_ASSIGNMENT = regex(
    rf"""(?:(?:export|set|-)\s+|\$env:)?(?P<name>//\S+?(?==)|[\w.@/-]++(?::registry)?)
        \s*(?:=|:(?=\s|$))\s*(?P<value>{_QUOTED}|.*?(?=\s\#|$))""",
    re.VERBOSE,
)
_INLINE = regex(
    rf"""["'](?P<name>[^"'\n]{{1,200}})["']\s*[:=]\s*(?P<value>{_QUOTED}|[\w.-]*)
      | <(?P<tag>[\w.-]{{1,50}})>(?P<text>[^<]+)<
      | \b(?P<word>password)\s+(?P<next>\S+)$""",
    re.VERBOSE,
)
_PGPASS = regex(r"[^:\s]+:[\d*]+:[^:\s]+:(?P<name>[^:\s]+):(?P<value>.+)")
_STRUCTURE = regex(r"[\W_]*|\[.*\]|[#;].*|</?[\w?][^>]*>")
_SIGN_IN = regex(r"://(?P<name>[^\s/:@]*)(?::(?P<value>[^\s/]+))?@")
_PARAMETER = regex(r"[?&;](?P<name>\w{1,50})=(?P<value>[^&;\s]+)")
_SCHEME = regex(r"(?i)(?:authorization: *)?(?:bearer|basic|token) +(?=\S{12,}$)")

_SECRET_NAME = regex(
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|account|private)key"
    r"|(?:^|_)(?:key|pat|pass|pwd?|auth|salt|pin|cookie|sig))s?(?:_(?:id|base|data|b64|\d+))?$"
    r"|(?:^|_)(?:secret|password|token|api_key)_"
    r"(?!.*(?:name|file|path|length|url|dir|ref|arn|type|ttl|header|prefix|algorithm|expir\w*)$)"
)
_PUBLIC_NAME = regex(
    r"(?:^|_)(?:public|publishable)(?:_|$)"
    r"|(?:^|_)(?:id|sha|commit|version|digest|host|name|bucket|image|model|region|dir|path)$"
)
_PLACEHOLDER = regex(
    r"""(?:true|false|yes|no|on|off|null|none|nil|~|[|>][+-]?|\d{1,5}|(.)\1*|\.\.\.
      | pass(?:word)?|secret|token|key|root|admin|user|guest|postgres|mysql|redis|local|dev|todo
      | \$\{.*\}|\$\(.*\)|(?-i:\$[A-Z_][A-Z0-9_]*)|%\w+%|.*\{\{.*\}\}.*|<.*>|ENC\[.*|encrypted:.*
      | op://.*|!\w+\ .*|(?:your|my|insert|enter|put)[_ -][a-z_ -]*|[a-z_-]*x{4,}
      | [a-z_ !-]*(?:change[_ -]?(?:me|this|it)|replace[_ -]?me|placeholder|example|dummy)[a-z_ !-]*
      | test(?:ing)?(?:[_-][a-z_-]*)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_PATH_OR_ADDRESS = regex(r"(?:\.{0,2}/|~/|[A-Za-z]:[\\/]|\w[\w+.-]*://)[\w.@:/\\ ~%?=&#-]*")
_FILE_NAME = regex(r"[\w./\\-]+\.(?:json|ya?ml|toml|txt|pem|key|crt|pub|p8|p12|pfx|jks|keystore)")
_SENTENCE = regex(r"[A-Z]\S*(?: \S+)+|.*[^\x00-\u024f].*")
_RUN = regex(r"[A-Za-z0-9]{16,}")
_CHANGE_OF_KIND = regex(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")


class Setting(NamedTuple):
    name: str
    """Empty for a line that holds only a value."""
    value: str


def decode(content: bytes) -> str | None:
    """The text of a file, or None if it is binary. Windows PowerShell writes UTF-16."""
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
    return None if "\0" in text else text


def settings_in(text: str) -> Iterator[Setting]:
    """The settings in dotenv, JSON, YAML, TOML, INI, XML or netrc text. Certificates have none."""
    for block in _PEM.finditer(text):
        if "PRIVATE" in block[1]:
            yield from (Setting("private_key", line) for line in _PEM_LINE.findall(block[2]))
    for line in map(str.strip, _PEM.sub("", text).splitlines()):
        # A key that is commented out is often still valid.
        assignment = _ASSIGNMENT.match(line.lstrip("#; "))
        if found := assignment or _PGPASS.fullmatch(line):
            name = found["name"] if assignment else "password"
            yield Setting(name, _unquoted(found["value"]))
            if not found["value"].startswith(("{", "'{")):
                continue
        inline = [] if line.startswith(("#", ";")) else list(_INLINE.finditer(line))
        for found in inline:
            name, value = (each for each in found.groups() if each is not None)
            yield Setting(name, _unquoted(value))
        if not inline and not _STRUCTURE.fullmatch(line):
            yield Setting("", _unquoted(line.removeprefix("- ").removesuffix(",")))


def credentials(text: str) -> set[Setting]:
    """The keys and passwords in a settings file. Of an address, only the secret part is given."""
    return {found for setting in settings_in(text) for found in credentials_in(setting)}


def credentials_in(setting: Setting) -> Iterator[Setting]:
    """The keys and passwords in one setting, found by its name or by the shape of its value."""
    name, value = setting
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    if _PLACEHOLDER.fullmatch(value) or words.startswith(("next_public_", "public_")):
        return
    yield from (Setting(name, token) for token in _TOKEN.findall(value))
    for found in _SIGN_IN.finditer(value):
        if found["value"] and not _PLACEHOLDER.fullmatch(found["value"]):
            yield Setting(found["name"], found["value"])
        if _looks_random(found["name"]):
            yield Setting("", found["name"])
    for found in _PARAMETER.finditer(value):
        if "=" not in found["value"].rstrip("="):
            yield from credentials_in(Setting(found["name"], found["value"]))
    if scheme := _SCHEME.match(value):
        yield Setting(name, value[scheme.end() :])
    elif "://" in value:
        # A webhook's address is its key.
        last = value.rpartition("/")[2]
        if "hook" in f"{words}{value}" and _looks_random(last):
            yield Setting(name, last)
    elif _SECRET_NAME.search(words) and "public" not in words:
        is_path = _FILE_NAME.fullmatch(value) or (
            _PATH_OR_ADDRESS.fullmatch(value) and not _looks_random(value)
        )
        # "Enter your password" is a label, but another sentence may be a passphrase.
        names_itself = any(word in value.lower() for word in words.split("_") if len(word) > 2)
        if not (is_path or (names_itself and _SENTENCE.fullmatch(value)) or value.lower() == words):
            yield setting
    elif _looks_random(value) and not (_PUBLIC_NAME.search(words) or " " in value):
        is_path = value[0] in "/~." and value.count("/") > 1
        if not is_path:
            yield setting


def is_plainly_public(setting: Setting) -> bool:
    """Whether a value cannot be a password: a placeholder, a sentence, a path or an address."""
    kinds = [_PLACEHOLDER, _PATH_OR_ADDRESS, *([_SENTENCE] if setting.name else [])]
    return any(kind.fullmatch(setting.value) for kind in kinds) and not any(credentials_in(setting))


def has_token(text: str) -> bool:
    """Whether the text holds a private key, or a token of a well-known service."""
    return "PRIVATE KEY-----" in text or _TOKEN.search(text) is not None


def _looks_random(value: str) -> bool:
    return any(len(_CHANGE_OF_KIND.findall(run)) >= 3 for run in _RUN.findall(value))


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value
