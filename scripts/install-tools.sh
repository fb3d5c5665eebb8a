#!/usr/bin/env bash
# Installs the outside programs that `npm run test:tools` runs, unless they are there already.
# It needs micromamba, and for Debian's packages root or sudo.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${CONTROLFEED_TOOLS_DIR:-.controlfeed/tools}

# Each environment is solved alone, so that one's libraries cannot hold another back.
conda_forge() {
  local folder=$tools/$1
  shift
  [ "$(cat "$folder/.installed" 2>/dev/null)" = "$*" ] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on the PATH, and it is needed to install $* from conda-forge." >&2
    exit 1
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$(realpath -m "$folder")" --channel conda-forge "$@"
  echo "$*" >"$folder/.installed"
}

debian() {
  command -v "$1" >/dev/null && return
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

conda_forge kubernetes kubernetes-helm kubernetes-server etcd docker-compose
conda_forge lake deltalake pyarrow python-duckdb seaweedfs
debian prometheus
debian chromium fonts-dejavu-core
