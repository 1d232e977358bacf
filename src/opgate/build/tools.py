"""Finding programs, and the environment that a toolchain runs in."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from opgate import hiding, processes
from opgate.config.schema import Toolchain
from opgate.tracking.trace import Trace

_DUMP = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"
_SHELLS_OWN = ("_", "SHLVL", "PWD", "OLDPWD", "LC_CTYPE")


class Missing(Exception):
    """A prerequisite is not on this machine."""


def bundled(name: str) -> str:
    """A program that was installed with opgate, whether or not its environment is active."""
    # The command of that name is a Python script, which starts this one.
    inner = Path(sysconfig.get_path("platlib"), name, "data", "bin")
    return (
        shutil.which(name, path=inner)
        or shutil.which(name, path=sysconfig.get_path("scripts"))
        or shutil.which(name)
        or name
    )


def require(program: str, env: Mapping[str, str], hint: str) -> str:
    if found := shutil.which(program, path=env.get("PATH")):
        return found
    raise Missing(f"{program} was not found{f' (to get it: {hint})' if hint else ''}")


def setup_script(toolchain: Toolchain) -> Path | None:
    if not toolchain.setup:
        return None
    name = toolchain.setup[0]
    return Path(shutil.which(name, mode=os.F_OK) or name)


def setup_changes(
    toolchain: Toolchain, log: IO[bytes], trace: Trace | None = None
) -> dict[str, str] | None:
    """The variables that the set-up script sets, or None if it fails."""
    if not (script := setup_script(toolchain)):
        return {}
    if not script.is_file():
        hint = f" (to get it: {toolchain.hint})" if toolchain.hint else ""
        raise Missing(f"the set-up script {toolchain.setup[0]} was not found{hint}")
    with tempfile.TemporaryDirectory() as scratch:
        dump, arguments = Path(scratch, "env.json"), toolchain.setup[1:]
        report = [sys.executable, "-I", "-c", _DUMP, str(dump)]
        if script.suffix.lower() in (".bat", ".cmd"):
            if os.name != "nt":
                raise Missing(f"{script.name} runs only on Windows")
            wrapper = Path(scratch, "setup.bat")
            called = subprocess.list2cmdline([str(script), *arguments])
            wrapper.write_text(f"@call {called} && {subprocess.list2cmdline(report)}\n")
            command = ["cmd", "/d", "/c", str(wrapper)]
        else:
            # The script sees its own arguments as "$@", and may shift or overwrite them.
            shell = '_dump=("${@:1:5}") _script=$6; shift 6; . "$_script" && exec "${_dump[@]}"'
            bash = require("bash", os.environ, "install bash")
            command = [bash, "-c", shell, "setup", *report, str(script), *arguments]
        if not processes.run(command, log, trace=trace) or not dump.is_file():
            log.write(f"error: the set-up script {script.name} failed\n".encode())
            return None
        after: dict[str, str] = json.loads(dump.read_bytes())
    hiding.use(hiding.named_as_secrets(after))
    return {
        name: value
        for name, value in after.items()
        if os.environ.get(name) != value and name not in _SHELLS_OWN
    }
