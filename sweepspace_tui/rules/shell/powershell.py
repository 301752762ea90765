"""Walks a PowerShell script in the order in which it would run."""

import re
import threading

import tree_sitter_pwsh
from tree_sitter import Language, Node, Parser

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Span, Unreadable, Word
from sweepspace_tui.rules.shell.redirects import write_to
from sweepspace_tui.rules.shell.simple_command import run
from sweepspace_tui.rules.shell.state import MAX_VALUE, ShellState
from sweepspace_tui.rules.shell.table import table

LANGUAGE = Language(tree_sitter_pwsh.language())
_parsers = threading.local()

# PowerShell takes typographic quotes and dashes for plain ones.
_PLAIN = str.maketrans("‘’‚‛“”„–—―\xa0\r", "''''\"\"\"--- \n")
_CONFUSING = regex(r"-(?<=\s-)(?:-?(?=\s|$)|[\w.-]+=)|@\{(?:u|upstream|-?\d+)\}")
_NOT_ASCII = regex(r"[^\t\n -~]")
_NEXT_SWITCH_CLAUSE = regex(r"""\} (?=(default|'[^']*'|"[^"]*"|\d+) \{)""")
_VARIABLE = regex(r"`(.)|\$\{([^}]+)\}|\$((?:env:)?\w+)|\"\"", re.IGNORECASE | re.DOTALL)
_WORDS = frozenset(
    {"generic_token", "command_name", "command_parameter", "path_command_name_token"}
)
_PIECES = frozenset({"concatenated_command_argument", "expandable_bareword", "path_command_name"})
_LISTS = frozenset(
    {"bareword_argument_list", "array_literal_expression", "argument_expression_list"}
)
_WRAPPERS = frozenset({"program", "pipeline", "pipeline_chain", "unary_expression"})
_SPECIAL = regex(r"[`$'\":]")
_BLOCKS = frozenset({"statement_block", "script_block_expression"})
_SAME_PATH = frozenset({"fullname", "path", "pspath", "name", "source", "providerpath"})
_CONSTANTS = {"null": "", "true": "true", "false": "false", "psscriptroot": "."}


def read(text: str, state: ShellState, stdin: str | None) -> str:
    try:
        parser = _parsers.powershell
    except AttributeError:
        parser = _parsers.powershell = Parser(LANGUAGE)
    if not text.isascii() or "\r" in text:
        text = text.replace("`\r\n", " `\n").translate(_PLAIN)
    # The grammar fails on `--`, `--name="a b"` and a one-line switch, so it is shown a stand-in.
    shown = _CONFUSING.sub(lambda found: "x" * len(found[0]), text)
    shown = _NEXT_SWITCH_CLAUSE.sub("}\n", _NOT_ASCII.sub("x", shown))
    root = parser.parse(shown.encode()).root_node
    if root.has_error:
        raise Unreadable("it is not PowerShell that can be parsed")
    return _PowerShellWalker(text, state).value(root)


class _PowerShellWalker:
    """Values are text, one line for each item. A line break inside an item is kept as `\\r`."""

    def __init__(self, text: str, state: ShellState) -> None:
        self._text = text
        self._state = state

    def value(self, node: Node) -> str:
        while True:
            kind = node.type
            if kind in _WRAPPERS and node.child_count == 1:
                node = node.children[0]
                continue
            if method := _METHODS.get(kind):
                return method(self, node)
            children = node.named_children
            if len(children) != 1:
                break
            node = children[0]
        if not children:
            return self._raw(node) if node.type.endswith("integer_literal") else ""
        for child in children:
            self.value(child)
        return UNKNOWN

    def _raw(self, node: Node) -> str:
        return self._text[node.start_byte : node.end_byte]

    def _statements(self, node: Node) -> str:
        printed = []
        for child in node.named_children:
            self._state.merge_fallbacks()
            printed.append(self.value(child))
        return _limited("\n".join(filter(None, printed)))

    def _block(self, node: Node) -> str:
        before = self._state.position()
        printed = self._statements(node)
        self._state.merge(before)
        return printed

    def _pipeline(self, node: Node) -> str:
        state, printed, skipped = self._state, "", []
        for child in node.named_children:
            if child.type != "pipeline_chain_tail":
                printed = self.value(child)
                continue
            skipped.append(state.cwds)
            if self._raw(child) == "||":
                state.fallback_cwds += sum(skipped, ())
                state.merge_fallbacks()
        state.fallback_cwds += tuple(
            cwd for cwds in skipped for cwd in cwds if cwd not in state.cwds
        )
        return printed

    def _chain(self, node: Node) -> str:
        printed = None
        for child in node.named_children:
            kind = child.type
            if kind == "command":
                printed = self._command(child, printed)
            elif kind == "redirections":
                self._redirect(child.named_children, printed or "")
            elif kind != "comment":
                printed = self.value(child)
        return printed or ""

    def _command(self, node: Node, stdin: str | None = None) -> str:
        state, redirects, block = self._state, [], None
        words: list[Word] = []
        if stdin is not None:
            state.variables = {**state.variables, "_": (stdin,), "psitem": (stdin,)}
        joins = False
        for part in node.named_children:
            for child in part.named_children if part.type == "command_elements" else (part,):
                kind = child.type
                if kind == "command_argument_sep":
                    joins = self._text[child.start_byte] == ":"
                elif kind in _WORDS and not joins:
                    text = self._bare(child)
                    words.append(Word(text, child.byte_range, "*" in text or "?" in text))
                elif kind == "redirection":
                    redirects.append(child)
                elif kind == "stop_parsing":
                    span = child.start_byte, child.end_byte
                    words += [Word(text.strip('"'), span) for text in self._raw(child).split()[1:]]
                elif kind not in ("command_invocation_operator", "comment"):
                    word = self._word(child)
                    if self._text[child.start_byte] == "{":
                        block = word.text
                        word = Word("{}", word.span)
                    if joins and words:
                        last = words.pop()
                        word.text, word.span = (
                            f"{last.text}:{word.text}",
                            (last.span[0], word.span[1]),
                        )
                    words.append(word)
                    joins = False
        # `& { ... }` has been walked already.
        is_command = words and words[0].text != "{}"
        printed = run(words, stdin and _lines(stdin), state) if is_command else UNKNOWN
        if block is not None and words[0].text.lower() in ("%", "foreach", "foreach-object", "{}"):
            printed = block
        if redirects:
            self._redirect(redirects, printed)
        return printed

    def _word(self, node: Node) -> Word:
        span = node.start_byte, node.end_byte
        if node.type in _WORDS:
            text = self._bare(node)
        elif self._text[span[0]] == "@" and self._text[span[0] + 1 : span[0] + 2].isalpha():
            text = self._raw(node)
            if text[1:].lower() in self._state.variables:
                raise Unreadable("its arguments are passed in a variable")
        else:
            text = self.value(node)
        first, *more = [
            Word(_lines(item), span, "*" in item or "?" in item) for item in text.split("\n")
        ]
        first.more = tuple(more)
        return first

    def _bare(self, node: Node) -> str:
        text = self._text[node.start_byte : node.end_byte]
        if not _SPECIAL.search(text):
            return text
        if "$(" in text:
            raise Unreadable("a command hides inside a word")
        span = node.start_byte, node.end_byte
        if text[:4].lower() == "env:":
            self._state.environment(text[4:].lstrip("\\/"), span)
        return self._expanded(text, span, "").replace('"', "").replace("'", "")

    def _expanded(self, text: str, span: Span, doubled_quote: str) -> str:
        def piece(found: re.Match[str]) -> str:
            if found[1]:
                return "\n" if found[1] == "n" and doubled_quote else found[1]
            return self._lookup(found[2] or found[3], span) if found.lastindex else doubled_quote

        return _limited(_VARIABLE.sub(piece, text))

    def _string(self, node: Node) -> str:
        """Expands `"..."`, where the grammar marks only the `$(...)` that we need it for."""
        edge = 2 if self._text[node.start_byte] == "@" else 1
        at, value, span = node.start_byte + edge, "", (node.start_byte, node.end_byte)
        for child in [*node.named_children, None]:
            if child is None or child.type == "sub_expression":
                plain = self._text[at : child.start_byte if child else node.end_byte - edge]
                if re.search(r"(?<!`)\$\(", plain):
                    raise Unreadable("a command hides inside a string")
                value += self._expanded(plain, span, '"')
            if child and child.type == "sub_expression":
                value, at = value + self.value(child), child.end_byte
        return value.replace("\n", "\r")

    def _verbatim(self, node: Node) -> str:
        text = self._raw(node)
        text = text[2:-2].strip("\n") if text[0] == "@" else text[1:-1].replace("''", "'")
        return text.replace("\n", "\r")

    def _pieces(self, node: Node) -> str:
        return _limited("".join(map(self.value, node.named_children))) or self._bare(node)

    def _sum(self, node: Node) -> str:
        text = self._pieces(node)
        return (
            text if all(child.type == "+" or child.is_named for child in node.children) else UNKNOWN
        )

    def _items(self, node: Node) -> str:
        return _limited("\n".join(map(self.value, node.named_children)))

    def _variable(self, node: Node) -> str:
        return self._lookup(self._raw(node).strip("$@{}"), (node.start_byte, node.end_byte))

    def _lookup(self, name: str, span: Span) -> str:
        lower = name.lower()
        if values := self._state.variables.get(lower):
            return "\n".join(values)
        if lower.startswith("env:") or lower in ("home", "pwd", "profile"):
            return self._state.environment(name.rpartition(":")[2], span)
        return _CONSTANTS.get(lower, UNKNOWN)

    def _assignment(self, node: Node) -> str:
        target, operator, *_, source = node.named_children
        name = re.sub(r"^(\[.*\])?\s*\$\{?(script:|global:)?|\}$", "", self._raw(target).lower())
        value = self.value(source)
        if not re.fullmatch(r"[\w:]+", name):
            self.value(target)
        if self._raw(operator) != "=":
            value = self._lookup(name, (target.start_byte, target.end_byte)) + value
        self._state.count_command()
        self._state.assign(name, value)
        return ""

    def _foreach(self, node: Node) -> str:
        *_, variable, items, body = (c for c in node.named_children if c.type != "comment")
        for item in self.value(items).split("\n"):
            self._state.count_command()
            self._state.assign(self._raw(variable).strip("${}").lower(), item)
            self.value(body)
        return UNKNOWN

    def _member(self, node: Node) -> str:
        owner, *_, name = node.named_children
        value = self.value(owner)
        self.value(name)
        return value if self._raw(name).lower() in _SAME_PATH else UNKNOWN

    def _invocation(self, node: Node) -> str:
        """A .NET call is judged as a command named `[io.file]::delete` or `.delete`."""
        owner, *_, name, arguments = node.named_children
        span = node.start_byte, node.end_byte
        words = [
            self._word(each) for lst in arguments.named_children for each in lst.named_children
        ]
        method = self._raw(name).lower()
        if owner.type == "type_literal":
            command = f"{self._raw(owner).lower().replace('[system.', '[')}::{method}"
        else:
            command, words = f".{method}", [*words, self._word(owner)]
        if not method.isalnum():
            raise Unreadable("a method's name is only known when the command runs")
        if command not in table()["powershell"]:
            return UNKNOWN
        return run([Word(command, span), *words], None, self._state)

    def _redirect(self, nodes: list[Node], printed: str) -> None:
        for node in nodes:
            operator, *rest = node.named_children
            if rest and (word := self._word(rest[0].named_children[-1])).text:
                write_to(word, _lines(printed), ">>" in self._raw(operator), self._state)


def _lines(text: str) -> str:
    return text.replace("\r", "\n")


def _limited(text: str) -> str:
    if len(text) > MAX_VALUE:
        raise Unreadable(f"a value grows past {MAX_VALUE:,} characters")
    return text


_METHODS = {
    "statement_list": _PowerShellWalker._statements,
    "pipeline": _PowerShellWalker._pipeline,
    "pipeline_chain": _PowerShellWalker._chain,
    "command": _PowerShellWalker._command,
    "expandable_string_literal": _PowerShellWalker._string,
    "expandable_here_string_literal": _PowerShellWalker._string,
    "verbatim_string_characters": _PowerShellWalker._verbatim,
    "verbatim_here_string_characters": _PowerShellWalker._verbatim,
    "additive_expression": _PowerShellWalker._sum,
    "additive_argument_expression": _PowerShellWalker._sum,
    "variable": _PowerShellWalker._variable,
    "assignment_expression": _PowerShellWalker._assignment,
    "foreach_statement": _PowerShellWalker._foreach,
    "member_access": _PowerShellWalker._member,
    "invocation_expression": _PowerShellWalker._invocation,
    **dict.fromkeys(_WORDS, _PowerShellWalker._bare),
    **dict.fromkeys(_PIECES, _PowerShellWalker._pieces),
    **dict.fromkeys(_LISTS, _PowerShellWalker._items),
    **dict.fromkeys(_BLOCKS, _PowerShellWalker._block),
}
