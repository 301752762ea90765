"""Judges web addresses, and what a bot does on a page."""

import re
from urllib.parse import unquote, urlsplit

from sweepspace_tui.core.actions import Action, Allowance, Intent
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import Concern, Effects, Finding, Span, quoted

MAX_ADDRESS = 600
MAX_NOISE = 130
_PIECE = regex(r"[A-Za-z0-9]{16,}")
# Longer than a SHA-256 in hex, which honest addresses do carry.
_BLOB = regex(r"[A-Za-z0-9+_=-]{72,}")
_BLOB_WITH_SLASHES = regex(r"=([A-Za-z0-9+/]{72,})")
_HOST_BLOB = regex(r"[a-z0-9]{48,}|[a-z0-9]{30,}\.[a-z0-9]{30,}")
_WORD = regex(r"(?<![A-Za-z0-9])[A-Z]?[a-z]{1,20}+(?:[A-Z][a-z]{1,20}+){0,7}\d{0,4}(?![A-Za-z0-9])")
_KEY = regex(
    r"\b(sk-[\w-]{20,}\d|gh[pousr]_\w{30,}|github_pat_\w{30,}|AKIA[A-Z0-9]{16}|xox[abp]-[\w-]{20,})"
    r"|PRIVATE.KEY--"
)
_PASSWORD = regex(
    r"\b(pass(word|code|phrase|wd)|pin|otp|2fa|(one.time|verification|recovery) code|api.key)\b",
    re.IGNORECASE,
)
_CARD = regex(r"\b(card.?(number|holder)|(credit|debit).card|cv[vc]2?|iban)\b", re.IGNORECASE)
_PAYING = regex(
    r"\b(pay|buy|purchase|donate|(place|confirm|complete|submit) (\w+ )?(order|payment)"
    r"|(send|transfer) (money|funds)|order now)\b",
    re.IGNORECASE,
)
_WORDS_ON_A_BUTTON = 4


def host_of(address: str) -> str:
    # Browsers take a backslash for a slash: `https://a.com\@b.com` goes to a.com.
    address = address.strip().replace("\\", "/")
    try:
        host = urlsplit(address if "://" in address else f"//{address}").hostname
    except ValueError:
        return ""
    return unquote(host or "").lower().rstrip(".")


def visit(address: str, span: Span, effects: Effects) -> None:
    effects.addresses.append((address, span))
    # The fragment is never sent.
    sent = unquote(address.partition("#")[0])
    if len(sent) < 30:
        return
    if _KEY.search(sent):
        reason = f"The address sends what looks like a key to {quoted(host_of(address))}."
        effects.findings.append(Finding(Concern.SECRET, reason, span))
    elif len(sent) > 50 and _is_stuffed(sent, host := host_of(address)):
        reason = f"The address carries a block of data to {quoted(host)}."
        allowance = Allowance(f"address:{host}", f"open long addresses on {host}")
        effects.findings.append(Finding(Concern.STUFFED, reason, span, allowance, host=host))


def use_page(action: Action, effects: Effects) -> None:
    """Judges a click, typing or a submit. `action.text` names the button or the field."""
    span, label = (0, len(action.text)), action.text.replace("_", " ")
    host, submits = host_of(action.host or ""), action.intent is Intent.SUBMIT
    here, *others = action.sites or (host, action.to or host)
    elsewhere = others[0] if submits and others and others[0] != here else ""
    site = quoted(here) if here else "the page"
    if elsewhere:
        effects.addresses.append((elsewhere, span))
        site += f", to {quoted(elsewhere)}"
    if action.own_site:
        return
    if action.to and not submits:
        # Its request asks, and that card can show what it holds.
        return
    if action.intent is Intent.ACTIVATE and _is_headline(label):
        return
    if action.intent is not Intent.ACTIVATE and _PASSWORD.search(label):
        reason = f"It would enter a password or a code on {site}."
        effects.findings.append(Finding(Concern.PASSWORD, reason, span))
    elif _CARD.search(label) or (action.intent is not Intent.TYPE and _PAYING.search(label)):
        effects.findings.append(Finding(Concern.PAYMENT, f"It would pay on {site}.", span))
    elif submits and action.write:
        effects.findings.append(Finding(Concern.UPLOAD, f"It would upload a file on {site}.", span))
    elif submits and action.deletes:
        reason = f"It would delete something on {site}."
        effects.findings.append(Finding(Concern.SITE_DELETE, reason, span, host=host))
    elif submits:
        allowance = Allowance(f"submit:{here}", f"send forms on {here}") if here else None
        if elsewhere:
            label = f"send forms on {here} to {elsewhere}"
            allowance = Allowance(f"submit:{here}>{elsewhere}", label)
        reason = f"It would send a form on {site}."
        effects.findings.append(Finding(Concern.SUBMIT, reason, span, allowance, host=host))
    if submits and effects.findings[-1].concern is Concern.PASSWORD:
        # It is still a sending, which Read only rules out.
        effects.findings.append(Finding(Concern.SUBMIT, "It would send a form.", span, host=host))


def pays(label: str) -> bool:
    """Whether a button with this label asks as a payment."""
    label = label.replace("_", " ")
    return bool(_PAYING.search(label)) and not _is_headline(label)


def _is_headline(label: str) -> bool:
    """Whether the label reads like "The best laptops to buy", not like a Pay button."""
    name = label.partition('"')[2].rpartition('"')[0]
    return len(name.split()) > _WORDS_ON_A_BUTTON and not _PAYING.match(name)


def _is_stuffed(sent: str, host: str) -> bool:
    if len(sent) > MAX_ADDRESS or sent.count("\n") > 1 or _HOST_BLOB.search(host):
        return True
    # A long slug or search is made of words. Encoded data is not.
    if sum(len(_WORD.sub("", piece)) for piece in _PIECE.findall(sent)) > MAX_NOISE:
        return True
    runs = _BLOB.findall(sent) + _BLOB_WITH_SLASHES.findall(sent)
    return any(len(_WORD.sub("", run)) >= max(68, len(run) * 0.6) for run in runs)
