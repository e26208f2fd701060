"""A reader of Seatbelt profiles, and a stand-in for `sandbox-exec` that enforces one with bubblewrap.

It shows that the rules say what is meant, and not that a Mac agrees.
Run as a program, it takes the name of a fault to have, and then the arguments of `sandbox-exec`.
"""

import os
import re
import shutil
import sys
from fnmatch import fnmatchcase
from pathlib import Path

_TOKEN = re.compile(r';[^\n]*|#?"[^"]*"|[()]|[^\s()]+')


def parse(text):
    stack = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(done)
        elif not token.startswith(";"):
            stack[-1].append(token.strip('#"'))
    (forms,) = stack
    return forms


class Profile:
    def __init__(self, arguments):
        end = arguments.index("--")
        flag, self.text, *defined = arguments[:end]
        assert flag == "-p"
        self.command = arguments[end + 1 :]
        self.parameters = dict(each.removeprefix("-D").split("=", 1) for each in defined)
        version, *self.rules = parse(self.text)
        assert version == ["version", "1"]

    def allows(self, operation, subject=""):
        """`subject` is a path, a name, or `HOST:PORT`."""
        for is_exact in (True, False):
            for verdict, *parts in reversed(self.rules):
                names = [part for part in parts if isinstance(part, str)]
                filters = [part for part in parts if isinstance(part, list)]
                named = (
                    operation in names if is_exact else any(fnmatchcase(operation, name) for name in names)
                )
                if named and (not filters or any(self._matches(each, str(subject)) for each in filters)):
                    return verdict == "allow"
        return False

    def _matches(self, form, subject):
        kind, *values = form
        if kind == "require-all":
            return all(self._matches(each, subject) for each in values)
        value = values[-1]
        if kind in ("local", "remote"):
            return self._matches(value, subject) if isinstance(value, list) else fnmatchcase(subject, value)
        if isinstance(value, list):
            value = self.parameters[value[1]]
        if kind == "subpath":
            return Path(subject).is_relative_to(value)
        if kind == "regex":
            return bool(re.search(value, subject))
        return subject.startswith(value) if kind.endswith("-prefix") else subject == value


def _mounts(profile, fault):
    mounts = []
    for path in sorted(map(Path, profile.parameters.values()), key=lambda path: len(path.parts)):
        if profile.allows("file-write-data", path):
            mounts += ["--bind", path, path]
        elif profile.allows("file-read-data", path) or fault == "ignores denials":
            mounts += ["--bind" if fault == "writes anywhere" else "--ro-bind", path, path]
        else:
            mounts += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]

    # Seatbelt leaves symlinks where they are.
    for link in filter(Path.is_symlink, map(Path, ("/bin", "/sbin", "/lib", "/lib64"))):
        mounts += ["--symlink", link.readlink(), link]
    if fault == "shows the home folder":
        mounts += ["--ro-bind", os.environ["IN_HOME"], os.environ["IN_HOME"]]
    return mounts


def main(fault, *arguments):
    if fault == "nested":
        print("sandbox-exec: sandbox_apply: Operation not permitted", file=sys.stderr)
        sys.exit(71)

    profile = Profile(arguments)
    # Bubblewrap cannot close one port, so a denied port's variable is made to name none.
    for name, port in list(os.environ.items()):
        is_denied = (
            not profile.allows("network-outbound", f"localhost:{port}") or fault == "closes every port"
        )
        if name.endswith("_PORT") and is_denied and fault != "opens every port":
            os.environ[name] = ""

    isolation = [] if fault == "shares processes" else ["--unshare-pid"]
    start = [shutil.which("bwrap"), *isolation, "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
    start += [*_mounts(profile, fault), "--remount-ro", "/", "--chdir", os.getcwd()]
    os.execv(start[0], [*start, *profile.command])


if __name__ == "__main__":
    main(*sys.argv[1:])
