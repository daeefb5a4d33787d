#!/bin/sh
# Runs the tour and the main job with the `wayari` on the PATH. HOME must be a throw-away folder.
set -eu
[ ! -e "$HOME/.gitconfig" ] || { echo "HOME must be a throw-away folder." >&2; exit 2; }
printf '[user]\n\tname = Test Person\n\temail = person@example.test\n' >"$HOME/.gitconfig"
cd "$HOME"
wayari tour >tour.log 2>&1 || { cat tour.log; exit 1; }

git init --quiet --initial-branch=main app
cd app
echo 'export const answer = 41;' >answer.js
echo 'import "./answer.js";' >index.js
echo '{ "checks": { "typecheck": "test -f index.js", "build": "test -s answer.js", "tests": "grep -q 4 answer.js" } }' >wayari.json
git add --all
git commit --quiet -m "First commit"
cat >"$HOME/agent.sh" <<'AGENT'
if [ "$WAYARI_SEAT" = builder ]; then
  echo 'export const answer = 42;' >answer.js
  git commit --quiet --all -m "Fix the answer"
fi
wayari done
AGENT
wayari serve --detach >/dev/null
trap 'wayari uninstall --data >/dev/null || wayari stop' EXIT
data=$(dirname "$(find "$HOME" -name daemon.json)")
printf '{ "agents": { "script": { "command": ["sh", "%s"] } } }\n' "$HOME/agent.sh" >"$data/settings.json"
wayari lead any --agent script >/dev/null
wayari "do" "fix the answer" --wait >/dev/null 2>&1
wayari merge fix-the-answer >/dev/null 2>&1
git show main:answer.js | grep -q 42
# Only the native parser and resolver can know this.
wayari atlas answer.js | grep -q index.js
wayari dock --print | grep -q http://127.0.0.1
wayari uninstall --data >/dev/null
trap - EXIT
[ ! -e "$data" ]
echo "ok: the tour and the main job, with $(command -v wayari)"
