import asyncio
import mimetypes
import urllib.request

from sweepspace_tui.system.static_site import serve_folder


async def test_a_script_is_served_as_one_whatever_this_pc_calls_it(tmp_path, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    (tmp_path / "app.js").write_text("export {}")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    async with serve_folder(tmp_path, lambda _: asyncio.sleep(0, True)) as port:
        with await asyncio.to_thread(direct.open, f"http://127.0.0.1:{port}/app.js") as answer:
            assert answer.headers.get_content_type() == "text/javascript"
