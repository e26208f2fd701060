import pytest

from tether_tui.core.secrets import MASK, mask_secrets


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("SECRET_KEY = '{}'", "w(3x@f!9q)z&m4v$8w+e1r_t6y^"),
        ('password = "{}"', "correct horse, battery"),
        ('apiKey := "{}"', "e41c9e0f77d24b1d"),
        ("os.environ['API_KEY'] = '{}'", "e41c9e0f77d24b1d"),
        ("os.environ.setdefault('API_KEY', '{}')", "e41c9e0f77d24b1d"),
        ("connect(user='a', password='{}')", "swordfish"),
        ("token = login(password='{}')", "swordfish"),
        (":secret => '{}'", "e41c9e0f77d24b1d"),
        ("AWS_SECRET_ACCESS_KEY={}", "/Qx7rTz2LmPa/9kWd3Vb8Nc/Hs5Jy"),
        ("DB_PASS={}", "sword&fish(1)"),
        ("  db_password: {}", "sword4fish"),
        ("Authorization: Token {}", "71c4b09199c62bcf9418ad846dd0e4bb"),
        ("SECRET_KEY_BASE={}", "3f9a1c7e5b2d4f60" * 4),
        ("postgres://app:{}@db/x", "Zq@81kk:m29y"),
        ("sent with {} today", "Qx7rT-z2LmPa9k_Wd3Vb8Nc"),
        ("<password>{}</password>", "sword4fish"),
        ("curl -u ada:{} host", "swordfish"),
        ("//registry/:_authToken={}", "0b1e7c52-9d1a-4c1e"),
        ("API_KEY_WEATHER={}", "e41c9e0f77d24b1d"),
        ("DB_PASSWORD_STAGING={}", "swordfish"),
        ('API_KEYS = ["{}"]', "e41c9e0f77d24b1d"),
        ('dbPass = "{}"', "sword4fish"),
        ('user.setPassword("{}")', "swordfish"),
        ("POSTGRES_PASSWORD: {}", "xK!mPq#vLz@w"),
        ("CREATE USER app WITH PASSWORD '{}';", "swordfish"),
        ("mysql -uroot -p{} shop", "swordfish"),
        ("https://{}@example.com/a.git", "e41c9e0f77d24b1d" * 2),
        ("- name: DB_PASSWORD\n  value: {}", "sword4fish"),
        ('<add key="DbPassword" value="{}"/>', "swordfish"),
        ("machine x login ada password {}", "sword4fish"),
        ("define('DB_PASSWORD', '{}');", "sword!fish"),
        ("The API key is {} for now", "e41c9e0f77d24b1d"),
        ("password = {}", "sw0;rdfish"),
        ("Server=db;Password={};User Id=ada;Port=1", "sword4fish"),
        ("password: {}", "Kq(81zz!pLm2"),
    ],
)
def test_the_whole_secret_is_masked_and_nothing_else(template, secret):
    assert mask_secrets(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD=$DB_PASSWORD",
        'password = "${DB_PASSWORD}"',
        "KEY=/etc/ssl/server.pem",
        "key = sha256(data).hexdigest()",
        "sorted(rows, key=operator.itemgetter(1))",
        "fields = ['password', 'username']",
        "http://localhost:8000/users/@me",
        "test_login.py::test_password PASSED",
        "MAX_TOKENS_PER_STEP = 4096",
        "The key is missing, and the token was unexpected",
        "key = bytes(16)",
        "keys = ['first', 'second']",
        "--- PASS: TestParse2Tokens (0.00s)",
    ],
)
def test_code_and_references_are_left_alone(text):
    assert mask_secrets(text) == text
