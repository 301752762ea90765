"""Walks a Bash script in the order in which it would run."""

from tree_sitter import Node

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Unreadable, Word
from sweepspace_tui.rules.shell import bash_source
from sweepspace_tui.rules.shell.bash_words import CommandParts, Lexer, plain_words
from sweepspace_tui.rules.shell.builtins import set_variable
from sweepspace_tui.rules.shell.redirects import read_from, write_to
from sweepspace_tui.rules.shell.simple_command import run
from sweepspace_tui.rules.shell.state import MAX_NESTING, MAX_VALUE, Position, ShellState

_SIMPLE = frozenset({
    "command", "declaration_command", "unset_command", "variable_assignment",
    "variable_assignments", "file_redirect",
})  # fmt: skip
_SEQUENCES = frozenset({"program", "compound_statement", "do_group"})
_BRANCHES = frozenset({"if_statement", "elif_clause", "else_clause"})
_KEYWORDS = frozenset({
    "if", "then", "else", "elif", "do", "while", "until", "for", "case", "{", "!", "coproc",
})  # fmt: skip
_STARTS_A_COMMENT = regex(r"(^|[ \t\n;&|(])(\\\n)*\Z")


def read(text: str, state: ShellState, stdin: str | None) -> str:
    root, heredocs = bash_source.parse(text)
    walker = _BashWalker(bash_source.BashScript(text, root, heredocs), state)
    printed = walker.sequence(root.named_children, stdin)
    # A trap or a child shell may call what the script itself never does.
    while walker.uncalled:
        with state.subshell():
            walker.statement(walker.uncalled.popitem()[1], None)
    return printed


class _BashWalker:
    def __init__(self, source: bash_source.BashScript, state: ShellState) -> None:
        self.source = source
        self.state = state
        self.lexer = Lexer(source, state, self._substitute)
        self.uncalled: dict[str, Node] = {}

    def sequence(self, nodes: list[Node], stdin: str | None) -> str:
        if len(nodes) == 1:
            return self.statement(nodes[0], stdin)
        printed = []
        for node in nodes:
            self.state.merge_fallbacks()
            following = node.next_sibling
            if following and following.type == "&":
                with self.state.subshell():
                    printed.append(self.statement(node, stdin))
            else:
                printed.append(self.statement(node, stdin))
        return _joined(printed)

    def statement(self, node: Node, stdin: str | None, end: int = 0) -> str:
        """Walks one statement. `end` includes redirects that the grammar gave to its parent."""
        kind = node.type
        if kind in _SIMPLE or (kind == "test_command" and not self._starts(node, "[[", "((")):
            return self._simple(node.start_byte, end or node.end_byte, stdin)
        if kind == "list":
            return self._list(node, stdin, end)
        if kind == "pipeline":
            return self._pipeline(node, stdin, end)
        if kind == "redirected_statement":
            if body := node.child_by_field_name("body"):
                return self.statement(body, stdin, end or node.end_byte)
            return self._simple(node.start_byte, end or node.end_byte, stdin)
        if kind == "negated_command":
            return self.statement(node.named_children[-1], stdin, end)
        if end <= node.end_byte:
            return self._compound(node, stdin)
        line = self.lexer.line(node.end_byte, end)
        if line.words:
            raise Unreadable("its commands cannot be told apart")
        stdin, cwds = self._input(line, stdin), self.state.cwds
        return self._output(line, self._compound(node, stdin), cwds)

    def _compound(self, node: Node, stdin: str | None) -> str:
        kind, state = node.type, self.state
        if kind == "comment":
            start = node.start_byte
            if not _STARTS_A_COMMENT.search(self.source.text, max(0, start - 9), start):
                raise Unreadable("a `#` may or may not start a comment")
            return ""
        if kind == "test_command" or self._starts(node, "(("):
            self.lexer.line(node.start_byte, node.end_byte, loose=True)
            return ""
        if kind in _SEQUENCES:
            return self.sequence(node.named_children, stdin)
        if kind == "subshell":
            with state.subshell():
                return self.sequence(node.named_children, stdin)
        if kind == "while_statement":
            before = state.position()
            printed = self._branches(node.named_children, stdin)
            # The next round starts from what this one left.
            changed = state.position() != before
            return self._branches(node.named_children, stdin) if changed else printed
        if kind in _BRANCHES:
            return self._branches(node.named_children, stdin)
        if kind == "case_statement":
            return self._case(node, stdin)
        if kind in ("for_statement", "c_style_for_statement"):
            return self._for(node, stdin)
        if kind == "function_definition":
            return self._define(node)
        raise Unreadable(f"it has a {kind.replace('_', ' ')} where a command should be")

    def _simple(self, start: int, end: int, stdin: str | None) -> str:
        """Judges a simple command, once for each value that its variables may have."""
        state = self.state
        words = plain_words(self.source.text, start, end)
        if words and words[0].text not in _KEYWORDS:
            return run(words, stdin, state)
        lexer = self.lexer
        outer = lexer.choice, lexer.choices
        lexer.choice, lexer.choices = 0, 1
        before = state.cwds, state.variables
        printed = self._run(lexer.line(start, end), stdin)
        while lexer.choice + 1 < lexer.choices:
            lexer.choice += 1
            after = state.position()
            state.cwds, state.variables = before
            printed = _joined([printed, self._run(lexer.line(start, end), stdin)])
            state.merge(after)
        lexer.choice, lexer.choices = outer
        return printed

    def _run(self, line: CommandParts, stdin: str | None) -> str:
        state, words = self.state, line.words
        cwds, variables = state.cwds, state.variables
        if line.redirects or line.input is not None:
            stdin = self._input(line, stdin)
        for name, value, span in line.assignments:
            state.count_command()
            set_variable(name, value, span, state)
        if words and words[0].text in _KEYWORDS:
            raise Unreadable("its commands cannot be told apart")
        printed = run(words, stdin, state) if words else stdin or ""
        if words and line.assignments:
            state.merge((state.cwds, variables))
        return self._output(line, printed, cwds) if line.redirects else printed

    def _input(self, line: CommandParts, stdin: str | None) -> str | None:
        for operator, word in line.redirects:
            if ">" not in operator:
                stdin = read_from(word, self.state)
        return stdin if line.input is None else line.input

    def _output(self, line: CommandParts, printed: str, cwds: tuple[str, ...]) -> str:
        """Judges the output redirects from `cwds`, where the shell was before the command."""
        state = self.state
        after, state.cwds = state.cwds, cwds
        for operator, word in line.redirects:
            if ">" in operator:
                write_to(word, "" if operator[0] == "2" else printed, ">>" in operator, state)
        state.cwds = after
        return printed

    def _list(self, node: Node, stdin: str | None, end: int) -> str:
        state, steps = self.state, []
        while node.type == "list":
            node, operator, *_, last = node.children
            steps.append((operator.type, last))
        printed, skipped = [self.statement(node, stdin)], list[Position]()
        while steps:
            joint, step = steps.pop()
            _pass_operator(joint, self._starts(node, "mkdir -p "), skipped, state)
            node = step
            printed.append(self.statement(step, stdin, 0 if steps else end))
        _end_list(skipped, state)
        return _joined(printed)

    def _pipeline(self, node: Node, stdin: str | None, end: int) -> str:
        state, stages = self.state, node.named_children
        for stage in stages:
            saved = state.cwds, state.fallback_cwds, state.variables
            printed = self.statement(stage, stdin, end if stage is stages[-1] else 0)
            if stage.type != "comment":
                stdin = printed
            # The grammar puts `cd a && b > f` of `cd a && b > f | c` into the first stage.
            if not self._is_list(stage):
                state.cwds, state.fallback_cwds, state.variables = saved
        return stdin or ""

    def _is_list(self, node: Node) -> bool:
        if node.type == "redirected_statement":
            node = node.children[0]
        return node.type == "list"

    def _branches(self, nodes: list[Node], stdin: str | None) -> str:
        """Walks `if` or `while`: the first statement always runs, and any may be the last."""
        state, printed = self.state, []
        positions: list[Position] = []
        for node in nodes:
            state.merge_fallbacks()
            if node.type in ("elif_clause", "else_clause") and positions:
                state.cwds, state.variables = positions[0]
            printed.append(self.statement(node, stdin))
            positions.append(state.position())
        for position in positions[:1] + positions[-3:]:
            state.merge(position)
        return _joined(printed)

    def _case(self, node: Node, stdin: str | None) -> str:
        state, printed = self.state, []
        items = [child for child in node.children if child.type == "case_item"]
        self.lexer.line(
            node.start_byte, items[0].start_byte if items else node.end_byte, loose=True
        )
        for item in items:
            close = next(child.end_byte for child in item.children if child.type == ")")
            self.lexer.line(item.start_byte, close, loose=True)
            before = state.position()
            body = [child for child in item.named_children if child.start_byte >= close]
            printed.append(self.sequence(body, stdin))
            state.merge(before)
        return _joined(printed)

    def _for(self, node: Node, stdin: str | None) -> str:
        state, body = self.state, node.named_children[-1]
        header = self.lexer.line(node.start_byte, body.start_byte, loose=True).words
        if node.type == "c_style_for_statement":
            name, values = header[1].text.partition("=")[0] if header[1:] else "", ["0"]
        else:
            name = header[1].text
            values = [each for word in header[3:] for each in state.expand(word)]
        before, printed = state.position(), []
        for value in values or [UNKNOWN]:
            state.count_command()
            state.assign(name, value)
            printed.append(self.statement(body, stdin))
            state.merge_fallbacks()
        state.merge(before)
        return _joined(printed)

    def _define(self, node: Node) -> str:
        state, name_node = self.state, node.named_children[0]
        name = self.source.text[name_node.start_byte : name_node.end_byte]
        body = node.child_by_field_name("body") or node.named_children[-1]
        self._output(self.lexer.line(body.end_byte, node.end_byte), UNKNOWN, state.cwds)

        def call(arguments: list[Word], stdin: str | None) -> str:
            if state.depth >= MAX_NESTING:
                raise Unreadable(f"its functions call each other more than {MAX_NESTING} deep")
            self.uncalled.pop(name, None)
            words, state.depth = state.words, state.depth + 1
            state.pass_arguments(arguments)
            printed = self.statement(body, stdin)
            state.words, state.depth = words, state.depth - 1
            return printed

        if name in self.uncalled:
            self.uncalled[f"{name} {node.start_byte}"] = self.uncalled[name]
        state.functions[name], self.uncalled[name] = call, body
        return ""

    def _substitute(self, node: Node) -> str:
        statements = node.named_children
        with self.state.subshell():
            # What is written into `>(...)` is that script's input.
            return self.sequence(statements, UNKNOWN if self._starts(node, ">(") else None)

    def _starts(self, node: Node, *texts: str) -> bool:
        return self.source.text.startswith(texts, node.start_byte)


def _pass_operator(
    joint: str, made_a_folder: bool, skipped: list[Position], state: ShellState
) -> None:
    """Pass a `&&` or a `||`. `skipped` gathers where the shell is if what follows does not run."""
    if joint != "&&":
        state.merge_fallbacks()
        for position in skipped:
            state.merge(position)
    # `mkdir -p a && cd a` is as good as certain.
    if joint != "&&" or not made_a_folder:
        skipped.append((state.cwds, state.variables))


def _end_list(skipped: list[Position], state: ShellState) -> None:
    for cwds, variables in skipped:
        # Only a later command, and not the rest of an outer `&&`, can find itself there.
        if cwds is not state.cwds:
            state.fallback_cwds += cwds
        if variables is not state.variables:
            state.merge((state.cwds, variables))


def _joined(printed: list[str]) -> str:
    text = "\n".join(filter(None, printed))
    return text if len(text) <= MAX_VALUE else UNKNOWN
