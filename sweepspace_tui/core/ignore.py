"""One `.gitignore`, for a walk that asks about each folder before it enters.

pathspec cannot do this: it judges only files, and gets a folder under `*` and `!*/` wrong.
"""

import re

_PART = re.compile(r"(?:^|(?<=/))\*\*(?:/|$)|\*+|\\.|\[[!^]?\]?[^\]]*\]|.")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "?": "[^/]", "[": "(?!)"}


class IgnoreFile:
    def __init__(self, text: str) -> None:
        lines = (re.sub(r"(?<!\\) +$", "", line) for line in text.split("\n"))
        # The last rule that matches decides, and the first alternative that matches is taken.
        rules = [line for line in lines if line.strip("!/") and line[0] != "#"][::-1]
        self._ignores = [rule[0] != "!" for rule in rules]
        patterns = (f"({_pattern(rule.removeprefix('!'))})" for rule in rules)
        self._any = re.compile("|".join(patterns))

    def ignores(self, path: str) -> bool | None:
        """Whether it is ignored, or None if no rule matches. A folder's path ends with a slash."""
        found = self._any.fullmatch(path)
        return self._ignores[found.lastindex - 1] if found and found.lastindex else None


def _pattern(rule: str) -> str:
    glob = rule.removesuffix("/")
    anywhere = "" if "/" in glob else "(?:.*/)?"
    parts = _PART.findall(glob.removeprefix("/"))
    if parts[-1] == "**" and "/" in glob:
        parts[-1:] = ["**/", "?", "*"]
    end = "(?<!/)/?" if glob == rule else "/"
    return anywhere + "".join(map(_translate, parts)) + end


def _translate(part: str) -> str:
    if part in _WILDCARDS:
        return _WILDCARDS[part]
    if part[0] == "*":
        return "[^/]*"
    if part[0] != "[":
        return re.escape(part[-1])
    negated = part[1] in "!^"
    spans = re.findall(r"(.)(?:-(.))?", part[1 + negated : -1])
    inside = "".join(f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in spans)
    return f"(?!/)[{'^' * negated}{inside}]" if inside else "(?!)"
