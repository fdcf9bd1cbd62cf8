# Lints and type-checks the comparison in bench/.
[ -x "$TOOLS/venv/bin/pip" ] || python3 -m venv "$TOOLS/venv"
[ -x "$TOOLS/venv/bin/ruff" ] && [ -x "$TOOLS/venv/bin/mypy" ] || "$TOOLS/venv/bin/pip" install -q ruff mypy
"$TOOLS/venv/bin/ruff" check --no-cache bench
"$TOOLS/venv/bin/ruff" format --no-cache --check bench/compare
"$TOOLS/venv/bin/mypy" --strict --cache-dir "$TOOLS/mypy-cache" bench/compare
