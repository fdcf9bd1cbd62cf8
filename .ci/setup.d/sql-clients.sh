# shellcheck shell=bash
# The programs that read logweir's stores, talk to its servers, and give its shell a terminal.
apt_install postgresql-client tmux python3-venv libpostgresql-jdbc-java
command -v javac >/dev/null || apt_install default-jdk-headless
[ -x "$TOOLS/venv/bin/python3" ] || python3 -m venv "$TOOLS/venv"
"$TOOLS/venv/bin/python3" -c 'import duckdb, mcp, mypy, psycopg, pyarrow, pytz, ruff' 2>/dev/null ||
  "$TOOLS/venv/bin/pip" install --quiet duckdb mcp mypy 'psycopg[binary]' pyarrow pytz ruff
"$TOOLS/venv/bin/python3" -c 'import adbc_driver_postgresql, asyncpg, connectorx, polars, psycopg2, sqlalchemy' 2>/dev/null ||
  "$TOOLS/venv/bin/pip" install --quiet adbc-driver-postgresql asyncpg connectorx polars psycopg2-binary sqlalchemy
export PATH="$TOOLS/venv/bin:$PATH"
ruff check --no-cache --line-length 120 tests/cli
mypy --strict --cache-dir "$TOOLS/mypy-cache" tests/cli/*.py tests/cli/*/*.py
