"""Real installers, with registries that the tests make."""

import asyncio
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support import registries
from tests.support.files import write
from tests.support.runs import DONE, begin, events_of, play, until
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply
from tether_tui.core.steering import Answer
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session.launch import resume

GATE = (f"{sys.executable} -m unittest -q",)
PYPROJECT = '[project]\nname = "prices"\nversion = "1"\ndependencies = []\n'
DECLARE = calls("edit", path="pyproject.toml", old="[]", new='["taxes>=1"]')
USE = calls("edit", path="prices.py", old="* rate", new="* __import__('taxes').factor(rate)")
IMPORT = calls("bash", command="python3 -c 'import taxes; print(taxes.factor(1))'")


def together(*replies):
    return Reply(calls=tuple(reply.calls[0] for reply in replies))


def told(run):
    return "\n".join(call.result for call in events_of(run, ev.CallFinished))


@pytest.fixture
def shop(prices, tmp_path_factory, monkeypatch):
    """`taxes` depends on `rates`, and on a release of the project itself, which must not be installed."""
    wheels = tmp_path_factory.mktemp("wheels")
    registries.wheel(wheels, "taxes", "from rates import factor", requires=["rates", "prices"])
    registries.wheel(wheels, "rates", "def factor(rate): return 1 + rate")
    registries.wheel(wheels, "prices", "raise SystemExit('the release')")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return write(prices, {"pyproject.toml": PYPROJECT})


@pytest.mark.slow
async def test_a_library_serves_the_worker_the_gate_a_merge_and_a_follow_up(shop):
    def user_edits_meanwhile(_):
        (shop / "prices.py").write_text(f"# Mine.\n{(shop / 'prices.py').read_text()}")
        return DONE

    replies = [together(DECLARE, USE, IMPORT), user_edits_meanwhile]
    run = await play(shop, replies, verify=GATE, allow_install=True)

    assert (run.result.reason, run.result.applied) == ("verified", True), run.result.message
    assert told(run).count("Installed taxes>=1") == 1 and "\n2\n" in told(run)
    assert "merged" in [gate.purpose for gate in events_of(run, ev.GateFinished)]
    assert "after landing, run `pip install 'taxes>=1'`" in run.result.remedy
    assert find_spec("taxes") is None and not list(shop.rglob("taxes*"))
    (layer,) = run._work._area.workspace.layers.all
    assert sorted(path.name for path in layer.layer.python.glob("*.py")) == ["rates.py", "taxes.py"]

    model = ScriptedModel([calls("edit", path="NOTES.md", new="Tax is added."), DONE])
    follow_up = resume(run.id, nudge="Add a note.", model=model)
    await follow_up.play()

    assert follow_up.state.baseline.green and follow_up.result.applied
    assert "Installed" not in told(follow_up)


@pytest.mark.real
async def test_without_leave_nothing_is_installed_until_a_resume_gives_it(shop):
    run = await play(shop, [together(DECLARE, USE)], verify=GATE, max_steps=1)

    assert told(run).count("has not allowed installs") == 1 and not run.result.applied
    assert f"`tether resume {run.id} --allow-install`" in run.result.remedy

    resumed = resume(run.id, {"allow_install": True}, model=ScriptedModel([DONE]))
    await resumed.play()

    assert (resumed.result.reason, resumed.result.applied) == ("verified", True)


@pytest.mark.parametrize("allowed", [pytest.param(True, marks=pytest.mark.real), False])
async def test_a_person_at_the_screen_is_asked_with_the_declaration(shop, allowed):
    run = begin(shop, [together(DECLARE, USE)], attended=True, verify=GATE, max_steps=1)
    playing = asyncio.create_task(run.play())

    await until(run, lambda state: state.approval)
    assert [diff.path for diff in run.state.approval.diffs] == ["pyproject.toml"]
    run.steer(Answer(allowed, "Too heavy."))
    await playing

    assert run.result.applied == allowed
    assert ("The user refused. Too heavy." in told(run)) != allowed
    assert len(events_of(run, ev.ApprovalRequested)) == 1


@pytest.mark.slow
async def test_a_library_that_is_no_longer_declared_is_gone(shop):
    retract = calls("edit", path="pyproject.toml", old='"taxes>=1"', new="")

    run = await play(shop, [together(DECLARE, USE, retract)], verify=GATE, allow_install=True, max_steps=1)

    assert "Installed" in told(run) and "No module named 'taxes'" in run.state.gate.feedback


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        pytest.param("absent", "No matching distribution", marks=pytest.mark.real),
        ("taxes @ file:///tmp/mine", "Only a registry's packages"),
    ],
)
async def test_a_library_that_cannot_be_installed_is_explained(shop, line, cause):
    declare = calls("edit", path="requirements-dev.txt", new=f"{line}\n")

    run = await play(shop, [declare], verify=GATE, allow_install=True, max_steps=1)

    assert cause in told(run) and "which was not installed" in run.result.remedy


async def test_a_worker_that_runs_an_installer_is_told_how_to_get_a_library(shop):
    run = await play(shop, [calls("bash", command="false && pip install taxes")], max_steps=1)

    assert "declare it in the project's manifest" in told(run)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@needs("npm")
@pytest.mark.parametrize("sandbox", ["bwrap", pytest.param("subprocess", marks=pytest.mark.real)])
async def test_npm_updates_the_lock_file_and_leaves_the_users_modules_alone(tmp_path, monkeypatch, sandbox):
    manifest = {"name": "shop", "scripts": {"postinstall": "exit 1"}, "dependencies": {}}
    test = "require('node:test')('tax', () => require('assert').equal(require('./prices')(10, 0.5), 15));"
    files = {
        "package.json": json.dumps(manifest),
        "package-lock.json": '{"lockfileVersion": 3}',
        "node_modules/.cache/mine": "",
        "prices.js": "module.exports = (sum, rate) => sum * rate;",
        "prices.test.js": test,
    }
    shop = write(tmp_path / "shop", files)
    declare = calls("edit", path="package.json", old="{}", new='{"taxes": "^1.0.0"}')
    retract = calls("edit", path="package.json", old='{"taxes": "^1.0.0"}', new="{}")
    use = calls("edit", path="prices.js", old="* rate", new="* require('taxes').factor(rate)")
    look = calls("bash", command="echo lines: $(grep -c taxes package-lock.json)")
    replies = [together(declare, retract, look, declare, use), DONE]

    with registries.served(tmp_path / "registry") as address:
        registries.npm_registry(tmp_path / "registry", address)
        monkeypatch.setenv("npm_config_registry", address)
        options = {"verify": ("node --test",), "tools": ("edit", "bash"), "sandbox": sandbox}
        run = await play(shop, replies, allow_install=True, **options)

    assert run.result.applied, told(run)
    assert run.result.changed == ("package-lock.json", "package.json", "prices.js")
    assert "node_modules/taxes" in json.loads((shop / "package-lock.json").read_text())["packages"]
    assert "lines: 0" in told(run) and told(run).count("Installed") == 1
    assert [path.name for path in (shop / "node_modules").iterdir()] == [".cache"]
    assert "run `npm install`" in run.result.remedy


@pytest.mark.real
@needs("go")
async def test_go_gets_a_module_and_its_sums(tmp_path, monkeypatch):
    test = 'package shop\nimport "testing"\nfunc TestTax(t *testing.T) { if Total(2, 1) != 4 { t.Fail() } }\n'
    code = "package shop\nfunc Total(sum, rate float64) float64 { return sum * rate }\n"
    files = {"go.mod": "module shop\n\ngo 1.20\n", "prices.go": code, "prices_test.go": test}
    shop = write(tmp_path / "shop", files)
    monkeypatch.setenv("GOPROXY", registries.go_proxy(tmp_path / "proxy"))
    monkeypatch.setenv("GOSUMDB", "off")
    declare = calls("edit", path="go.mod", old="go 1.20", new="go 1.20\n\nrequire example.com/taxes v1.0.0")
    fixed = code.replace("* rate", "* taxes.Factor(rate)").replace("func", 'import "example.com/taxes"\nfunc')
    replies = [together(declare, calls("edit", path="prices.go", new=fixed)), DONE]

    run = await play(shop, replies, verify=("go test ./...",), allow_install=True)

    assert run.result.applied, told(run)
    assert "example.com/taxes v1.0.0 h1:" in (shop / "go.sum").read_text()


@pytest.mark.real
@needs("cargo")
async def test_cargo_gets_a_crate_and_locks_it(tmp_path):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n',
        "src/lib.rs": "pub fn total(sum: f64, rate: f64) -> f64 { sum * rate }\n",
        "tests/tax.rs": "#[test]\nfn tax() { assert_eq!(shop::total(10.0, 0.5), 15.0); }\n",
    }
    shop = write(tmp_path / "shop", files)
    declare = calls("edit", path="Cargo.toml", old="[dependencies]", new='[dependencies]\ntaxes = "1"')
    use = calls("edit", path="src/lib.rs", old="* rate", new="* taxes::factor(rate)")

    with registries.served(tmp_path / "registry") as address:
        registries.cargo_registry(tmp_path / "registry", address)
        source = (
            f'[source.crates-io]\nreplace-with = "local"\n[source.local]\nregistry = "sparse+{address}/"\n'
        )
        write(shop, {".cargo/config.toml": source})
        subprocess.run(["cargo", "generate-lockfile", "--offline"], cwd=shop, check=True, capture_output=True)
        run = await play(shop, [together(declare, use), DONE], verify=("cargo test",), allow_install=True)

    assert run.result.applied, told(run)
    assert 'name = "taxes"' in (shop / "Cargo.lock").read_text()


@pytest.mark.real
async def test_pip_stands_in_for_a_tool_that_is_not_installed_and_the_verdict_says_so(shop):
    if shutil.which("pdm"):
        pytest.skip("pdm is installed")

    run = await play(
        write(shop, {"pdm.lock": ""}), [together(DECLARE, USE), DONE], verify=GATE, allow_install=True
    )

    assert (run.result.reason, run.result.changed) == ("verified", ("prices.py", "pyproject.toml"))
    assert "pdm.lock was not updated" in run.result.remedy
    assert "pdm.lock was not updated" in told(run)
