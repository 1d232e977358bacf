"""Where things are in the output folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    outdir: Path

    @property
    def cases(self) -> Path:
        return self.outdir / "cases"

    def module(self, op: str) -> Path:
        return self.cases / f"test_{op}.py"

    @property
    def store(self) -> Path:
        return self.outdir / "store"

    def result(self, target: str, op: str, slot: str = "") -> Path:
        """Stored results. They name no folder of the project's, and can move to another machine."""
        return self.store / target / f"{op}{slot and '@'}{slot}.jsonl"

    @property
    def fuzz(self) -> Path:
        """The reports of `fuzz`, which leave those of `report` alone."""
        return self.outdir / "fuzz"

    @property
    def bench(self) -> Path:
        return self.outdir / "bench"

    @property
    def release(self) -> Path:
        """The last bundle that passed."""
        return self.outdir / "release"

    @property
    def candidate(self) -> Path:
        """The output folder of a release that is being made."""
        return self.outdir / "candidate"

    def archive(self, build: str) -> Path:
        return self.outdir / "packages" / f"{build}.tar.gz"

    def logs(self, name: str) -> Path:
        return self.outdir / "logs" / name

    @property
    def work(self) -> Path:
        """What belongs to this machine, and can be made again."""
        return self.outdir / "work"

    @property
    def run(self) -> Path:
        """What the jobs of the run in progress share. It is removed when that ends."""
        return self.work / "run"

    @property
    def rendered(self) -> Path:
        """The receipt of the last rendering."""
        return self.work / "rendered.json"

    def manifest(self, target: str, shard: str) -> Path:
        return self.work / "shards" / target / f"{shard}.json"

    def referenced(self, target: str, shard: str) -> Path:
        """The receipt of a shard's references, if those are made ahead."""
        return self.work / "ahead" / target / f"{shard}.json"

    def fuzz_manifest(self, target: str, shard: str) -> Path:
        return self.work / "fuzz-shards" / target / f"{shard}.json"

    def build(self, name: str) -> Path:
        return self.work / "builds" / name

    def second_build(self, build: str) -> Path:
        return self.work / "second-builds" / build

    def environment(self, name: str) -> Path:
        return self.work / "environments" / name

    def target(self, name: str) -> Path:
        return self.work / "targets" / name

    def derived(self, result: Path) -> Path:
        """The stem of the files that hold what reports have made of a stored result."""
        return self.work / "derived" / result.parent.name / result.stem

    @property
    def references(self) -> Path:
        return self.work / "references"

    @property
    def turns(self) -> Path:
        """The locks by which jobs take turns at an operator's references."""
        return self.work / "turns"

    @property
    def chosen(self) -> Path:
        """Each library's cases, in a form that loads faster than their modules."""
        return self.work / "chosen"

    @property
    def memo(self) -> Path:
        return self.work / "memo"

    @property
    def libraries(self) -> Path:
        return self.work / "libraries"

    @property
    def code_digests(self) -> Path:
        return self.work / "code"

    @property
    def last_sources(self) -> Path:
        return self.work / "last-config.json"
