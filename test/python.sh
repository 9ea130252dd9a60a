#!/usr/bin/env bash
# Installs the wheel that `make test` put beside gcz, and runs test/python on it, outside the checkout.
# It prints TAP. Its arguments go to pytest.
set -euo pipefail

tests=$(realpath "$(dirname "$0")/python")
GCZ=$(realpath "${GCZ:-$tests/../../build/gcz}")
export GCZ

skip_all() {
    printf '1..1\nok 1 - the Python package # SKIP %s\n' "$1"
    exit
}

wheels=("${GCZ%/*}"/wheel/*.whl)
[[ -e ${wheels[0]} ]] || skip_all 'no wheel is built; make wheel needs Python 3.11 or later'

# Debian's packages serve only its own Python, which need not be the first on PATH.
python=
for candidate in "${PYTHON:-python3}" /usr/bin/python3; do
    if "$candidate" -c 'import pip, pytest' 2>/dev/null; then
        python=$candidate
        break
    fi
done
[[ -n $python ]] || skip_all 'pip or pytest is not installed'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --no-index --target site "${wheels[0]}" >&2

# pytest's own report becomes comments, and conftest.py writes the results to a file.
status=0
PYTHONPATH=$work/site${PYTHONPATH:+:$PYTHONPATH} PYTHONDONTWRITEBYTECODE=1 TAP_FILE=$work/tap \
    PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$python" -m pytest -q -p no:cacheprovider --tb=short \
    --basetemp="$work/tmp" "$@" "$tests" 2>&1 | sed 's/^/# /' || status=$?
cat tap
exit "$status"
