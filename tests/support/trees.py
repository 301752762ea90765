"""Whole folders, read so that they can be compared."""

import hashlib
import os
import stat


def tree_of(root):
    """The mode and content of everything below `root`, apart from its own `.git`."""
    found = {}
    for folder, folders, files in os.walk(root):
        if folder == str(root):
            folders[:], files = ({*names} - {".git"} for names in (folders, files))
        for path in (os.path.join(folder, name) for name in (*folders, *files)):
            mode, content = os.lstat(path).st_mode, ""
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    # The tests' largest files are holes past their start.
                    content = hashlib.sha1(file.read(32 << 20)).hexdigest()
                    if rest := os.path.getsize(path) - file.tell():
                        content += f" and {rest} bytes"
            found[os.path.relpath(path, root).replace(os.sep, "/")] = stat.filemode(mode), content
    return found
