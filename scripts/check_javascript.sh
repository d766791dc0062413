#!/usr/bin/env bash
# Lint and type-check every script of the pages, but for those in unchecked_javascript.txt. Add none to that list.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -x node_modules/.bin/tsc ] || npm ci --silent
unchecked=scripts/unchecked_javascript.txt

# components.js is a Jinja template that joins the others.
mapfile -t all < <(find pipeline -name '*.js' ! -name components.js)
mapfile -t checked < <(printf '%s\n' "${all[@]}" | grep -vxFf "$unchecked")
echo "JavaScript: checking ${#checked[@]} of ${#all[@]} files"
[ ${#checked[@]} -gt 0 ] || exit 0

# A page's scripts share one scope, so a name that looks unused may be another file's to use.
node_modules/.bin/oxlint --deny-warnings --deny correctness --deny eqeqeq --deny no-var --allow no-unused-vars "${checked[@]}"

# For the same reason tsc reads them all. Faults in the unchecked files are then left out.
faults=$(node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict false --target es2023 --pretty false "${all[@]}") ||
  [[ $faults == *"error TS"* ]]
! grep -vFf "$unchecked" <<<"$faults" | grep "error TS"
