#!/usr/bin/env bash
# Install the pinned agents into DIR, skipping those already there, and print their AGENT_PATH.
#
#   export AGENT_PATH=$(./install.sh DIR)
#
# Needs npm, and Python 3.11+ with venv. Keep DIR outside the checkout and outside /home.
set -euo pipefail
mkdir -p "${1:?name the directory to install into}"
dir=$(realpath "$1")

packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.3
  opencode-ai@1.19.5
  @mariozechner/pi-coding-agent@0.73.1
)
hermes=0.19.0

missing=()
for package in "${packages[@]}"; do
  manifest=$dir/node/node_modules/${package%@*}/package.json
  found=$(node -p 'require(process.argv[1]).version' "$manifest" 2>/dev/null || true)
  [[ $found == "${package##*@}" ]] || missing+=("$package")
done
if ((${#missing[@]})); then
  npm install --prefix "$dir/node" --save-exact --no-audit --no-fund "${missing[@]}" >&2
fi

if ! compgen -G "$dir/hermes/lib/*/site-packages/hermes_agent-$hermes.dist-info" >/dev/null; then
  python3 -m venv "$dir/hermes"
  "$dir/hermes/bin/pip" install --quiet "hermes-agent==$hermes" >&2
fi

echo "$dir/node/node_modules/.bin:$dir/hermes/bin"
