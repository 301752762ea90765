"""Makes a set of tickets for `map.py` from a project's history.

    python benchmarks/map_tickets.py GIT_DIR FOLDER [--swe-bench FILE... --repo OWNER/NAME]

A ticket is a SWE-bench issue, or else a commit message with a body, whose fix changed exactly one
function. FOLDER gets the project as it was before the middle ticket's fix, and FOLDER.jsonl the
tickets whose function is there.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path

from sweepspace_tui.codemap.extract import extract
from sweepspace_tui.codemap.languages import is_mapped, language_of
from sweepspace_tui.codemap.model import CALLABLE_KINDS, MAX_QUERY
from sweepspace_tui.codemap.sources import decode, is_test

TRAILER = re.compile(r"^[A-Z][\w-]+(?:-[\w-]+|s|es): .*\n?", re.MULTILINE)
FIXES = re.compile(r"\b(?:fix|bug|crash|panic|wrong|incorrect|fail|leak|race)", re.IGNORECASE)
ENOUGH = 60


def git(repository, *arguments):
    return subprocess.run(["git", "--git-dir", repository, *arguments], capture_output=True).stdout


def changed_lines(patch):
    """For each file, the old lines that a patch removes or adds something after."""
    files, lines, number = {}, set(), 0
    for line in patch.split("\n"):
        if line.startswith("diff --git"):
            lines, number = files.setdefault(line.rpartition(" b/")[2], set()), 0
        elif hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1])
        elif number and line[:1] == "+":
            lines.add(number - 1)
        elif number:
            if line[:1] == "-":
                lines.add(number)
            number += 1
    return files


def functions(path, content):
    found = extract(language_of(path), decode(content)).definitions
    return [one for one in found if one.kind in CALLABLE_KINDS]


def label(repository, base, patch):
    """The one function that a patch changes, and the test files that it changes."""
    files = {
        path: lines
        for path, lines in changed_lines(patch).items()
        if is_mapped(path) and language_of(path).grammar
    }
    source = [path for path in files if not is_test(path)]
    if len(source) != 1:
        return None
    (path,) = source
    found = functions(path, git(repository, "show", f"{base}:{path}"))
    outermost = {
        next((one.symbol for one in found if one.first_line <= line <= one.end_line), None)
        for line in files[path]
    } - {None}
    if len(outermost) != 1:
        return None
    return {"path": path, "symbol": outermost.pop(), "tests": list(filter(is_test, files))}


def issues(files, repo):
    rows = {row["instance_id"]: row for file in files for row in json.loads(file.read_bytes())}
    for name, row in sorted(rows.items(), key=lambda it: int(it[0].rpartition("-")[2])):
        if row["repo"] == repo:
            patch = row.get("golden_patch") or row["patch"] + row["test_patch"]
            yield name, row["problem_statement"], row["base_commit"], patch


def commits(repository):
    log = decode(git(repository, "log", "-2500", "--no-merges", "-z", "--format=%H %B"))
    for entry in log.split("\0"):
        commit, _, message = entry.partition(" ")
        message = TRAILER.sub("", message).strip()
        if len(message.partition("\n")[2]) >= 120 and FIXES.search(message):
            yield (
                commit,
                message,
                f"{commit}^",
                decode(git(repository, "show", "--format=", commit)),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repository")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--swe-bench", type=Path, nargs="+", help="JSON lists of its instances")
    parser.add_argument("--repo")
    options = parser.parse_args()
    repository, cases = options.repository, []
    tickets = issues(options.swe_bench, options.repo) if options.swe_bench else commits(repository)
    for source, text, base, patch in tickets:
        if found := label(repository, base, patch):
            cases.append({"query": text[:MAX_QUERY], **found, "source": source, "base": base})
        if not options.swe_bench and len(cases) == ENOUGH:
            break
    options.folder.mkdir(parents=True)
    archive = git(repository, "archive", cases[len(cases) // 2]["base"])
    subprocess.run(["tar", "x", "-C", options.folder], input=archive, check=True)
    kept = [
        json.dumps(case)
        for case in cases
        if (file := options.folder / case["path"]).is_file()
        and case["symbol"] in {one.symbol for one in functions(case["path"], file.read_bytes())}
    ]
    options.folder.with_suffix(".jsonl").write_text("\n".join(kept) + "\n", "utf-8")
    print(f"{options.folder.name}: {len(kept)} tickets")


if __name__ == "__main__":
    main()
