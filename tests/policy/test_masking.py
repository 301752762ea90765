import pytest

from sweepspace_tui.policy.masking import mask
from sweepspace_tui.system.environment import without_keys

KEY = "made0up1value2of3a4key"


@pytest.mark.parametrize(
    "shape",
    [
        "API_TOKEN={} npm test",
        "export DB_PASSWORD='{}'",
        '$env:OPENAI_API_KEY = "{}"',
        "curl -H 'Authorization: Bearer {}' https://example.test",
        'curl -H "X-Api-Key: {}" https://example.test',
        "curl -u me:{} https://example.test",
        "git clone https://me:{}@example.test/shop",
        "https://example.test/?access_token={}&page=2",
        "login --password {} --verbose",
        "mysql -u root -p{} shop",
        'cat <<E\n{{"client_secret": "{}"}}\nE',
        "echo ghp_{}",
        "echo sk-ant-{}",
        "echo '-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----'",
    ],
)
def test_keys_are_masked(shape):
    masked = mask(shape.format(KEY))
    assert KEY not in masked
    assert masked.startswith(shape[:4])


@pytest.mark.parametrize(
    "text",
    [
        "git commit -m 'Check the token before the password'",
        "pytest tests/test_token.py::test_secret -p no:cacheprovider",
        "mkdir -p shop/keys",
        "git clone ssh://git@example.test/shop",
        "python -c 'assert token == expected'",
    ],
)
def test_ordinary_text_is_kept(text):
    assert mask(text) == text


def test_the_value_of_a_key_variable_is_masked_anywhere(monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", KEY)
    assert mask(f"deploy {KEY} now") == "deploy [hidden] now"


@pytest.mark.parametrize("word", ["token=", "://a:", "sk-", "--", "mysql ", "-u ", "eyJ", "a"])
def test_a_huge_text_is_masked_to_its_end(word):
    assert KEY not in mask(f"{word * 20_000}\nTOKEN={KEY}")


def test_only_keys_leave_the_environment():
    keys = ["GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD", "SSH_AUTH_SOCK", "TMUX"]
    plain = ["PATH", "PWD", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "GIT_CONFIG_KEY_0"]
    environment = dict.fromkeys(keys + plain, "x")
    assert list(without_keys(environment)) == plain
    signed_in = without_keys(environment, credentials=True)
    assert list(signed_in) == ["GH_TOKEN", "SSH_AUTH_SOCK", *plain]
