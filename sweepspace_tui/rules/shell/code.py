"""Searches an inline program, as in `python -c`, for plainly written risky calls."""

import re

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Concern, Reach, Word
from sweepspace_tui.rules.shell.roles import ROLES
from sweepspace_tui.rules.shell.state import ShellState

_STRING = r"""[rbf]?(?:'(?P<single>[^'\n]{1,500})'|"(?P<double>[^"\n]{1,500})")"""
_ONLY_A_STRING = regex(rf"\(\s*{_STRING}\s*[,)]")
_ONLY_A_NAME = regex(r"(\w{1,80})\s*[,)]")
_MKDTEMP = regex(r"(\w+\.)?mkdtemp\([^()]*\)\s*(;|$)")
_DELETES = regex(
    r"\b(rmtree|removedirs|rm_rf?|remove_tree|rmdir(Sync)?|rimraf(\.sync)?)\("
    r"|\brm(Sync)?\([^)\n]{0,200}recursive"
)
_CALLS = (
    (
        Concern.WIPE,
        re.compile(r"\.(drop_all|drop_database|dropDatabase|flush(all|db|All|Db))\("),
        "The program deletes all the data in a database. Undo cannot bring it back.",
    ),
    (
        Concern.UPLOAD,
        re.compile(
            r"\b(requests|httpx|axios|HTTP)\.(post|put|patch|delete)\w*\("
            r"(?!\s*(URI\()?f?['\"`]https?://(localhost|127\.0\.0\.1)[:/])"
            r"|\b(fetch|urlopen|Request)\((?!\s*f?['\"`]https?://(localhost|127\.0\.0\.1)[:/])"
            r"[^\n;]{0,200}?(method\s*[:=]\s*['\"](?i:post|put|patch|delete)|data\s*=)"
            r"|\b(smtplib\.SMTP|ftplib\.FTP)\w*\("
        ),
        "The program sends data to another machine.",
    ),
)
_OPENS = regex(
    r"\b(?P<call>open|Path|(?:read|write|append)File(?:Sync)?|File\.(?:read|write)|dotenv_values"
    rf"|file_(?:get|put)_contents|expanduser)\(\s*{_STRING}(?P<writes>\s*,\s*['\"][wax]|\)\.write_)?"
)
_RUNS = regex(
    r"(?:\b(?:system|popen|execSync|getoutput|shell_exec)|child_process['\"]?\)?\.exec"
    r"|subprocess\.\w+|\b(?:spawn|execFile)(?:Sync)?)"
    rf"\(\s*(?:{_STRING}\s*(?:,\s*)?)?(?:\[(?P<list>[^\]\n]{{0,500}})\])?"
)
_LONG_STRING = regex(r"(?s)'''.*?'''|\"\"\".*?\"\"\"")
_SHORT_STRING = regex(r"""'[^']*'|"[^"]*\"""")
_NOT_CODE = regex(r"""['"]|^\s*(#|//)""")


def _is_own_temp(text: str, at: int) -> bool:
    """Whether the argument at `at` is a variable that is set only once, by `mkdtemp`."""
    if not (name := _ONLY_A_NAME.match(text, at)):
        return False
    values = re.findall(rf"\b{name[1]}\s*(?:=(?!=)|\bin\b)\s*(.*)", text)
    return len(values) == 1 and bool(_MKDTEMP.match(values[0]))


def read(text: str, state: ShellState, stdin: str | None) -> str:
    if "(" not in text:
        return UNKNOWN
    strings = [found.span() for found in _LONG_STRING.finditer(text)]

    def is_code(found: re.Match[str]) -> bool:
        """Not a call that the program merely prints, searches for or writes into a file."""
        line = text[max(0, found.start() - 300) : found.start()].rpartition("\n")[2]
        rest = _SHORT_STRING.sub("", line)
        quoted = any(start < found.start() < end for start, end in strings[:200])
        return not quoted and not _NOT_CODE.search(rest)

    for found in filter(is_code, _DELETES.finditer(text)):
        state.count_command()
        named = _ONLY_A_STRING.match(text, text.index("(", found.start()))
        # An f-string's braces hold code.
        if named and "{" not in (path := named["single"] or named["double"]):
            ROLES["erase"](Word(path, (found.start(), named.end())), state, [])
        elif not _is_own_temp(text, found.end()):
            reason = "The program deletes whole folders."
            state.flag(Concern.DELETE, reason, found.span(), Reach.CONFINEMENT)
    for concern, pattern, reason in _CALLS:
        # The proxy sees where a confined program really connects, so no guess is needed.
        if concern is Concern.UPLOAD and state.places.scope.confined:
            continue
        if call := next(filter(is_code, pattern.finditer(text)), None):
            state.flag(concern, reason, call.span())
    for found in filter(is_code, _OPENS.finditer(text)):
        state.count_command()
        path = found["single"] or found["double"]
        writes = found["writes"] or re.search("write|append|put", found["call"])
        if not path.startswith(UNKNOWN):
            state.touch(Word(path, found.span()), "write" if writes else "read")
    for found in filter(is_code, _RUNS.finditer(text)):
        items = [item.strip(" '\"") for item in (found["list"] or "").split(",")]
        words = [f"'{item}'" for item in items if item and "'" not in item]
        if script := " ".join([found["single"] or found["double"] or "", *words]).strip():
            with state.subshell():
                state.read("bash", script, found.span())
    return UNKNOWN
