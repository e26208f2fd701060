import pytest
from deploy.profiles import Profiles

DOCUMENT = """{
  "defaults": {"workers": 2, "database": {"host": "localhost", "port": 5432}},
  "profiles": {
    "local": {},
    "production": {"workers": 16, "database": {"host": "db.internal"}}
  }
}"""


@pytest.fixture
def profiles():
    return Profiles(DOCUMENT)


def test_a_profile_changes_only_what_it_names(profiles):
    assert profiles.settings("production") == {
        "workers": 16,
        "database": {"host": "db.internal", "port": 5432},
    }


def test_the_command_line_outranks_the_profile(profiles):
    settings = profiles.settings("production", ["database.port=5433", "database.host=replica"])
    assert settings["database"] == {"host": "replica", "port": 5433}


def test_one_profile_does_not_leak_into_the_next(profiles):
    profiles.settings("production")
    assert profiles.settings("local")["database"]["host"] == "localhost"
