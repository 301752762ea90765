"""Which files and environment variables hold keys and passwords."""

import re

from sweepspace_tui.core.certificates import holds_only_certificates
from sweepspace_tui.core.credentials import (
    Setting,
    credentials,
    decode,
    has_token,
    is_plainly_public,
    settings_in,
)
from sweepspace_tui.core.patterns import regex

MAX_SECRET_BYTES = 512 * 1024
"""A larger file is judged by its name alone. A bundle of root certificates has up to 300 KB."""

_KEY_FILE = regex(
    r"""\.env([._-].*|\d+)? | \.envrc(\..*)? | \.flaskenv | \.dev\.vars(\..*)? | \.secrets?
      | .*\.env(\.(local|dev|development|prod|production|staging|test))?
      | env\.(local|dev|development|prod|production|staging)
      | [._]netrc | \.pypirc | \.pgpass | pgpass\.conf | \.my(login)?\.cnf | \.s3cfg | \.boto
      | \.dockercfg | \.git-credentials | \.htpasswd | \.vault[_-](token|pass\w*)(\.txt)?
      | kubeconfig | \.renviron | \.?(terraformrc|databrickscfg) | \.?rclone\.conf
      | id_(rsa|dsa|ecdsa|ed25519)[\w-]* | [\w-]+_(rsa|ed25519) | deploy[_-]key
      | .*\.(p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate)""",
    re.VERBOSE | re.DOTALL,
)
"""Names that are used for nothing but keys and private settings."""
_MAYBE_KEY_FILE = regex(
    r"""\.npmrc | credentials
      | (.*[._-])?(credentials|secrets)(\.\w+)?\.(json|ya?ml|toml|ini|txt|csv|properties)
      | (client_secret|service[_-]?account|.*firebase-adminsdk).*\.json | token\.json
      | passwords?\.(txt|csv) | (key|keystore|signing)\.properties | local\.settings\.json
      | .*\.(pem|key|tfvars|tfvars\.json)""",
    re.VERBOSE | re.DOTALL,
)
"""Names that translations, templates and certificates have too."""
_KEY_PATH = regex(
    r"""/(?:
        \.(ssh|aws|gnupg|azure|kube|password-store)/ | \.config/(gcloud|gh)/
      | (\.docker/config|(\.codex|opencode|\.?composer)/auth|\.gemini/oauth_creds|\.claude)\.json/$
      | \.m2/settings\.xml/$ | proc/[^/]+/environ/$ | etc/g?shadow/$
    )""",
    re.VERBOSE,
)
# A folder of secrets, but not a package of code that is named so.
_MAYBE_KEY_PATH = regex(r"/\.?secrets/[^./]+(\.(txt|json|ya?ml))?/$")
# `example.com.key` is a site's key, and no template.
_TEMPLATE = regex(r"(^|[._-])(example|sample|template|tmpl|dist|defaults|schema)(\.\w+)?$")
_SOURCE_CODE = regex(r"\.env[_-].*\.([cm]?[jt]s|py|md)")
_BACKUP = regex(
    r"(?:~|#|\.~\d+~|[._-](?:bak|backup|old|orig|save|saved|copy|tmp|rej|sw[a-p])\d*|\.\d+"
    r"|(?: -)? copy(?: \d+)?| \(\d+\))(?=(?:\.\w+)?$)"
)
"""What editors and file managers add to the name of a copy."""
_ABSOLUTE = regex(r"([a-z]:)?/")
_TRANSLATIONS = regex(r"(^|/)(_?locales?|i18n|l10n|lang|languages|translations?|messages)/")
_FIXTURE = regex(
    r"(^|/)(tests?|__tests__|specs?|e2e|testdata|(__)?fixtures?(__)?)/|(^|/)debug\.keystore$"
)
"""If git tracks it, its tests need it, and it is in every clone."""
_SECRET_VARIABLE = regex(
    r"(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(_|$)"
    r"|_(KEY|PAT|PASS)(_ID)?$|^PGPASSWORD$"
)


def is_secret(path: str, content: bytes | None, *, tracked: bool) -> bool:
    """Whether a file is kept from models and out of commits. `content` is None if unknown.

    Only a file with a secret's name can be secret. One that git tracks is secret if it holds a
    key or a password. Any other is secret unless its name has other uses too and every value in
    it is plainly public. One that holds only certificates is never secret.
    """
    if not has_secret_name(path):
        return False
    path = _normal(path)
    # The folders above a project say nothing about its files.
    inside = "" if _ABSOLUTE.match(path) else path
    if tracked and _FIXTURE.search(inside):
        return False
    if content is None or len(content) > MAX_SECRET_BYTES:
        return True
    if holds_only_certificates(path.rpartition("/")[2], content):
        return False
    text = decode(content)
    if text is None or (not tracked and has_key_file_name(path)):
        return True
    if _TRANSLATIONS.search(inside) and not has_key_file_name(path):
        return has_token(text)
    if path.endswith(".npmrc"):
        return has_token(text) or bool(credentials(text))
    # A line with no name, as in `secrets/db_password`, says nothing of what it holds.
    return bool(credentials(text)) or not all(
        is_plainly_public(setting)
        for setting in settings_in(text)
        if not (tracked and setting.name)
    )


def secrets_in_file(content: bytes | None) -> set[Setting]:
    """The keys and passwords in a file that is secret."""
    text = decode(content or b"") or ""
    match list(settings_in(text)):
        case [Setting("", value) as only] if not is_plainly_public(only):
            return credentials(text) or {Setting("", value)}
    return credentials(text)


def has_secret_name(path: str) -> bool:
    """Whether a file may be secret, by its path alone, in any letter case and with either slash."""
    return _matches(path, _KEY_FILE, _KEY_PATH) or _matches(path, _MAYBE_KEY_FILE, _MAYBE_KEY_PATH)


def has_key_file_name(path: str) -> bool:
    """Whether the path is one that only keys and private settings have, such as `.env`."""
    return _matches(path, _KEY_FILE, _KEY_PATH)


def is_secret_variable(name: str) -> bool:
    """Whether an environment variable's name says that it holds a key or a password."""
    return bool(_SECRET_VARIABLE.search(name))


def _normal(path: str) -> str:
    return path.lower().replace("\\", "/").rstrip("/")


def _matches(path: str, names: re.Pattern[str], paths: re.Pattern[str]) -> bool:
    path = _normal(path)
    # To Windows, `.env.` and `.env::$DATA` are both `.env`.
    name = path.rpartition("/")[2].partition("::")[0].rstrip(". ")
    spellings = [name]
    if _BACKUP.search(name):
        original = _BACKUP.sub("", _BACKUP.sub("", name)).lstrip("#")
        # Vim's swap file for `id_rsa` is `.id_rsa.swp`.
        spellings = [original, original.removeprefix(".")]
    for each in spellings:
        if names.fullmatch(each) and not (_TEMPLATE.search(each) or _SOURCE_CODE.fullmatch(each)):
            return True
    return ("/" in path or "." in path[:1]) and paths.search(f"/{path}/") is not None
