from traffic.report import busiest_hour, error_rate, requests_by_hour

BERLIN = ["[2024-01-09 15:05:00 +0100] GET / 200", "[2024-01-09 16:40:00 +0100] GET /cart 503"]
MUMBAI = ["worker 3 started", "[2024-01-09 19:45:00 +0530] POST /cart 200"]
SEATTLE = ["[2024-01-09 18:30:00 -0800] GET / 200"]
ST_JOHNS = ["[2024-01-09 10:50:00 -0330] GET / 200", "[2024-01-09 11:10:00 -0330] GET /help 404"]


def test_requests_are_counted_by_hour():
    assert requests_by_hour(BERLIN) == {"2024-01-09 14:00": 1, "2024-01-09 15:00": 1}


def test_an_evening_in_the_west_is_the_next_day():
    assert requests_by_hour(SEATTLE) == {"2024-01-10 02:00": 1}


def test_servers_in_different_zones_share_an_hour():
    assert requests_by_hour(MUMBAI + ST_JOHNS) == {"2024-01-09 14:00": 3}


def test_the_busiest_hour_is_in_utc():
    assert busiest_hour(BERLIN + SEATTLE + ST_JOHNS) == "2024-01-09 14:00"


def test_only_server_errors_count_as_errors():
    assert error_rate(BERLIN + ST_JOHNS) == 0.25
