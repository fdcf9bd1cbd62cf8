"""Each piece of work, done by logweir and by those of its peers that are installed."""

import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from figures import Failure, Figure, Section

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
ENGINES = {"ClickHouse": "chdb", "DuckDB": "duckdb"}
QUERIES = {
    "rate": "SELECT date_trunc('minute', ts) AS minute, level, count(*) AS n FROM logs GROUP BY 1, 2 ORDER BY 1, 2",
    "first occurrence": "SELECT template_id, min(ts) AS earliest, count(*) AS n FROM logs GROUP BY 1 ORDER BY 2",
    "text search": "SELECT count(*) AS n FROM logs WHERE message LIKE '%has been modified%'",
}
LINES_KEPT = "SELECT sum(length(raw) - length(replace(raw, chr(10), '')) + 1) AS n FROM logs"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    output: str

    def figure(self, tool: str) -> Figure:
        return Figure(tool, self.seconds, self.peak_mib)


def bytes_in(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def lines_of(files: Sequence[Path]) -> Iterator[bytes]:
    for file in files:
        with file.open("rb") as lines:
            yield from (line if line.endswith(b"\n") else line + b"\n" for line in lines)


class Trials:
    """Works on the plain files in `scratch/logs`. `ingest` comes first: the others use what it wrote."""

    def __init__(self, logweir: Path, scratch: Path, year: int, runs: int) -> None:
        self.logweir, self.scratch, self.year, self.runs = logweir, scratch, year, runs
        self.logs, self.store, self.literals = scratch / "logs", scratch / "store", scratch / "literals"
        self.files = sorted(self.logs.iterdir())
        self.size = bytes_in(self.logs)
        self.notes: list[str] = []
        self.tools = {tool for tool in ["rg", "zstd", "lnav", *ENGINES.values()] if self.note_version(tool)}

        signatures = json.loads(self.once([logweir, "signatures", "list", "--format", "json"]).output)
        wordings = [wording.strip("^$") for signature in signatures for wording in signature["wordings"]]
        longest = {max((piece.strip() for piece in wording.split("...")), key=len) for wording in wordings}
        self.literals.write_text("\n".join(sorted(longest)), encoding="utf-8")

    def note_version(self, tool: str) -> bool:
        """Tells whether the tool is installed."""
        if tool in ENGINES.values() and importlib.util.find_spec(tool):
            self.notes.append(f"{tool} {importlib.metadata.version(tool)}")
        elif tool not in ENGINES.values() and shutil.which(tool):
            self.notes.append(self.once([tool, "-V"]).output.splitlines()[0].strip("* "))
        else:
            self.notes.append(f"{tool} is not installed, so it is left out")
            return False
        return True

    def once(self, command: Sequence[object], codes: Sequence[int] = (0,)) -> Run:
        words = [str(word) for word in command]
        # No tool is to read or write the user's configuration.
        environment = {**os.environ, "XDG_CONFIG_HOME": str(self.scratch), "RIPGREP_CONFIG_PATH": ""}
        if words[0] == "lnav":
            environment["HOME"] = str(self.scratch)
        out, err = self.scratch / "out", self.scratch / "err"
        with out.open("wb") as stdout, err.open("wb") as stderr:
            began = time.perf_counter()
            child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in codes:
            raise Failure(
                f"{' '.join(words[:3])} ended with {child.returncode}: {err.read_text(errors='replace')[-600:]}"
            )
        return Run(seconds, usage.ru_maxrss / 1024, out.read_text(errors="replace"))

    def best(self, command: Sequence[object], codes: Sequence[int] = (0,), fresh: Path | None = None) -> Run:
        """The least time and the most memory of all runs. `fresh` is removed before each."""
        runs = []
        for _ in range(self.runs):
            if fresh:
                shutil.rmtree(fresh, ignore_errors=True)
            run = self.once(command, codes)
            runs.append(replace(run, seconds=float(run.output)) if command[:2] == PEERS else run)
        return replace(min(runs, key=lambda run: run.seconds), peak_mib=max(run.peak_mib for run in runs))

    def ingest_of(self, logs: Path, store: Path, *flags: object) -> Run:
        return self.best([self.logweir, "ingest", "--store", store, "--year", self.year, *flags, logs], fresh=store)

    def ingest(self) -> Section:
        figures = [self.ingest_of(self.logs, self.store).figure("logweir")]
        kept = json.loads(self.once([self.logweir, "sql", "--format", "jsonl", "-c", LINES_KEPT, self.store]).output)
        written = sum(1 for line in lines_of(self.files) if line.strip())
        if (kept["n"] or 0) < written:
            raise Failure(f"logweir kept {kept['n']} of {written} lines; remove copies and files that are no logs")
        for name, engine in ENGINES.items():
            if engine in self.tools:
                command = [*PEERS, engine, "ingest", self.logs, self.literals, self.year, self.parquet_of(engine)]
                figures.append(self.best(command).figure(name))
        return Section("Parse, tag and write Parquet", "s", figures)

    def parquet_of(self, engine: str) -> Path:
        return self.scratch / f"{engine}.parquet"

    def sizes(self) -> Section:
        paths = {"logweir": self.store}
        paths |= {name: self.parquet_of(engine) for name, engine in ENGINES.items() if engine in self.tools}
        if "zstd" in self.tools:
            paths["zstd -3"] = self.scratch / "logs.zst"
            with paths["zstd -3"].open("wb") as packed:
                subprocess.run(["zstd", "-3", "-qc", *self.files], stdout=packed, check=True)
        figures = [Figure(name, bytes_in(path) / 1e6) for name, path in paths.items()]
        return Section("Size on disk, every line recoverable", "MB", figures)

    def report(self) -> Section:
        figures = [self.best([self.logweir, "report", "--year", self.year, self.logs]).figure("logweir")]
        if "rg" in self.tools:
            figures.append(
                self.best(["rg", "-c", "-F", "-f", self.literals, self.logs], (0, 1)).figure("ripgrep search")
            )
            self.notes.append("ripgrep only counts the lines that hold one of the catalogue's literals")
        if "lnav" in self.tools:
            query = ";SELECT log_level, count(*) AS n FROM all_logs GROUP BY 1"
            run = self.best(["lnav", "-n", "-c", query, "-c", ":write-json-to -", *self.files])
            figures.append(run.figure("lnav count"))
            records = sum(row["n"] for row in json.loads(run.output or "[]"))
            self.notes.append(f"lnav only counts records by level; it recognised {records:,}")
        return Section("From the files to an answer", "s", figures)

    def queries(self) -> list[Section]:
        flat = self.scratch / "flat.parquet"
        self.once([self.logweir, "sql", "-c", "SELECT * FROM logs", "--format", "parquet", "-o", flat, self.store])
        sections = []
        for name, query in QUERIES.items():
            figures = [self.best([self.logweir, "sql", "--format", "csv", "-c", query, self.store]).figure("logweir")]
            if "duckdb" in self.tools:
                figures.append(self.best([*PEERS, "duckdb", "query", flat, query]).figure("DuckDB"))
            sections.append(Section(f"SQL: {name}", "s", figures))
        return sections

    def scaling(self) -> Section:
        """Times are per size of the input, so that 1.00x means the same pace."""
        store, variant = self.scratch / "variant.store", self.scratch / "variant.log"
        figures = [self.ingest_of(self.logs, store).figure("logweir")]
        figures.append(self.ingest_of(self.logs, store, "--threads", 1).figure("on one thread"))
        envelope = b"%d-06-15T12:00:00.%09dZ stderr F %s"
        variants = {
            "as one file": lines_of(self.files),
            "in CRI envelopes": (
                envelope % (self.year, n % 10**9, line) for n, line in enumerate(lines_of(self.files))
            ),
            "ten times over": lines_of(self.files * 10),
        }
        for name, lines in variants.items():
            with variant.open("wb") as file:
                file.writelines(lines)
            run = self.ingest_of(variant, store)
            figures.append(Figure(name, run.seconds * self.size / bytes_in(variant), run.peak_mib))
        return Section(f"Ingest, per {self.size / 1e6:,.0f} MB", "s", figures)
