import struct
import subprocess

import pytest

from sweepspace_tui.core.secrets import has_secret_name, is_secret
from sweepspace_tui.sandbox.files import FolderScanner
from sweepspace_tui.system.secret_files import is_secret_on_disk
from tests.support.projects import git, write_files

BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
PRIVATE = f"-----BEGIN PRIVATE KEY-----\n{BODY}\n-----END PRIVATE KEY-----\n"
CERTIFICATE = PRIVATE.replace("PRIVATE KEY", "CERTIFICATE")
NEVER, UNTRACKED, ALWAYS = (False, False), (False, True), (True, True)


@pytest.mark.parametrize(
    "name",
    [
        ".env", ".ENV", "web/.env.local", "prod.env", r"a\.env.", ".env::$DATA", "example.com.key",
        "config/credentials.yml", "gcp-credentials.json", "secrets/db_password", "id_ed25519_work",
        "/home/a/.ssh/config", "/home/a/.docker/config.json", "/proc/1/environ", "a.tfstate.backup",
        ".env~", ".env-prod", ".env_local", ".flaskenv", ".env.swp", "#.env#", ".env copy", ".env2",
        ".id_rsa.swp", "secrets.yaml.bak", "credentials (1).json", "credentials - Copy.json",
        "server.key.old", ".npmrc~", ".netrc.orig", ".env.~1~", "prod.env.save", ".envrc.local",
        ".secrets.yaml.swo", "secrets.old.json",
    ],
)  # fmt: skip
def test_secret_names(name):
    assert has_secret_name(name)


@pytest.mark.parametrize(
    "name",
    [
        ".env.example", ".env.local.sample", "example.env", "secrets.example.yaml", "keyboard.py",
        "app/secrets/store.py", "secrets.py", "id_rsa.pub", "locales/auth.json", ".env/bin/python",
        "vite-env.d.ts", "tokens.json", "terraform.tfvars.example", ".env-example", ".env.example~",
        "secrets.py.bak", "environment.yml", ".env-cmdrc.js", "env.py", "env.bak",
    ],
)  # fmt: skip
def test_names_that_only_look_secret(name):
    assert not has_secret_name(name)


@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        ("locales/en/credentials.json", '{"title": "Your sign-in details"}', NEVER),
        ("locales/de/credentials.json", '{\n"password": "Passwort",\n"ok": "OK"\n}', NEVER),
        ("ui/credentials.json", '{"title": "Your sign-in details", "password": "Password"}', NEVER),
        ("chart/secrets.yaml", "data:\n  password: {{ .Values.password | b64enc }}\n", NEVER),
        ("secrets.yaml", "# Fill these in\napi_key: <your key>\ntoken: ${TOKEN}\npin:\n", NEVER),
        ("ca.pem", CERTIFICATE, NEVER),
        ("ca.pem", f"Shop Root\n=====\n# Serial: 4711471147\n{CERTIFICATE}", NEVER),
        pytest.param("cacert.pem", CERTIFICATE * 1500, NEVER, id="a whole bundle"),
        ("ca.pem", f"# password: dragonfly\n{CERTIFICATE}", ALWAYS),
        ("secrets.yaml", f"pin: dragonfly\nca: |\n{CERTIFICATE}", ALWAYS),
        (".npmrc", "save-exact=true\nnode-linker=hoisted\n@a:registry=https://r.test/\n", NEVER),
        (".npmrc", "//r.test/:_authToken=${NPM_TOKEN}\n", NEVER),
        (".flaskenv", "FLASK_APP=shop\nFLASK_RUN_PORT=5000\n", UNTRACKED),
        (".env.test", "DB=postgres://postgres:postgres@localhost/a\nSECRET_KEY=test\n", UNTRACKED),
        ("k8s/secrets.yaml", "kind: Secret\nmetadata:\n  name: shop\ntoken: changeme\n", UNTRACKED),
        ("secrets.yaml", "database: dragonfly\n", UNTRACKED),
        ("tests/tls/server.key", PRIVATE, UNTRACKED),
        ("server.pem", CERTIFICATE + PRIVATE, ALWAYS),
        (".npmrc", "//r.test/:_authToken=4f1c-aa90\n", ALWAYS),
        (".env", "PORT=80\nexport DB_PASSWORD='hunter2' # ours\n", ALWAYS),
        (".env", "DATABASE_URL=postgres://shop:dragonfly@db/shop\n", ALWAYS),
        (".env", "# STRIPE=9fK2mQ7xLp04ZtR8vB1n\n", ALWAYS),
        ("credentials.json", '{"a":{"user":"b","clientSecret":"dragonfly"}}', ALWAYS),
        ("locales/credentials.json", '{"a": "ghp_' + "a1" * 18 + '"}', ALWAYS),
        ("secrets.yaml", "password: Correct horse battery\n", ALWAYS),
        ("secrets/db", "Correct horse battery\n", ALWAYS),
        ("secrets/db_password", "dragonfly\n", ALWAYS),
        (".netrc", "machine a.test login me password dragonfly\n", ALWAYS),
        (".pgpass", "db:5432:shop:me:dragonfly\n", ALWAYS),
        ("release.jks", "\0\1", ALWAYS),
    ],
)
def test_a_file_is_judged_by_its_content_and_by_whether_git_tracks_it(name, text, secret):
    for saved in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
    ):
        assert (
            is_secret(name, saved, tracked=True),
            is_secret(name, saved, tracked=False),
        ) == secret


def jks(*kinds):
    entries = b"".join(
        struct.pack(">IH2sQH5sI3s", kind, 2, b"ca", 0, 5, b"X.509", 3, b"DER") for kind in kinds
    )
    return struct.pack(">III", 0xFEEDFEED, 2, len(kinds)) + entries + bytes(20)


def test_a_key_store_is_secret_unless_it_holds_only_certificates():
    pkcs12 = bytes.fromhex("308202e2 020103 3082028c 06092a864886f70d010701 00")
    key_bag = bytes.fromhex("060b2a864886f70d010c0a0102")
    for name, content, secret in (
        ("Company.JKS", jks(2, 2), False),
        ("trust.jks", jks(2, 1), True),
        ("trust.jks", jks(2, 2)[:-30], True),
        ("trust.jks", pkcs12, False),
        ("truststore.p12", pkcs12 + key_bag, True),
        ("release.p12", pkcs12, True),
    ):
        assert is_secret(name, content, tracked=False) == secret


def test_the_verdict_follows_the_file_and_the_index(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert is_secret_on_disk(tmp_path, ".env")
    assert not is_secret_on_disk(tmp_path, "locales/fr/credentials.json")
    (tmp_path / ".env").write_text("PORT=3000\n")
    assert is_secret_on_disk(tmp_path, ".env")
    subprocess.run(["git", "-C", tmp_path, "add", ".env"], check=True)
    assert not is_secret_on_disk(tmp_path, ".env")
    (tmp_path / ".env").write_text("PORT=3000\nAPI_KEY=dragonfly\n")
    assert is_secret_on_disk(tmp_path, ".env")


async def test_a_check_gets_a_key_in_a_test_folder_only_if_git_tracks_it(project):
    write_files(project, {"tests/server.key": PRIVATE})
    scanner = FolderScanner(project)
    assert "tests/server.key" not in await scanner.scan()
    git(project, "add", "tests")
    assert "tests/server.key" in await scanner.scan()
