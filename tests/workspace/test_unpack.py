import pytest

from tether_tui.workspace.unpack import unpack

DATA = bytes(range(256))


@pytest.fixture
def pack(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    (tmp_path / "pack").write_bytes(DATA)
    with (tmp_path / "pack").open("rb") as file:
        yield file.fileno()


def orders(count):
    return [(f"a/{number // 7}/{number}", number % 200, number % 50, 0o666) for number in range(count)]


@pytest.mark.parametrize("count", [0, 1, 4, 5, 101])
def test_the_children_write_every_file_and_give_its_stamp_in_order(pack, tmp_path, count):
    stamps = unpack(pack, str(tmp_path), orders(count))

    for (path, offset, size, _), stamp in zip(orders(count), stamps, strict=True):
        status = (tmp_path / path).stat()
        assert (tmp_path / path).read_bytes() == DATA[offset : offset + size]
        assert stamp == (status.st_ctime_ns, status.st_ino)


@pytest.mark.parametrize("taken", ["a/0/0", "a/14/100"])
def test_the_failure_of_any_child_is_raised(pack, tmp_path, taken):
    (tmp_path / taken).mkdir(parents=True)

    with pytest.raises(FileExistsError):
        unpack(pack, str(tmp_path), orders(101))
