"""The variables that builds and workers inherit. All of them count, but for a short list."""

import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from functools import cache

from opgate import files

# These differ between two shells, terminals, logins or CI jobs of one set-up.
_IRRELEVANT = """
    _ SHLVL PWD OLDPWD SHELL PS[0-4] PROMPT PROMPT_COMMAND HISTFILE HIST*SIZE HISTCONTROL
    LS_COLORS LESSOPEN LESSCLOSE PAGER EDITOR VISUAL MAIL MOTD_SHOWN HOSTNAME
    TMPDIR TMP TEMP TEMPDIR
    TERM TERM_* COLORTERM COLORFGBG NO_COLOR FORCE_COLOR COLUMNS LINES WINDOWID WINDOW STY
    TMUX TMUX_* VSCODE_* ITERM_* KITTY_* KONSOLE_* GNOME_TERMINAL_* ALACRITTY_* WEZTERM_*
    WT_SESSION WT_PROFILE_ID VTE_VERSION
    DISPLAY WAYLAND_DISPLAY XAUTHORITY SSH_* GPG_TTY DBUS_* XDG_SESSION_* XDG_RUNTIME_DIR
    XDG_SEAT XDG_VTNR SESSION_MANAGER SECURITYSESSIONID INVOCATION_ID JOURNAL_STREAM
    SYSTEMD_EXEC_PID WSL_INTEROP
    MAKEFLAGS MFLAGS MAKELEVEL MAKE_TERMOUT MAKE_TERMERR PYTEST_* SLURM_*
    CI_* GITLAB_* GITHUB_* RUNNER_* ACTIONS_* JENKINS_* HUDSON_* EXECUTOR_NUMBER
    BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL BUILD_DISPLAY_NAME RUN_*DISPLAY_URL
"""
# A worker's trace has each program that it looked up, which says more than these do.
_FOR_FINDING_PROGRAMS = ("PATH", "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT")
# The worker says which card it has got, and its number does not matter.
_FOR_CHOOSING_A_CARD = ("CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL")

_variables: dict[str, str] = {}


def of_build() -> str:
    return _digest((*_IRRELEVANT.split(), *_FOR_CHOOSING_A_CARD))


def of_worker(watched: Iterable[str], on_gpu: bool = False) -> str:
    """`watched` has globs of names that count in any case."""
    ignored = *_IRRELEVANT.split(), *_FOR_FINDING_PROGRAMS, *_FOR_CHOOSING_A_CARD * on_gpu
    return _digest(ignored, tuple(watched))


def of_installer() -> str:
    """Only uv's own settings decide what it takes from a package index."""
    return _digest(("*",), ("UV_*",))


def snapshot() -> dict[str, str]:
    """A digest of each variable's value. Snakemake gives jobs others, so the plan carries these."""
    found = dict(os.environ)
    if "PATH" in found:  # each nested shell may repeat its folders
        found["PATH"] = os.pathsep.join(dict.fromkeys(os.get_exec_path()))
    return {name: files.digest(value) for name, value in found.items()}


def use(variables: Mapping[str, str]) -> None:
    _variables.clear()
    _variables.update(variables)
    _digest.cache_clear()


@cache
def _digest(ignored: tuple[str, ...], watched: tuple[str, ...] = ()) -> str:
    left_out, kept = (
        re.compile("|".join(map(translate, one)) or "(?!)") for one in (ignored, watched)
    )
    return files.digest(
        {k: v for k, v in _variables.items() if kept.match(k) or not left_out.match(k)}
    )
