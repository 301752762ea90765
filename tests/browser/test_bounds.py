"""Addresses are judged here, and never connected to."""

import asyncio

import pytest

from sweepspace_tui.browser import profiles
from sweepspace_tui.browser.addresses import AddressFilter, completed, file_path
from sweepspace_tui.browser.profiles import Profile
from sweepspace_tui.core.errors import UserError
from tests.support.projects import eventually


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("http://169.254.7.7/", "link-local"),
        ("http://0xa9fe0707/", "link-local"),
        ("http://[::ffff:169.254.7.7]/", "link-local"),
        ("ws://[fe80::1]:8/", "link-local"),
        ("http://127.1:4000/", "Sweepspace's own"),
        ("http://0.0.0.0:4000/", "Sweepspace's own"),
        ("http://[::1]:4000/", "Sweepspace's own"),
        ("http://me@App.LocalHost.:4000/", "Sweepspace's own"),
        ("file://server/share/a.html", "another machine"),
        ("file:////server/share/a.html", "another machine"),
        ("http://localhost:4001/", ""),
        ("http://192.168.1.9:4000/", ""),
    ],
)
async def test_refusals(address, why):
    refusal = await AddressFilter(lambda port: port == 4000).refusal(address)
    assert why in refusal and bool(refusal) == bool(why)


def test_addresses_as_models_write_them():
    assert completed(" shop.test/cart\n") == "https://shop.test/cart"
    assert completed("localhost:3000") == "http://localhost:3000"
    assert file_path("file:///C:/My%20site/a.html#top") == "C:/My site/a.html"
    with pytest.raises(UserError, match="search engine"):
        completed("best teapots")


async def test_a_profile_has_one_holder_who_can_tell_that_another_waits(monkeypatch):
    mine, theirs, notes = Profile("ada"), Profile("ada"), []

    async def borrow():
        async with theirs.lease(notes.append) as folder:
            return folder

    async with mine.lease(notes.append) as folder:
        with monkeypatch.context() as patch, pytest.raises(UserError, match="another project"):
            patch.setattr(profiles, "WAIT_SECONDS", 0.3)
            await borrow()
        assert not mine.is_wanted()
        borrowing = asyncio.create_task(borrow())
        await eventually(mine.is_wanted)
        assert not borrowing.done()
    assert await borrowing == folder
