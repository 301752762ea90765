"""The shapes that real sites' requests have. None is sent anywhere."""

import json

import pytest

from sweepspace_tui.browser.addresses import is_within
from sweepspace_tui.browser.outgoing import SOCKET, OutgoingRequest
from sweepspace_tui.browser.secrets import Secrets, has_card_number
from sweepspace_tui.browser.sending import (
    Interaction,
    Purpose,
    RequestVerdict,
    TypedText,
    deletes,
    purpose_of,
    verdict,
)

PASS, DROP, HOLD, ASK = RequestVerdict
SEARCH, FILTER, BROWSE, OTHER, SEND = Purpose
ENTERED = [TypedText("blue cups", search=True), TypedText("Dear Ada, hello", search=False)]
FORM = "application/x-www-form-urlencoded"


def post(address, body="", method="POST", **more):
    address = f"https://shop.test{address}" if address[0] == "/" else f"https://{address}"
    return OutgoingRequest(
        method, address, body if isinstance(body, str) else json.dumps(body), **more
    )


@pytest.mark.parametrize(
    ("purpose", "out", "expected"),
    [
        (None, post("/api/bootstrap"), PASS),
        (None, post("/unsubscribe", kind="Document"), ASK),
        (None, post("/draft", {"text": "Dear Ada, hello"}), ASK),
        (SEARCH, post("x-dsn.algolia.net/1/indexes/*/queries", {"q": "blue cups"}), PASS),
        (SEARCH, post("/html/", "q=blue+cups", kind="Document", content_type=FORM), PASS),
        (SEARCH, post("/api/alerts/create", {"q": "blue cups"}), ASK),
        (SEARCH, post("/x", {"q": "blue cups", "note": "Dear Ada, hello"}), ASK),
        (BROWSE, post("/youtubei/v1/browse"), HOLD),
        (BROWSE, post("/graphql", [{"query": "# items\nquery A { a }"}, {"query": "{ b }"}]), PASS),
        (BROWSE, post("/graphql", [{"query": "{ a }"}, {"query": "mutation { b }"}]), ASK),
        (BROWSE, post("/query", {"query": "mutation Wipe { all }"}), ASK),
        (OTHER, post("/search/results/7"), ASK),
        (OTHER, post("/api/list"), ASK),
        (OTHER, post("/api/search"), ASK),
        (BROWSE, post("/do", "action=fetch_all", kind="Document", content_type=FORM), ASK),
        (BROWSE, post("/do?action=get_rid"), HOLD),
        (OTHER, post("/do", {"query": "{ a }", "then": "wipe"}), ASK),
        (OTHER, post("/recaptcha/switch-off"), ASK),
        (SEARCH, post("/api/search"), HOLD),
        (FILTER, post("/filters", {"name": "blue cups"}), HOLD),
        (None, post("/pages/7", method="DELETE"), ASK),
        (None, post("/pages/7/delete"), ASK),
        (None, post("/do", {"action": "removePage"}), ASK),
        (BROWSE, post("/graphql", {"operationName": "GetCart", "id": "c0ffee"}), HOLD),
        (BROWSE, post("/graphql", {"operationName": "DeleteCart", "id": "c0ffee"}), ASK),
        (BROWSE, post("/list/7", method="DELETE"), ASK),
        (BROWSE, post("/list/7", "_method=delete", content_type=FORM), ASK),
        (BROWSE, post("ads.example/user/update"), HOLD),
        (OTHER, post("backend.example/user/update"), ASK),
        (OTHER, post("ib.adnxs.com/ut/v3/prebid"), DROP),
        (OTHER, post("/api/metrics/search"), DROP),
        (BROWSE, post("/api/events"), HOLD),
        (BROWSE, post("/api/events", kind="Ping"), DROP),
        (BROWSE, post("/cdn-cgi/challenge-platform/h/b/flow"), PASS),
        (OTHER, post("region1.google-analytics.com/g/collect"), DROP),
        (OTHER, post("/cart/7"), ASK),
        (OTHER, post("/api/query", {"message": "Dear Ada, hello"}), ASK),
        (SEND, post("/_vercel/insights/vitals"), DROP),
        (SEND, post("/api/events", {"title": "Party"}), ASK),
        (SEND, post("/api/metrics", {"name": "Dear Ada, hello"}), ASK),
        (SEND, post("/api/search"), ASK),
        (SEND, post("/mail?text=Dear+Ada%2C+hello", method="GET", kind="Document"), ASK),
        (BROWSE, post("/suggest?text=Dear+Ada%2C+hello", method="GET"), PASS),
        (BROWSE, post("/live", '{"subscribe": "prices"}', SOCKET), HOLD),
        (OTHER, post("/live", '{"stats": "clear"}', SOCKET), ASK),
        (OTHER, post("/live", "3", SOCKET), ASK),
        (OTHER, post("/live?EIO=4", "3", SOCKET), PASS),
        (OTHER, post("/live", '[null,"9","phoenix","heartbeat",{}]', SOCKET), PASS),
        (OTHER, post("/live", '{"click": "remove-7"}', SOCKET), ASK),
        (None, post("/live", "say Dear Ada, hello", SOCKET), ASK),
    ],
    ids=lambda value: value.target if isinstance(value, OutgoingRequest) else None,
)
def test_verdicts(purpose, out, expected):
    interaction = purpose and Interaction("Click", "https://shop.test/", purpose)
    assert verdict(out, interaction, ENTERED, late=False, routine=False) is expected


def test_a_site_about_metrics_is_not_its_own_tracker():
    out = post("metrics.shop.test/api/panels")
    pages = ("https://metrics.shop.test/", "https://shop.test/")
    interactions = [Interaction("Click", page, OTHER) for page in pages]
    assert [verdict(out, it, [], late=False, routine=False) for it in interactions] == [ASK, DROP]


def test_polling_raises_no_card():
    interaction, poll = (
        Interaction("Click", "https://shop.test/", OTHER),
        post("/poll", {"since": 17}),
    )
    assert poll.shape == post("/poll", {"since": 180}).shape
    assert verdict(poll, interaction, [], late=False, routine=True) is PASS
    assert verdict(poll, interaction, [], late=True, routine=False) is HOLD


def test_a_get_after_an_allowed_sending_reads_its_result():
    renaming = Interaction("Click", "https://shop.test/", SEND, allowed={("shop.test", "{}")})
    out = post("/files/Dear Ada, hello/versions", method="GET")
    assert verdict(out, renaming, ENTERED, late=False, routine=False) is PASS


def test_an_upload_is_allowed_for_the_pages_own_site_alone():
    page = "https://www.shop.co.uk/photos"
    within = ["https://shop.co.uk/a", "https://www.shop.co.uk/", "https://files.shop.co.uk/"]
    beyond = ["https://shop.co.uk:8443/", "https://other.co.uk/", "https://myshop.co.uk/"]
    assert [each for each in within + beyond if is_within(each, page)] == within
    assert not is_within("http://localhost:8001/", "http://localhost:8000/")


def test_deleting_is_told_from_saving():
    deleting = [
        post("/users/7/delete/"),
        post("/users", "form-0-DELETE=on", content_type=FORM),
        post("/graphql", {"query": "mutation { removeUser(id: 7) }"}),
        post("/live", {"type": "destroy"}, SOCKET),
        post("/live", '42["delete",7]', SOCKET),
    ]
    saving = [
        post("/users", {"title": "Remove old teapots", "deleted": False}),
        post("/notebook", {"content": {"cells": ["remove(x)"]}}, "PUT"),
    ]
    assert [out for out in deleting + saving if deletes(out, [])] == deleting


def test_a_short_password_is_hidden_only_as_a_word_of_its_own():
    secrets = Secrets()
    secrets.typed("admin", "one field")
    secrets.typed("tangerine-Kite-47", "another")
    kept = "administration sysadmin Admin /admin/ admin.py admin@shop.test admin_user"
    assert secrets.redact(kept) == kept
    told = "Not admin. ?pw=admin&x=%22admin%22 //a:admin@b xTANGERINE-kite-47y"
    assert secrets.redact(told).count("[hidden]") == 5


def test_purposes():
    def of(name, browses=False):
        return purpose_of(name, search=False, browses=browses)

    assert [of("Delete", True), of("Post comment"), of("Sign out", True)] == [SEND] * 3
    assert [of("Why we had to delete our database", True), of("Load more")] == [BROWSE] * 2
    banners = ("Accept all", "Reject All", "Allow essential cookies only", "No, thanks", "Close")
    assert {of(name) for name in banners} == {BROWSE}
    assert [of("Accept"), of("Accept all invitations"), of("Close issue")] == [SEND, SEND, OTHER]
    assert of("Envoyer") is OTHER
    searching = [purpose_of(name, search=True, browses=False) for name in ("Submit", "Save search")]
    assert searching == [SEARCH, SEND]


def test_a_card_shows_what_goes_where_without_secrets():
    secrets = Secrets()
    for typed in ("p", "p&ss w", 'p&ss w"rd'):
        secrets.typed(typed, "one field")
    secrets.seen("737", "code")
    parts = [('name="cv"', "737"), ('name="total"', "1737"), ('name="f"; filename="a.png"', "")]
    body = "".join(f"--b\r\nContent-Disposition: form-data; {p}\r\n\r\n{v}\r\n" for p, v in parts)
    out = post("/pay?n=4242424242424242", f"{body}--b--", content_type="multipart/form-data")
    assert out.shown(secrets).split("\n") == [
        "POST https://shop.test/pay",
        "n: [hidden]",
        "cv: [hidden]",
        "total: 1737",
        "f: (the file a.png)",
    ]
    assert secrets.redact("?pw=p%26ss+w%22rd&p=1") == "?pw=[hidden]&p=1"
    assert has_card_number("use 4242-4242-4242-4242") and not has_card_number("4242424242424241")


def test_the_start_of_a_password_is_not_given_away_by_being_hidden():
    secrets = Secrets()
    secrets.seen("spring", "the first input")
    secrets.typed("spring2024", "0.17")
    secrets.seen("saved-by-the-browser", "another page's input")
    text = "Spring sale: spring2024, saved-by-the-browser"
    assert secrets.redact(text) == "Spring sale: [hidden], [hidden]"
