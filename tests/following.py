"""Follows a page of the manual, as its reader would."""

import re

from harness import ROOT


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / page).read_text())


def follow(page, project):
    """Returns the outcome of each command, by its line.

    A block that starts with a file's name is written there, and a diff is applied. Each command is
    run by a shell, and must pass unless its comment says that it fails. A block of text must be in
    the last command's output, where `...` stands for anything.
    """
    outcomes = {}
    for language, block in blocks(page):
        if named := re.match(r"(?:#|//) (\S+\.\w+)\n", block):
            project.write(named[1], block)
        elif language == "diff":
            name, old, new = re.fullmatch(r"--- (\S+)\n-(.*)\n\+(.*)\n", block).groups()
            text = (project.folder / name).read_text()
            assert text.count(old) == 1
            project.write(name, text.replace(old, new))
        elif language == "sh":
            for line in block.splitlines():
                last = project.run("sh", "-c", line).expect(int(line.endswith("# fails")))
                outcomes[line.partition("#")[0].strip()] = last
        elif language == "text":
            assert shows(last.output, block), last.output
    return outcomes


def shows(output, block):
    return re.search(".*".join(map(re.escape, block.split("..."))), output)
