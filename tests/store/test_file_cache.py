"""A file is read again exactly when it has changed."""

import os

from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.store.user_files import write_atomically


def test_a_file_is_read_once_for_each_change(tmp_path):
    cache, path, reads = FileCache(), tmp_path / "a", []

    def read(file):
        reads.append(file.read_text() if file.exists() else None)
        return reads[-1]

    def twice():
        return [cache.get(path, read), cache.get(path, read)]

    assert twice() == [None, None]
    path.write_text("one")
    assert twice() == ["one", "one"]
    # As `cp -p` and sync tools leave it: another file of the same size and time.
    before = path.stat()
    write_atomically(path, b"two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert twice() == ["two", "two"]
    cache.keep_only([path])
    twice()
    assert reads == [None, "one", "two"]
    for forget in (cache.clear, lambda: cache.keep_only([])):
        forget()
        twice()
    path.unlink()
    assert twice() == [None, None]
    assert reads == [None, "one", "two", "two", "two", None]
