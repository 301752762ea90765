"""Commands that change the shell itself, or whose arguments are a language of their own."""

import re
from collections.abc import Callable

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import TEXT, UNKNOWN, Concern, Reach, Span, Word
from sweepspace_tui.rules.shell.arguments import ParsedCommand
from sweepspace_tui.rules.shell.listings import of_find
from sweepspace_tui.rules.shell.roles import flag_mass_deletion
from sweepspace_tui.rules.shell.state import DOT_GLOB, ShellState

Run = Callable[[list[Word], str | None, ShellState], str]
Builtin = Callable[[ParsedCommand, str | None, ShellState, Run], str]

_COMMAND_VARIABLES = regex(
    r"(GIT_)?(PAGER|EDITOR)|GIT_(SSH_COMMAND|SEQUENCE_EDITOR|EXTERNAL_DIFF)|VISUAL|PROMPT_COMMAND"
)
_PATH_VARIABLES = regex(r"GIT_(DIR|WORK_TREE)|BASH_ENV")
_GIT_CONFIG_VARIABLES = regex(r"GIT_CONFIG_(KEY_\d+|PARAMETERS)")
_STEERING_VARIABLES = regex(r"PATH|HOME|BASH_ENV|(LD|DYLD|GIT|GH|SSH|XDG|DOCKER)_\w+")
_FIND_NAMES = ("-name", "-iname")
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_EXTENSION = regex(r"[^*]\w*\.\w|\*\.\w|\*~|^\.\w+$")


def set_variable(name: str, value: str, span: Span, state: ShellState) -> None:
    state.assign(name, value)
    state.effects.runs_more |= bool(_STEERING_VARIABLES.fullmatch(name))
    if _COMMAND_VARIABLES.fullmatch(name):
        with state.subshell():
            state.read("bash", value, span)
    elif _PATH_VARIABLES.fullmatch(name):
        state.touch(Word(value, span), "use")
    elif _GIT_CONFIG_VARIABLES.fullmatch(name):
        state.flag(Concern.SETTINGS, f"`{name}` changes git's config for this command.", span)


def _cd(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    targets = [word for _, _, word in call.values] + call.operands
    if not targets and state.dialect == "cmd":
        return state.cwds[0]
    target = targets[-1] if targets else Word("~", call.words[0].span)
    if target.text == "-":
        state.cwds = state.variables.get("OLDPWD", state.cwds)
    else:
        state.enter(target)
    return ""


def _pushd(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    depth = sum(name.startswith(" pushed") for name in state.variables)
    state.variables = {**state.variables, f" pushed {depth}": state.cwds}
    return _cd(call, stdin, state, run)


def _popd(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    variables = dict(state.variables)
    depth = sum(name.startswith(" pushed") for name in variables)
    state.cwds = variables.pop(f" pushed {depth - 1}", state.cwds)
    state.variables = variables
    return ""


def _echo(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    text = " ".join(map(TEXT, call.operands))
    if "\\" not in text:
        return text
    # Escapes may spell anything, and shells differ on whether they do.
    return re.sub(r"\\(x|[0-7]|u).*", UNKNOWN * 3, text).replace("\\n", "\n")


def _printf(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    form, *values = [word.text for word in call.operands] or [""]
    rest = iter(values)
    text = re.sub(r"%[-\d.]*[a-z]", lambda _: next(rest, ""), form) + "\n".join(rest)
    text = re.sub(r"\\(x|[1-7]|0\d|u).*", UNKNOWN * 3, text)
    text = text.replace("\\n", "\n").replace("\\0", "\n").replace("\\t", " ")
    for _, _, name in call.values:
        state.assign(name.text, text)
    return text


def _read(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    lines = tuple(dict.fromkeys((stdin or UNKNOWN).strip("\n").split("\n")))
    names = [word.text for word in call.operands] or ["REPLY"]
    values = lines if len(lines) <= 8 else (UNKNOWN,)
    state.variables = {**state.variables, **dict.fromkeys(names, values)}
    return ""


def _declare(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    for word in call.operands:
        name, equals, value = word.text.partition("=")
        if equals:
            set_variable(name.upper() if state.dialect == "cmd" else name, value, word.span, state)
    return UNKNOWN


def _shopt(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    if any(word.text.lower().replace("_", "") in ("dotglob", "globdots") for word in call.words):
        state.assign(DOT_GLOB, "")
    return ""


def _alias(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    for word in call.operands:
        name, equals, value = word.text.partition("=")
        if equals:
            state.functions[name] = _aliased(value, word.span, state)
    return UNKNOWN


def _aliased(value: str, span: Span, state: ShellState) -> Callable[[list[Word], str | None], str]:
    def call(arguments: list[Word], stdin: str | None) -> str:
        return state.read("bash", " ".join([value, *(w.text for w in arguments)]), span, stdin)

    return call


def _xargs(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    for _, role, word in call.values:
        if role == "read":
            state.touch(word, "read")
            stdin = None
    if not call.operands:
        return stdin or UNKNOWN
    span = call.words[0].span[0], call.words[-1].span[1]
    marks = [word.text for _, role, word in call.values if role == "name"]
    mark = marks[0] if marks else "{}" if any("{}" in w.text for w in call.operands) else ""
    items = (stdin or UNKNOWN).split() or [UNKNOWN]
    with state.subshell():
        if not mark:
            return run(
                call.operands + [Word(item, span, "*" in item) for item in items], None, state
            )
        printed = [run(_filled(call.operands, mark, item), None, state) for item in items]
    return "\n".join(printed)


def _filled(words: list[Word], mark: str, item: str) -> list[Word]:
    return [
        Word(word.text.replace(mark, item), word.span, "*" in item) if mark in word.text else word
        for word in words
    ]


def _find(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    arguments = [word for word in call.words[1:] if word.text not in ("-L", "-H", "-P")]
    texts = [word.text for word in arguments]
    start = next((at for at, text in enumerate(texts) if text[:1] in "-(!"), len(texts))
    span = call.words[0].span[0], call.words[-1].span[1]
    roots = arguments[:start] or [Word(".", span)]
    deletes = "-delete" in texts
    for root in roots:
        state.touch(root, "write" if deletes else "list")
    names = [
        texts[at + 1]
        for at, text in enumerate(texts[:-1])
        if text in _FIND_NAMES
        and texts[at - 1] not in ("!", "-not")
        and "-prune" not in texts[at + 2 : at + 3]
    ]
    tails = [f"{UNKNOWN}/{re.sub(r'[*?]+', UNKNOWN, name)}" for name in names] or [UNKNOWN]
    found = [
        state.note_listing(f"{root.text.rstrip('/')}/{tail}", of_find(root, texts[start:], state))
        for root in roots
        for tail in tails
    ]
    # With `-L` it follows links, which may lead anywhere.
    state.searched_elsewhere |= any(word.text in ("-L", "-follow") for word in call.words)
    if deletes:
        kinds = {texts[at + 1] for at, text in enumerate(texts[:-1]) if text == "-type"}
        _find_deletes(found, names, kinds, span, state.reach_of([*map(TEXT, roots), *found]), state)
    at = start
    while at < len(texts) - 1:
        if texts[at] in _FIND_WRITES:
            state.touch(arguments[at + 1], "write")
        elif texts[at] in _FIND_RUNS:
            end = next((n for n in range(at + 2, len(texts)) if texts[n] in (";", "+")), len(texts))
            for item in found:
                with state.subshell():
                    run(_filled(arguments[at + 1 : end], "{}", item), None, state)
            at = end
        at += 1
    return "\n".join(found)


def _find_deletes(
    found: list[str], names: list[str], kinds: set[str], span: Span, reach: Reach, state: ShellState
) -> None:
    for item in found:
        state.touch(Word(item, span), "write")
    picks_files = all(map(_EXTENSION.search, names)) or (kinds == {"f"} and "*" not in names)
    if "d" in kinds or not names or not picks_files:
        reason = "`find -delete` would delete folders, or everything in them."
        state.flag(Concern.DELETE, reason, span, reach)
    else:
        for name in names:
            flag_mass_deletion(name, span, reach, state)


def _tar(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    """Rewrites `tar czf` as `tar -czf`, then judges it."""
    rest = call.words[1:]
    if rest and rest[0].text.isalpha():
        letters = sorted(rest[0].text, key=lambda letter: letter == "f")
        rest = [Word(f"-{''.join(letters)}", rest[0].span), *rest[1:]]
    return run([Word("gtar", call.words[0].span), *rest], stdin, state)


def _start_process(call: ParsedCommand, stdin: str | None, state: ShellState, run: Run) -> str:
    named = {name: word for name, _, word in call.values}
    given = [named.get("-filepath"), *call.operands, named.get("-argumentlist"), named.get("-args")]
    texts = [each.text for word in given if word for each in (word, *word.more)]
    span = call.words[0].span[0], call.words[-1].span[1]
    if "-verb" in named:
        state.flag(Concern.MACHINE, "It may run a program as the administrator.", span)
    with state.subshell():
        for _, role, word in call.values:
            if role == "cwd":
                state.enter(word)
            elif role == "write":
                state.touch(word, "write")
        if texts:
            # The program gets its arguments as one line, which it splits again.
            pieces = re.findall(r'"[^"]*"|\S+', " ".join(texts[1:]))
            run([Word(text.strip('"'), span) for text in (texts[0], *pieces)], None, state)
    return UNKNOWN


BUILTINS: dict[str, Builtin] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "echo": _echo,
    "printf": _printf,
    "read": _read,
    "declare": _declare,
    "alias": _alias,
    "shopt": _shopt,
    "xargs": _xargs,
    "find": _find,
    "tar": _tar,
    "start-process": _start_process,
    "nothing": lambda call, stdin, state, run: "",
}
