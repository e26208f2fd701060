"""Build caches last, and only the untouched project can write the one that the gate reads."""

import asyncio
import os
import shutil

import pytest

from tests.support.files import write
from tests.support.sandboxes import BACKENDS, OLD_BWRAP, open_sandbox
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.caches import remove_build_caches

CRATE = '[package]\nname = "my-crate"\nversion = "0.1.0"\nedition = "2021"\n'
bwrap_only = pytest.mark.parametrize("backend", ["bwrap"])


@pytest.mark.parametrize("backend", [*BACKENDS, OLD_BWRAP])
async def test_only_a_run_on_the_originals_writes_the_gates_cache(run, make_tree):
    tree = make_tree()

    async def visit(role):
        return (await run(f"ls $TETHER_CACHE; touch $TETHER_CACHE/{role}", tree, role=role)).output.split()

    assert await visit("originals") == []
    assert await visit("worker") == await visit("patched") == await visit("originals") == ["originals"]
    assert await visit("worker") == ["originals", "worker"]


@bwrap_only
async def test_a_cache_outlasts_its_session_and_belongs_to_one_project(
    backend, monkeypatch, make_tree, tmp_path
):
    async def visit(project):
        command = Command(
            "ls $TETHER_CACHE; echo x > $TETHER_CACHE/a", make_tree(project), 60, role="originals"
        )
        return (await open_sandbox(backend, monkeypatch).run(command)).output

    one, two = write(tmp_path / "one", {"a": ""}), write(tmp_path / "two", {"a": ""})
    assert [await visit(project) for project in (one, one, two)] == ["", "a\n", ""]
    shutil.rmtree(two)
    assert remove_build_caches(only_stale=True) > 0
    assert await visit(one) == "a\n"
    assert remove_build_caches() > 0
    assert await visit(one) == ""


@bwrap_only
async def test_two_workers_never_share_a_cargo_folder_and_neither_is_cleaned_away(
    sandbox, project, make_tree
):
    write(project, {"Cargo.toml": CRATE})
    command = Command("ls target; touch target/mine; echo ready; cat", make_tree(), 60, role="worker")
    async with sandbox.start(command) as first:
        assert await first.stdout.readline() == b"ready\n"
        async with sandbox.start(command) as second:
            assert await second.stdout.readline() == b"ready\n"
        assert remove_build_caches() == 0


@pytest.mark.real
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
@pytest.mark.parametrize("backend", ["bwrap", OLD_BWRAP, "subprocess"])
async def test_cargo_never_takes_another_versions_build_for_the_current_one(run, project, make_tree):
    tree = make_tree(write(project, {"Cargo.toml": CRATE}))
    for number, role in enumerate(("originals", "patched", "originals", "worker", "worker")):
        write(tree.root, {"src/main.rs": f'fn main() {{ print!("{number}") }}'})
        os.utime(tree.root / "src/main.rs", (1e9, 1e9))
        assert (await run("cargo run -q", tree, role=role)).output == str(number)


@bwrap_only
async def test_a_patched_run_waits_while_cargos_cache_is_being_written(sandbox, run, project, make_tree):
    tree = make_tree(write(project, {"Cargo.toml": CRATE}))
    async with sandbox.start(
        Command("echo up; cat; touch target/built", tree, 60, role="originals")
    ) as build:
        await build.stdout.readline()
        patched = asyncio.create_task(run("ls target", tree, role="patched"))
        await asyncio.wait([patched], timeout=0.3)
        build.stdin.close()
        await build.wait()
    assert (await patched).output == "built\n"
