"""The self-test's dialogue with the user, and its report, which is safe to paste in public."""

import asyncio
import getpass
import os
import platform
import re
import shutil
import signal
import sys
import textwrap
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from sweepspace_tui import __version__
from sweepspace_tui.agents.readiness import ReadinessCheck
from sweepspace_tui.brains.failures import ANOTHER_MODEL
from sweepspace_tui.cli.self_test.job import Verdict
from sweepspace_tui.cli.self_test.runner import BUDGET, BrainTest, scratch_project
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.policy.masking import MASK, mask
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.network import CERTIFICATE_FILES, has_proxy

T = TypeVar("T")

_NO_BRAIN = (
    "Neither Claude Code nor OpenCode 2 is installed. Run `sweepspace agent install claude` or "
    "`sweepspace agent install opencode`."
)
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")
_URL_HOST = re.compile(r"(?<=://)[^\s/\"']+")
# Two parts alone could be a file's name, unless they follow a failed look-up.
_BARE_HOST = re.compile(
    r"(?<![\w.-])(([\w-]+\.){2,}[a-z]{2,}|(?!127\.)\d{1,3}(\.\d{1,3}){3})(?![\w-])"
    r"|(?<=ENOTFOUND |EAI_AGAIN )[\w.-]*\w"
)
_AWS_ACCOUNT = re.compile(r"(?<=:)\d{12}(?=:)")
_LONG_WORD = re.compile(r"[\w+=-]{20,}")
_VARIABLE = re.compile(r"[A-Z]+(_[A-Z]+)+")
_REPORTS_WORDS = ("claude", "opencode", "sweepspace", "user", "test", "code")
"""A user of such a name is hidden only in paths: a gap in the report's own words would tell it."""
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def self_test(*, agreed: bool) -> list[ReadinessCheck]:
    """Unless `agreed`, it asks before it spends anything. Only the report is for stdout."""
    if os.environ.get(AGENT_MARK):
        raise UserError("Only the user can run the self-test, since it spends money.")
    versions = _to_the_end(_installed_brains())
    checks = [ReadinessCheck("system", "system", _system(versions), ok=True)]
    if not versions:
        return [*checks, ReadinessCheck("brain", "brain", _NO_BRAIN)]
    _say(
        f"This runs one tiny real job on {' and on '.join(versions)}, with the account and model "
        "that your bots would use, in a scratch repository. None of your projects is read.\nIt "
        f"takes about seven model calls for each brain, and stops at ${BUDGET.run_usd:.2f} or "
        f"{BUDGET.run_tokens:,} tokens, give or take one call. On a plan, it counts towards the "
        "plan's limits."
    )
    if not (agreed or _confirm("Run it?")):
        raise UserError("Nothing was run. In a script, add --yes.")
    for brain in versions:
        checks += _test(brain)
    return checks


def _test(brain: str) -> list[ReadinessCheck]:
    _say(f"Testing {brain}…")
    test = BrainTest(brain)
    verdicts = _to_the_end(test.run())
    # Only at a terminal: a `yes |` that was meant for the cost must not give this consent.
    if test.consent_question and sys.stdin.isatty():
        _say(test.consent_question)
        if _confirm("Use free models?"):
            test = BrainTest(brain, accept_free_models=True)
            verdicts = _to_the_end(test.run())
    model = test.record.model if test.record else ""
    return [_check(f"{brain}:{step}", verdict, model) for step, verdict in verdicts.items()]


def _check(name: str, verdict: Verdict, model: str) -> ReadinessCheck:
    # A run's failure speaks of the window's Continue, and of a bot's own model.
    detail = re.sub(r"Continue to [^.]+\.", "Run this again.", verdict.detail)
    detail = detail.replace("then continue", "then run this again")
    detail = detail.replace(ANOTHER_MODEL, "set another `brain.model` in settings.yaml")
    return ReadinessCheck(name, name, anonymous(detail, model), ok=verdict.ok)


def anonymous(text: str, model: str) -> str:
    """Removes keys, the user's name and addresses, which a provider's error may quote."""

    def unless_a_name(word: re.Match[str]) -> str:
        return word[0] if word[0] in model or _VARIABLE.fullmatch(word[0]) else MASK

    home = Path.home()
    text = _AWS_ACCOUNT.sub(MASK, mask(text))
    if home.name:
        text = text.replace(str(home), "~").replace(home.as_posix(), "~")
    text = _URL_HOST.sub("[host]", _ADDRESS.sub("[address]", text))
    text = _BARE_HOST.sub(lambda host: host[0] if host[0] in model else "[host]", text)
    names = {home.name}
    with suppress(KeyError, OSError):
        names.add(getpass.getuser())
    for name in filter(None, names):
        before = r"(?<=[/\\])" if name.lower() in _REPORTS_WORDS else r"(?<![^\W_])"
        text = re.sub(rf"(?i){before}{re.escape(name)}(?![^\W_])", "[user]", text)
    return _LONG_WORD.sub(unless_a_name, text)


async def _installed_brains() -> dict[str, str]:
    async with scratch_project() as (_, services):
        found = {name: await it.version() for name, it in services.runs.brains.by_name.items()}
    return {name: version for name, version in found.items() if version is not None}


def _system(versions: dict[str, str]) -> str:
    facts = [
        f"Sweepspace {__version__}",
        f"Python {platform.python_version()}",
        f"{platform.system()} {platform.release().partition('-')[0]} {platform.machine()}",
        *(f"{name} {version}".strip() for name, version in versions.items()),
        *(["a proxy is set"] if has_proxy(os.environ) else []),
        *(f"{name} is set" for name in CERTIFICATE_FILES if os.environ.get(name)),
    ]
    return ", ".join(facts)


def _to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but neither a second Ctrl+C nor a hang-up cuts the clean-up short."""

    async def guarded() -> T:
        task = asyncio.ensure_future(work)

        def stop(*_: object) -> None:
            task.get_loop().call_soon_threadsafe(lambda: task.cancelling() or task.cancel())

        numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
        before = {number: signal.signal(number, stop) for number in numbers}
        try:
            return await task
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _say(text: str, end: str = "\n") -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        text = "\n".join(textwrap.fill(line, width) for line in text.splitlines())
    print(visible(text), end=end, file=sys.stderr, flush=True)


def _confirm(question: str) -> bool:
    _say(f"{question} [y/N]", end=" ")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
