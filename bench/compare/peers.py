"""The same work as an analyst would write it for DuckDB or ClickHouse, each run as a process of its own.

    peers.py duckdb|chdb ingest LOGS LITERALS YEAR OUT.parquet
    peers.py duckdb query IN.parquet SQL

An ingest reads klog and JSON lines, extracts time, level, caller and message, tags the catalogue's literals, hashes a
template and writes Parquet with zstd. Neither peer joins continuation lines, splits key-value pairs, unwraps envelopes,
numbers lines or ignores case, so the comparison favours them.

It prints the seconds that the work took, without Python's and the engine's start.
"""

import importlib
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

THREADS = len(os.sched_getaffinity(0))


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def duckdb_ingest(logs: str, patterns: list[str], year: int, out: str) -> str:
    return f"""
        COPY (
          WITH lines AS (
            SELECT raw, filename AS source, starts_with(raw, '{{') AS is_json
            FROM read_csv({quote(logs + "/*.log")}, columns = {{'raw': 'VARCHAR'}}, delim = '\x01', quote = '',
                          escape = '', header = false, auto_detect = false, filename = true, ignore_errors = true)
          ), split AS (
            SELECT *, strpos(raw, '] ') AS cut,
                   CASE WHEN is_json THEN try(json_extract_string(raw, ['ts', 'level', 'caller', 'msg'])) END AS j
            FROM lines
          ), parsed AS (
            SELECT CASE WHEN is_json THEN coalesce(try_cast(j[1] AS TIMESTAMP),
                                                   make_timestamp((try_cast(j[1] AS DOUBLE) * 1000)::BIGINT))
                        ELSE try_strptime('{year}' || raw[2:21], '%Y%m%d %H:%M:%S.%f') END AS ts,
                   CASE WHEN is_json THEN j[2] ELSE raw[1] END AS level,
                   CASE WHEN is_json THEN j[3] ELSE raw[31:cut - 1] END AS caller,
                   CASE WHEN is_json THEN j[4] ELSE raw[cut + 2:] END AS message,
                   source, raw
            FROM split
          )
          SELECT *, hash(translate(message, '0123456789', '')) AS template_id,
                 regexp_extract(raw, {quote("|".join(patterns))}) AS signature
          FROM parsed
        ) TO {quote(out)} (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"""


def clickhouse_ingest(logs: str, patterns: list[str], year: int, out: str) -> str:
    needles = ", ".join(quote(pattern.replace("\\", "\\\\")) for pattern in patterns)
    return f"""
        INSERT INTO FUNCTION file({quote(out)}, Parquet)
        WITH startsWith(line, '{{') AS is_json, position(line, '] ') AS cut
        SELECT multiIf(
                 NOT is_json,
                 toDateTime64OrNull(concat('{year}-', substring(line, 2, 2), '-', substring(line, 4, 18)), 6, 'UTC'),
                 startsWith(line, '{{"ts":1'),
                 fromUnixTimestamp64Micro(toInt64(simpleJSONExtractFloat(line, 'ts') * 1000), 'UTC'),
                 toDateTime64OrNull(substring(simpleJSONExtractString(line, 'ts'), 1, 23), 6, 'UTC')) AS ts,
               if(is_json, simpleJSONExtractString(line, 'level'), substring(line, 1, 1)) AS level,
               if(is_json, simpleJSONExtractString(line, 'caller'),
                  substring(line, 31, greatest(toInt64(cut) - 31, 0))) AS caller,
               if(is_json, simpleJSONExtractString(line, 'msg'), substring(line, cut + 2)) AS message,
               _file AS source, line AS raw,
               cityHash64(translate(message, '0123456789', '##########')) AS template_id,
               multiMatchAnyIndex(line, [{needles}]) AS signature
        FROM file({quote(logs + "/*.log")}, LineAsString)
        SETTINGS max_threads = {THREADS}, engine_file_truncate_on_insert = 1,
                 output_format_parquet_compression_method = 'zstd', output_format_compression_level = 1"""


def started(engine: str) -> Callable[[str], object]:
    """A function that runs SQL on the engine, which has already answered once."""
    module = importlib.import_module(engine)
    execute: Callable[[str], object] = (module.connect().execute) if engine == "duckdb" else module.connect().query
    settings = f"SET threads = {THREADS}; SET preserve_insertion_order = false; SET enable_progress_bar = false"
    execute(f"{settings}; SET TimeZone = 'UTC'" if engine == "duckdb" else "SELECT 1")
    return execute


def main() -> None:
    match sys.argv[1:]:
        case ["duckdb" | "chdb" as engine, "ingest", logs, literals, year, out]:
            patterns = [re.escape(literal) for literal in Path(literals).read_text(encoding="utf-8").splitlines()]
            sql = (duckdb_ingest if engine == "duckdb" else clickhouse_ingest)(logs, patterns, int(year), out)
        case ["duckdb" as engine, "query", table, query]:
            sql = f"""CREATE VIEW logs AS FROM {quote(table)};
                      COPY ({query}) TO '/dev/null' (FORMAT csv, USE_TMP_FILE false)"""
        case _:
            sys.exit(__doc__)
    execute = started(engine)
    began = time.perf_counter()
    execute(sql)
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main()
