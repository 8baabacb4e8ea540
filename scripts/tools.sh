# shellcheck shell=bash
# Finds or installs the programs that ./dev needs. Root gets Debian's packages; other users, and
# root for what Debian lacks, get conda-forge's in a cache folder.

# PostgreSQL will not run as root, so root's cache must be readable by others.
if ((EUID == 0)); then cache=/var/cache/ebbgate; else cache=${XDG_CACHE_HOME:-$HOME/.cache}/ebbgate; fi

say() { printf '\033[1m==> %s\033[0m\n' "$*" >&2; }
fail() { printf 'dev: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# Usage: from_apt PACKAGE [sudo]
from_apt() {
  have apt-get || return 1
  local apt=("${@:2}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [[ -n ${apt_updated:-} ]] || "${apt[@]}" update >&2 || return 1
  apt_updated=yes
  apt-cache policy "$1" | grep 'Candidate: [0-9]' >/dev/null || return 1
  say "Installing $1"
  "${apt[@]}" install --yes --no-install-recommends "$1" >&2
}

# Usage: from_conda FOLDER ARG...
from_conda() {
  have micromamba || return 1
  say "Installing $1 into $cache"
  micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# Usage: from_crates CRATE VERSION
from_crates() {
  PATH=$PATH:$cache/$1/bin
  have "$1" && return
  say "Installing $1 into $cache"
  cargo install --quiet --locked --debug --root "$cache/$1" "$1@$2" >&2
}

# Usage: provide PROGRAM DEBIAN_PACKAGE CONDA_PACKAGE
provide() {
  PATH=$PATH:$cache/$3/bin
  have "$1" && return
  if ((EUID == 0)); then
    from_apt "$2" || from_conda "$3" "$3"
  else
    from_conda "$3" "$3" || { have sudo && from_apt "$2" sudo; }
  fi || fail "$1 is missing. Install it, or install micromamba so that this script can."
}

has_wasm() { [[ -d $("$1" --print target-libdir --target wasm32-unknown-unknown 2>/dev/null) ]]; }

# The machine's own Rust builds the server, so that plain cargo shares the work. The islands are
# built by one that has the wasm target, whose folder of programs is left in $wasm_toolchain.
provide_rust() {
  [[ -z ${wasm_toolchain:-} ]] || return 0
  have cc || { ((EUID == 0)) && from_apt build-essential; } || fail "a C compiler is missing. Install build-essential."
  local version=1.96.0 own=
  local spare=$cache/rust-$version/bin
  if have cargo && have rustc && printf '1.95\n%s\n' "$(rustc --version | cut -d' ' -f2)" | sort --version-sort --check=quiet; then
    own=yes
  fi

  if [[ $own ]] && ! has_wasm rustc && ! has_wasm "$spare/rustc" && have rustup; then
    say "Adding the wasm target"
    timeout 300 rustup target add wasm32-unknown-unknown >/dev/null 2>&1 || true
  fi
  if [[ $own ]] && has_wasm rustc; then
    wasm_toolchain=$(dirname "$(command -v cargo)")
  else
    has_wasm "$spare/rustc" ||
      from_conda "rust-$version" --no-deps {rust,"rust-std-$(uname -m)-unknown-linux-gnu",rust-std-wasm32-unknown-unknown}"=$version" ||
      fail "Rust 1.95 or later with the wasm target is missing. Install it with rustup, or install micromamba so that this script can."
    wasm_toolchain=$spare
    export EBBGATE_WASM_RUSTC=$spare/rustc
    [[ $own ]] || PATH=$spare:$PATH
  fi
  export EBBGATE_ISLANDS=required
}

provide_node() {
  provide npm npm nodejs
  [[ end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]] && return
  say "Installing the browser tests' packages"
  npm --prefix end2end ci --silent --no-audit --no-fund >&2
}

# For a program that Debian lacks. Usage: provide_from_conda PROGRAM
provide_from_conda() {
  PATH=$PATH:$cache/$1/bin
  have "$1" || from_conda "$1" "$1" || fail "$1 is missing. Install it, or install micromamba so that this script can."
}

provide_linters() {
  provide shellcheck shellcheck shellcheck
  provide ruff ruff ruff
  provide mypy mypy mypy
  provide_from_conda cargo-deny
  from_crates leptosfmt 0.1.33
  from_crates selene 0.29.0
  provide_node
}

# Without EBBGATE_CHROMIUM, Playwright uses the build that it downloads itself.
provide_chromium() {
  provide_node
  have chromium || { ((EUID == 0)) && from_apt chromium; } || true
  if have chromium; then
    EBBGATE_CHROMIUM=$(command -v chromium)
    export EBBGATE_CHROMIUM
  else
    say "Installing Chromium"
    (cd end2end && npx playwright install chromium >&2) || { have sudo && from_apt chromium sudo && provide_chromium; } ||
      fail "chromium is missing. Install it, and have it on the PATH."
  fi
}

provide_postgres() {
  # Debian keeps the server's programs off the PATH.
  local folder
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || provide initdb postgresql postgresql
  for folder in /usr/lib/postgresql/*/bin; do
    [[ ! -x $folder/initdb ]] || PATH=$folder:$PATH
  done
}

# Debian's Caddy is too old for the recipe.
provide_gateways() {
  PATH=$PATH:/usr/sbin:$cache/nginx/sbin
  provide nginx nginx-light nginx
  provide_from_conda caddy
  provide_from_conda traefik
}
