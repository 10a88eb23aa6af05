#!/usr/bin/env bash
# Install the pinned agents into DIR, skipping those already there, and print their AGENT_PATH.
#
#   export AGENT_PATH=$(./install.sh DIR)
#
# Needs npm, and Python 3.11+ with venv. Keep DIR outside the checkout and outside /home.
set -euo pipefail
mkdir -p "${1:?name the directory to install into}"
dir=$(realpath "$1")

hermes=0.19.0

# install_npm PREFIX PACKAGE@VERSION...
install_npm() {
  local prefix=$1 package found missing=()
  for package in "${@:2}"; do
    found=$(node -p 'require(process.argv[1]).version' "$prefix/node_modules/${package%@*}/package.json" 2>/dev/null || true)
    [[ $found == "${package##*@}" ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    npm install --prefix "$prefix" --save-exact --no-audit --no-fund "${missing[@]}" >&2
  fi
}

install_npm "$dir/node" @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5 \
  @mariozechner/pi-coding-agent@0.73.1
# OpenCode 2 has a program named `opencode` too, so it is kept apart and only `opencode2` is linked.
install_npm "$dir/opencode2" @opencode/cli@2.2.5
ln -sf "$dir/opencode2/node_modules/.bin/opencode2" "$dir/node/node_modules/.bin/opencode2"

if ! compgen -G "$dir/hermes/lib/*/site-packages/hermes_agent-$hermes.dist-info" >/dev/null; then
  python3 -m venv "$dir/hermes"
  "$dir/hermes/bin/pip" install --quiet "hermes-agent==$hermes" >&2
fi

echo "$dir/node/node_modules/.bin:$dir/hermes/bin"
