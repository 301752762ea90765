import subprocess

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.git.command import Git
from sweepspace_tui.policy.known_secrets import KnownSecrets
from sweepspace_tui.policy.redaction import Redactor
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

KEY, OTHER = "9fK2mQ7xLp04ZtR8vB1n", "1nB8vR4tZ0pL7xQ2mK9f"


@pytest.fixture
async def redactor(project):
    made = Redactor(KnownSecrets(project, project))
    yield made
    await made.close()


@pytest.mark.parametrize(
    ("name", "content", "text", "shown"),
    [
        (".env", f"\ufeffexport STRIPE='{KEY}'\r\n", f"a {KEY}.", "a [hidden secret STRIPE]."),
        (
            ".env",
            "DB_PASS=p@ss/w0rd!",
            "//me:p%40ss%2Fw0rd%21@db",
            "//me:[hidden secret DB_PASS]@db",
        ),
        (
            ".env",
            "DB_PASS=dragonfly",
            "DB_PASS: dragonfly, a dragonfly",
            "DB_PASS: [hidden secret DB_PASS], a dragonfly",
        ),
        (".env", "DB=mysql://me:dragonfly@db", "//me:dragonfly@db", "//me:[hidden secret me]@db"),
        ("secrets/db", "s3cret-w0rds\n", "s3cret-w0rds", "[hidden secret value]"),
        (
            "a.pem",
            f"-----BEGIN PRIVATE KEY-----\n{KEY}\n",
            f"+{KEY}",
            "+[hidden secret private_key]",
        ),
        ("credentials.json", f'{{"a": {{"b": "{KEY}"}}}}', KEY, "[hidden secret b]"),
        (
            ".env",
            "KEY=username\nPORT=5432\nTLS_KEY=/etc/tls/a.key",
            "KEY=username 5432 /etc/tls/a.key",
            None,
        ),
        (
            ".env",
            "DB_PASSWORD=postgres\nHOST=db1.shop.test",
            "DB_PASSWORD=postgres db1.shop.test",
            None,
        ),
        (".env", f"GIT_SHA={KEY}\nNEXT_PUBLIC_KEY={OTHER}", f"{KEY} {OTHER}", None),
        (".env.example", f"API_KEY={KEY}", KEY, None),
    ],
)
async def test_keys_are_hidden_and_ordinary_values_are_not(
    redactor, project, name, content, text, shown
):
    write_files(project, {name: content})
    assert await redactor.redact({"parts": [text, 1]}) == {"parts": [shown or text, 1]}


async def test_a_setting_with_a_secrets_name_stays_in_source_code(redactor, project):
    settings = {
        "PASSWORD_HASHER": "django.contrib.auth.hashers.Argon2PasswordHasher",
        "TOKEN_ENCODING": "cl100k_base",
        "TOKEN_ISSUER": "acme-shop-auth-service",
        "CACHE_KEY": "user_profile_v2",
        "SESSION_COOKIE": "shop_session_v2",
        "GOOGLE_APPLICATION_CREDENTIALS": "service-account.json",
        "JWT_PRIVATE_KEY": "config/jwt/private.pem",
        "DB": "postgres://shop_web2:shop_web2@db",
    }
    keys = {
        "DB_PASSWORD_PROD": "blue-horse-tree7",
        "SECRET_KEY_BASE": "green-horse-tree7",
        "TOKEN_GITHUB": KEY,
        "AUTH": "qwrtplmnbvcxzasdfghjkl",
    }
    lines = (f"{name}={value}\n" for name, value in (settings | keys).items())
    write_files(project, {".env": "".join(lines)})
    source = [*list(settings.values())[:-1], "import shop_web2"]
    assert await redactor.redact(source) == source
    assert await redactor.redact([*keys.values()]) == [f"[hidden secret {it}]" for it in keys]


@posix_only
async def test_a_key_is_hidden_after_an_ordinary_tool(redactor, project):
    write_files(project, {".env": f"A_KEY={KEY}"})
    tools = "base64", "base64 -w 20", "od -c", "od -tx1", "od -Ax -tx1z", "fold -w 12"

    async def seen(tool, text):
        done = subprocess.run(tool.split(), input=text, capture_output=True, text=True, check=True)
        return done.stdout, await redactor.redact(done.stdout)

    for tool in tools:
        for before in ("", "a", "ab", "a line of text that comes first\n"):
            sent, shown = await seen(tool, f"{before}{KEY}\n")
            assert "[hidden secret A_KEY]" in shown, tool
            assert len(shown.replace("[hidden secret A_KEY]", "")) <= len(sent) - len(KEY), tool
            sent, shown = await seen(tool, f"{before}{OTHER}\n")
            assert shown == sent, tool
    xxd = (
        "00000000: 413d 3966 4b32 6d51 3778 4c70 3034 5a74  A=9fK2mQ7xLp04Zt\n"
        "00000010: 5238 7642 316e 0a                        R8vB1n.\n"
    )
    hidden = "[hidden secret A_KEY]"
    assert await redactor.redact(xxd) == f"00000000:{hidden}\n00000010:{hidden}\n"
    assert await redactor.redact(["a", xxd]) == ["a", await redactor.redact(xxd)]
    cut = f"{KEY[:15]}... ...{KEY[-13:]} {KEY[:4]} {KEY.encode().hex()}"
    assert await redactor.redact(cut) == f"{hidden}... ...{hidden} {KEY[:4]} {hidden}"


async def test_a_key_that_is_changed_stays_known_and_no_placeholder_is_written(redactor, project):
    write_files(project, {".env": f"A_KEY={KEY}"})
    placeholder = await redactor.redact(KEY)
    write_files(project, {".env": f"A_KEY={OTHER}\n"})
    assert await redactor.redact([KEY, OTHER]) == [placeholder] * 2
    assert redactor.would_write_placeholder(Action(Intent.SHELL, f"echo '{placeholder}' > a"))
    assert not redactor.would_write_placeholder(Action(Intent.FILE, ".", detail=placeholder))
    assert not redactor.would_write_placeholder(Action(Intent.SHELL, "echo '[hidden secret B]'"))


async def test_history_is_searched_once_and_stashes_count(project, monkeypatch):
    async def redacted():
        redactor = Redactor(KnownSecrets(project, project))
        return await redactor.redact(f"{KEY} {OTHER}", with_history=True)

    write_files(project, {"old/.env": f"A={KEY}"})
    git(project, "add", "-f", "old")
    git(project, "commit", "-m", "Add")
    git(project, "reset", "--hard", "HEAD~")
    assert await redacted() == f"[hidden secret A] {OTHER}"
    write_files(project, {".env": f"B={OTHER}"})
    git(project, "stash", "--all")
    assert await redacted() == "[hidden secret A] [hidden secret B]"

    run, commands = Git.run, []
    monkeypatch.setattr(Git, "run", lambda g, *a, **k: commands.append(a) or run(g, *a, **k))
    assert await redacted() == "[hidden secret A] [hidden secret B]"
    assert commands
    assert not any("--objects" in command for command in commands)
