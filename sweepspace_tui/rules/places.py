"""Judges a path: is it secret, a setting, or outside the project?"""

import posixpath
import re
from urllib.parse import unquote

from sweepspace_tui.core.actions import Allowance
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.secrets import has_secret_name
from sweepspace_tui.rules.concerns import (
    UNKNOWN,
    Access,
    Concern,
    Effects,
    Finding,
    Span,
    Unreadable,
    quoted,
)
from sweepspace_tui.rules.scope import MachinePaths, Scope

MAX_PATH = 8_000
FRESH_TEMP = "/tmp/(made-by-mktemp)"
"""Stands for a file or folder that the command itself has just made."""

_SETTINGS = regex(
    r"""/(?:
        \.git(?!/(?:[^/]*\.lock|info/exclude|\w*msg)$) | \.husky | \.githooks | \.gitconfig
      | \.pre-commit-config\.ya?ml | \.?lefthook(?:-local)?\.ya?ml
      | \.sweepspace(?!/team(?:/|$)) | sweep\.ya?ml | ai\.sweepspace\.app
      | \.claude | \.claude\.json | \.mcp\.json | \.opencode | opencode\.jsonc?
      | \.codex | \.gemini | \.kimi | \.agents | \.cursor | \.cursorrules | \.aider\.conf\.ya?ml
      | \.config/(?:git|opencode) | \.vscode/mcp\.json
      # `docs/agents.md` is a manual, but at the top Windows and macOS take it for `AGENTS.md`.
      | (?-i:(?:SWEEP|CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md) | (?<=^/)(?:sweep|claude|agents)\.md
    )(?:/|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_DEVICES = regex(r"/dev/(null|zero|u?random|std(in|out|err)|tty|fd/\d+)|nul:?|con", re.I)
_PUBLIC_FACTS = regex(
    r"([A-Za-z]:)?/(etc|usr/lib)/(os|lsb)-release|/proc/(cpuinfo|meminfo|version)"
)
_SYSTEM_FILES = regex(r"/$|/(etc|proc|sys|dev|usr(?!/(local/)?src|/home)|var/lib/dpkg)(/|$)")
_LIBRARIES = regex(
    r"(/usr(/local)?/(s?bin|include|lib\w*|share|go)|/s?bin|/lib\d*|/opt/homebrew|/nix/store"
    r"|[a-z]:/(program files[^/]*|python\d*))(/|$)",
    re.IGNORECASE,
)
_LIBRARIES_IN_HOME = regex(
    r"(go/pkg/mod|\.cargo/registry|\.rustup/toolchains|\.m2/repository|\.gradle/caches/modules-2"
    r"|\.nuget/packages|\.(pyenv|nvm)/versions|\.sdkman/candidates|\.local/share/uv/python"
    r"|(\.local/lib|appdata/local/programs)/python[\d.]*)(/|$)",
    re.IGNORECASE,
)
_PRIVATE_TEMP = ("/tmp", "/var/tmp", "/dev/shm")
_PROGRAM_FOLDERS = regex(
    r"/(usr|s?bin|lib\d*|opt/homebrew|nix/store|snap|library|applications)(/|$)"
    r"|[a-z]:/(program files[^/]*|windows|python\d*)(/|$)"
    r"|.*/(\.[^/]+(/.*)?|go|v?env|node_modules)/(\.?bin|shims)/[^/]+$|.*/appdata/.*\.(exe|cmd)$",
    re.IGNORECASE,
)
_PLAIN_PATH = regex(r"\.?[-A-Za-z0-9_]++(?>(?:(?:/\.|[./])[-A-Za-z0-9_]++)*)(?<!^(?i:nul|con))")
"""Relative, and already in its shortest form on every system."""
_DRIVE = regex(r"[A-Za-z]:(?![^/])")
_GIT_BASH_DRIVE = regex(r"^(?:/cygdrive)?/([A-Za-z])(?:/|$)")
_WINDOWS_PREFIX = regex(r"^//[?.]/(UNC/)?", re.IGNORECASE)
# Windows drops trailing dots and spaces, and `name:stream` is still the file `name`.
_WINDOWS_SUFFIX = regex(r"(?<=[^./ ])[. ]+(?=/|$)|(?<=[^/]{2}):[^/]*$")
_UNCERTAIN = regex(r"[…*?]")
_VERBS = {"list": "look at", "read": "read", "use": "use", "write": "change"}


class ScopePaths:
    """The paths of one scope."""

    def __init__(self, scope: Scope, machine: MachinePaths) -> None:
        self.scope = scope
        self.machine = machine
        self.disk = machine.disk
        self.folder = self.disk.resolve(machine.home, scope.folder.as_posix())
        self._held = self._key(f"\n{machine.home}/\n{self.folder}/\n{machine.app_dir}/")
        shared = ["/tmp", *(machine.variables.get(it, "/tmp") for it in ("TMPDIR", "TEMP", "TMP"))]
        named = _PRIVATE_TEMP if scope.confined else shared if scope.worktree else ()
        real = {self.locate(it.replace("\\", "/"), self.folder) for it in named}
        self.temp_folders = sorted(real, key=len, reverse=True)
        """Where it may make files of its own, innermost first."""
        self._temp_names: set[str] = set()

    def locate(self, text: str, cwd: str) -> str:
        """Returns the real path. Another system's drive, or a network share, is left as it is."""
        if len(text) > MAX_PATH:
            raise Unreadable(f"a path is longer than {MAX_PATH:,} characters")
        if text[4:5] == ":" and text[:4].lower() == "file":
            text = unquote(text[5:]).removeprefix("//").removeprefix("localhost")
            text = text[1:] if _DRIVE.match(text, 1) else text
        if text[:1] == "~":
            text = self._from_home(text, cwd)
        if self.machine.windows:
            text = _WINDOWS_PREFIX.sub(lambda found: "//" if found[1] else "", text)
            text = _WINDOWS_SUFFIX.sub("", _GIT_BASH_DRIVE.sub(r"\1:/", text))
            if text[:2] == "//" or (cwd[:2] == "//" and not _DRIVE.match(text)):
                # Even looking at a share sends the user's credentials to its server.
                share = posixpath.normpath(posixpath.join(cwd, text))
                if self.within(share, self.folder) is None:
                    return share
        elif text[1:2] == ":" and _DRIVE.match(text):
            return text
        elif cwd[:1] != "/" and text[:1] != "/":
            return f"{cwd}/{text}"
        return self.disk.resolve(cwd, text.replace(UNKNOWN, "…"))

    def within(self, path: str, folder: str) -> str | None:
        """`path` relative to `folder`, or None if it lies elsewhere."""
        folder = folder.rstrip("/")
        size = len(folder)
        if path[size : size + 1] in "/" and (
            path[:size] == folder
            or (self.machine.ignores_case and path[:size].lower() == folder.lower())
        ):
            return path[size + 1 :]
        return None

    def touch(self, text: str, cwd: str, access: Access, span: Span, effects: Effects) -> str:
        """Note what is risky about a path, written with forward slashes. Returns the real path."""
        inside: str | None
        if cwd == self.folder and len(text) <= MAX_PATH and _PLAIN_PATH.fullmatch(text):
            path = self.disk.resolve(cwd, text)
            inside = text if path == f"{cwd}/{text}" else self.within(path, cwd)
        elif _DEVICES.fullmatch(text):
            return text
        else:
            path = self.locate(text, cwd)
            inside = self.within(path, self.folder)
        # The `build` of `npm run build` is no path for a written rule to match.
        if access != "use" or not text.isalnum():
            effects.paths.append((path, span))
        if inside is not None and access == "list":
            return path
        name = path if inside is None else inside
        write = access == "write" or (access == "use" and not self.scope.keeps_code)
        # A link is judged by its own name as well as by what it points to.
        alias = "" if inside is text or path.endswith(text.removeprefix("./")) else text
        if (has_secret_name(name) and self._is_secret(path, inside, access)) or (
            alias and self._is_secret_alias(alias, path, access)
        ):
            concern, which = Concern.SECRET, "may hold keys or passwords"
            write = access == "write"
        elif inside is None and self._is_app_data(path, access):
            concern, which = Concern.SETTINGS, "is part of Sweepspace's own settings and records"
            write = access == "write"
        elif inside is None and self.is_own_temp(path, claim=write):
            return path
        elif write and (_SETTINGS.search(f"/{name}") or (alias and self._names_a_setting(alias))):
            concern, which = Concern.SETTINGS, "controls what agents or git hooks do"
        else:
            if inside is None:
                if not self._is_harmless(text, path, access):
                    effects.findings.append(self._outside(path, access, write, span))
            elif access == "write":
                effects.writes.append(span)
            return path
        wish = f"{_VERBS[access]} {quoted(name)}"
        opens = "git_settings" if write and "/.git/" in f"{path}/" else ""
        finding = Finding(concern, f"It would {wish}, which {which}.", span, None, path, write)
        finding.opens, finding.wish, finding.cause = opens, wish, f"It {which}."
        effects.findings.append(finding)
        return path

    def is_remembered(self, finding: Finding, remembered: frozenset[str]) -> bool:
        """Whether a remembered answer covers the path: its own, a parent's, or one for writing."""
        steps = self._key(finding.path).split("/")
        folders = [f"{'/'.join(steps[:depth])}/" for depth in range(2, len(steps) + 1)]
        return any(
            f"{kind}:{each}" in remembered
            for kind in (("write",) if finding.write else ("read", "write"))
            for each in (*folders, "/".join(steps))
        )

    def secrets(self, folder: str) -> list[str]:
        if self.within(folder, self.folder) is not None:
            return self.disk.secrets(folder, self.folder)
        # No answer covers a wider folder, which could take minutes to look through.
        return (
            self.disk.secrets(folder, "") if self._is_narrow(folder) and folder[:2] != "//" else []
        )

    def is_own_temp(self, path: str, *, claim: bool = False) -> bool:
        """Whether it is a temporary file of this run's, and not one that was there already.

        Unconfined, the temporary folder is shared, so a name is the run's if it was free when the
        run first wrote to it. `claim` records that.
        """
        if FRESH_TEMP[4:] in path:
            return True
        if not self.temp_folders:
            return False
        found = (self.within(path, folder) for folder in self.temp_folders)
        if (below := next((it for it in found if it is not None), None)) is None:
            return False
        name, confined = self._key(below.partition("/")[0]), self.scope.confined
        if not name or name[0] == "…":
            return confined
        if name in self._temp_names:
            return True
        # Git Bash's `/tmp` is Windows' own temporary folder, so the name must be free in each.
        if any(self.disk.kind(f"{folder}/{name}") for folder in self.temp_folders):
            return False
        if claim and not confined:
            self._temp_names.add(name)
        return True

    def is_program(self, path: str) -> bool:
        return bool(_PROGRAM_FOLDERS.match(path))

    def runs_confined(self, path: str) -> bool:
        """Whether a program outside the project is likely to be in sight of a confined command.

        It then runs with no more rights than any other. If it is hidden, the bot is told to ask.
        """
        if not self.scope.confined or self.machine.windows:
            return False
        if self.within(path, self.machine.home) is not None:
            return path.rpartition("/")[0].endswith("/bin")
        return all(self.within(path, folder) is None for folder in self.temp_folders)

    def _is_secret(self, path: str, inside: str | None, access: Access) -> bool:
        """For a path with a secret's name. Only project and system files are looked into."""
        if inside is None:
            return not self._is_public(path, path, access)
        # The same command may make the file before it reads it, or take it from git's history.
        unseen = access != "write" and not self.scope.own_computer and not self.disk.kind(path)
        return (unseen and "*" not in inside) or self.disk.is_secret(self.folder, inside)

    def _is_secret_alias(self, link: str, path: str, access: Access) -> bool:
        """Whether the name of `link`, which leads to `path`, makes that file secret."""
        name = link.rpartition("/")[2]
        is_named_so = name != path.rpartition("/")[2] and has_secret_name(name)
        return is_named_so and not (link[0] == "/" and self._is_public(link, path, access))

    def _is_public(self, name: str, path: str, access: Access) -> bool:
        """Whether `name` leads to a system file with no secret in it, such as a certificate."""
        is_open = self._is_free_to_read(path, access) and self.disk.kind(path) == "file"
        return is_open and not self.disk.is_secret(self.folder, name)

    def _is_app_data(self, path: str, access: Access) -> bool:
        name = self.within(path, self.machine.app_dir)
        return name is not None and (access == "write" or self.within(name, "tools") is None)

    def _from_home(self, text: str, cwd: str) -> str:
        user, slash, rest = text[1:].partition("/")
        home = self.machine.home
        if user == "+":
            return cwd + slash + rest
        # `~$report.docx` is a file's name.
        if user and not re.fullmatch(r"[\w.-]+", user):
            return f"./{text}"
        return (f"{home.rpartition('/')[0]}/{user}" if user else home) + slash + rest

    def _names_a_setting(self, text: str) -> bool:
        name = posixpath.normpath(text)
        return bool(_SETTINGS.search(f"/{self.within(name, self.folder) or name}"))

    def _is_harmless(self, text: str, path: str, access: Access) -> bool:
        if self.scope.own_computer or (access == "list" and path in self.temp_folders):
            return True
        if access == "write":
            return False
        if _PUBLIC_FACTS.fullmatch(text) or self._is_free_to_read(path, access):
            return True
        if self.within(path, f"{self.machine.app_dir}/tools") is not None:
            return True
        if access != "use":
            return False
        # `/api/users` and `/p:Configuration=Release` are arguments, not paths.
        top = self.locate("/".join(text.split("/")[:2]), self.folder)
        return self.is_program(path) or (
            text.startswith("/") and not text.startswith("//") and not self.disk.kind(top)
        )

    def _is_free_to_read(self, path: str, access: Access) -> bool:
        """Whether it is a system file or an installed library, and the command cannot change it."""
        scope = self.scope
        if not (scope.confined or (scope.worktree and access != "use")):
            return False
        if (name := self.within(path, self.machine.home)) is not None:
            return bool(_LIBRARIES_IN_HOME.match(name))
        return bool(_LIBRARIES.match(path) or (scope.confined and _SYSTEM_FILES.match(path)))

    def _outside(self, path: str, access: Access, write: bool, span: Span) -> Finding:
        wish = f"{_VERBS[access]} {quoted(path)}"
        reason = f"It would {wish}, which is outside the project."
        verb, kind = ("change", "write") if write else ("read", "read")
        is_folder = path[:2] != "//" and self.disk.kind(path) == "folder"
        folder = path if is_folder else path.rpartition("/")[0]
        allowance = None
        if self._is_narrow(folder) and not _UNCERTAIN.search(folder):
            allowance = Allowance(f"{kind}:{self._key(folder)}/", f"{verb} files in {folder}")
        elif not is_folder and not _UNCERTAIN.search(path):
            allowance = Allowance(f"{kind}:{self._key(path)}", f"{verb} the file {path}")
        return Finding(Concern.OUTSIDE, reason, span, allowance, path, write, wish=wish)

    def _is_narrow(self, folder: str) -> bool:
        """Whether a folder may be remembered: not top-level, nor above home or the project."""
        return folder.count("/") > 1 and f"\n{self._key(folder)}/" not in self._held

    def _key(self, path: str) -> str:
        return path.lower() if self.machine.ignores_case else path
