#!/usr/bin/env bash
# Runs the tests that need real agents inside the rig, browser and all. AGENT_PATH names the agents.
set -euo pipefail
web=$(realpath "$(dirname "$0")/..")
RIG_STATE=$(mktemp -d /tmp/gothalo-rig-XXXXXX)
export RIG_STATE
trap 'rm -rf "$RIG_STATE"' EXIT

passed=(GOTHALO_IN_RIG=1)
for name in GOTHALO_BIN GOTHALO_WEB_DIR CHROMIUM; do
  [[ -z ${!name:-} ]] || passed+=("$name=$(realpath "${!name}")")
done
# In a process namespace nothing outlives the run. The shell stays as process 1, to reap orphans.
"$web/../../gothalo-testkit/rig/launch.sh" \
  unshare --map-current-user --pid --fork --kill-child --mount-proc sh -c '"$@"; exit' sh \
  env --chdir="$web" "${passed[@]}" "$(command -v node)" node_modules/@playwright/test/cli.js test "$@"
