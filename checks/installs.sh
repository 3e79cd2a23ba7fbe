#!/usr/bin/env bash
# Installs causym from a built wheel and from a git URL, each into a clean environment, and uses it as a stranger would.
# Both hold what is committed. Usage: [PYTHON=python3.13] checks/installs.sh [wheel] [git]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
unset PYTHONPATH NUMBA_CACHE_DIR
export CAUSYM_OFFLINE=1

# Root may write anywhere unless it gives that right up.
as_user() {
    if [ "$(id -u)" = 0 ]; then setpriv --bounding-set -dac_override,-dac_read_search,-fowner "$@"; else "$@"; fi
}

for route in ${*:-wheel git}; do
    echo "== $route"
    mkdir -p "$work/$route/home"
    cd "$work/$route"
    "${PYTHON:-python3}" -m venv env
    source="git+file://$root"
    if [ "$route" = wheel ]; then
        git clone --quiet "$root" clone
        env/bin/pip wheel --quiet --no-deps ./clone
        rm -rf clone
        source=$(echo causym-*.whl)
    fi
    env/bin/pip install --quiet "$source"
    chmod -R a-w env
    (
        export HOME="$PWD/home" XDG_CACHE_HOME="$PWD/home/.cache" PATH="$PWD/env/bin:$PATH"
        as_user causym init project
        cd project
        as_user snakemake --cores 2 --dry-run --quiet rules | tail -n 4
        as_user snakemake --cores 2 --configfile config/smoke.yaml --quiet rules progress
        table=results/smoke/data/symprod/symprod/1000/train_1.csv
        as_user causym fit "$table" -o model.json --report model.html
        as_user causym sample model.json -n 10 --do X1=1 -o rows.csv

        NUMBA_DEBUG_CACHE=1 as_user causym fit "$table" -o again.json > cache.log
        cmp model.json again.json
        grep -q "data loaded from '$HOME" cache.log || { echo "No compiled code came from the cache."; exit 1; }
        if grep "data saved" cache.log; then echo "A second fit compiled again."; exit 1; fi
    )
    if find env -name '*.nbi' | grep causym; then echo "The install was not read-only."; exit 1; fi
    echo "== $route: passed with $(env/bin/python --version)"
done
