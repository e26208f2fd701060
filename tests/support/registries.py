"""Package registries that a test makes for itself. Each holds one library, `taxes`."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.support.files import write


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def wheel(folder, name, code, requires=()):
    info = f"{name}-1.0.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    return write(folder, {f"{name}-1.0-py3-none-any.whl": zipped(files)})


def go_proxy(folder):
    module = "module example.com/taxes\n\ngo 1.20\n"
    code = "package taxes\n\nfunc Factor(rate float64) float64 { return 1 + rate }\n"
    source = {"example.com/taxes@v1.0.0/go.mod": module, "example.com/taxes@v1.0.0/taxes.go": code}
    files = {"list": "v1.0.0\n", "v1.0.0.info": '{"Version": "v1.0.0"}', "v1.0.0.mod": module}
    write(folder / "example.com/taxes/@v", files | {"v1.0.0.zip": zipped(source)})
    return folder.as_uri()


def npm_registry(folder, address):
    """Its install script must never run."""
    manifest = {"name": "taxes", "version": "1.0.0", "scripts": {"postinstall": "exit 1"}}
    package = {
        "package/package.json": json.dumps(manifest),
        "package/index.js": "exports.factor = (r) => 1 + r",
    }
    version = manifest | {"dist": {"tarball": f"{address}/taxes.tgz"}}
    listing = {"name": "taxes", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    write(folder, {"taxes": json.dumps(listing), "taxes.tgz": tarred(package)})


def cargo_registry(folder, address):
    manifest = '[package]\nname = "taxes"\nversion = "1.0.0"\n'
    code = "pub fn factor(rate: f64) -> f64 { 1.0 + rate }\n"
    crate = tarred({"taxes-1.0.0/Cargo.toml": manifest, "taxes-1.0.0/src/lib.rs": code})
    entry = {"name": "taxes", "vers": "1.0.0", "deps": [], "features": {}}
    entry["cksum"] = hashlib.sha256(crate).hexdigest()
    files = {
        "config.json": json.dumps({"dl": f"{address}/{{crate}}.crate"}),
        "ta/xe/taxes": json.dumps(entry),
    }
    write(folder, files | {"taxes.crate": crate})


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
