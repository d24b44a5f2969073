# shellcheck shell=bash
# Functions for the scripts that install things.

have() {
  for program in "$@"; do command -v "$program" >/dev/null || return 1; done
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing.
apt_install() {
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" = $# ] && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# Installs a conda-forge package under target/, unless it is there already, and puts its programs on PATH.
conda_install() {
  local prefix="$PWD/target/conda/$1"
  if ! have micromamba; then
    echo "This check needs micromamba, to install $1: see https://mamba.readthedocs.io" >&2
    return 1
  fi
  [ -d "$prefix/bin" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1"
  export PATH="$PATH:$prefix/bin"
}

# Installs the Node tools, unless they are there already, and puts them on PATH.
npm_install() {
  have node npm || conda_install nodejs
  local prefix="$PWD/tests/browser"
  [ "$prefix/node_modules/.package-lock.json" -nt "$prefix/package-lock.json" ] ||
    npm ci --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel error
  export PATH="$prefix/node_modules/.bin:$PATH"
}

# Installs the default encoder under target/, unless it is there already, and lets jobs use it.
use_default_encoder() {
  unset RELABEL_ENCODERS__DEFAULT
  export RELABEL_ENCODERS__CACHE_DIR="$PWD/target/models"
  "${RELABEL_BIN:-target/release/relabel}" encoders install
}
