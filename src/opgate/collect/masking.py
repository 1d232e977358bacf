"""Masking the values in a run's description of its builds and targets.

Masking twice changes nothing. So it also brings what `d650101` stored, which has some of these
values in plain text, to the form that they are compared and merged in.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from opgate import hiding
from opgate.config import secrets
from opgate.results.run import Run, TargetResult


def masked_config(config: Mapping[str, Any]) -> dict[str, Any]:
    entries = {kind: config[kind].items() for kind in ("builds", "targets") if kind in config}
    return {**config, **{kind: {k: _entry(v) for k, v in own} for kind, own in entries.items()}}


def _entry(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _field(key, value) for key, value in entry.items()}


def _field(key: str, value: Any) -> Any:
    match key:
        case "env" | "worker_env":
            return {name: hiding.mask(one) for name, one in value.items()}
        case "options":
            return {name: hiding.masked(name, one) for name, one in value.items()}
        case "cmake":
            return {name: hiding.in_variable(name, one) for name, one in value.items()}
        case "cxxflags" | "ldflags":
            return hiding.in_flags(value)
        case "launcher":
            return hiding.in_command(value)
        case "setup arguments":
            return hiding.in_arguments(value)
        case "packages":
            return list(map(hiding.in_address, value))
        case "per_op":
            return {op: _entry(own) for op, own in value.items()}
    return value


def masked_facts(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Of a build, or of a target."""

    def shown(key: str, text: Any) -> Any:
        if key.endswith("flags"):
            return hiding.in_flags(text)
        if key == "cmake":
            listed = r"-D([^\s=]+)=(.*?)(?= -D[^\s=]+=|$)"
            return re.sub(listed, lambda m: f"-D{m[1]}={hiding.in_variable(m[1], m[2])}", text)
        if key == "options":
            listed = r"([^\s=]+)=(.*?)(?=, [^\s=]+=|$)"
            return re.sub(listed, lambda m: f"{m[1]}={hiding.masked(m[1], m[2])}", text)
        return text

    return {key: shown(key, text) for key, text in facts.items()}


def concealed(run: Run) -> Run:
    def target(one: TargetResult) -> TargetResult:
        build = one.build and replace(one.build, facts=masked_facts(one.build.facts))
        return replace(one, build=build, facts=masked_facts(one.facts))

    return replace(
        run,
        origin=replace(run.origin, config=masked_config(run.origin.config)),
        targets=list(map(target, run.targets)),
        replay_flags=list(map(_flag, run.replay_flags)),
    )


def _flag(word: str) -> str:
    key, _, text = word.partition("=")
    if not text.startswith('{"'):
        return word
    return f"{key}={json.dumps(secrets.concealed({key: json.loads(text)})[key])}"
