import json

import pytest

from tether_tui.session.traces import open_trace


@pytest.fixture
def opened(tmp_path):
    def open_saved(content):
        path = tmp_path / "misnamed.txt"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return open_trace(str(path))

    return open_saved
