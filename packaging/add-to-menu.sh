#!/bin/sh
# Adds Foldwise, from the folder that this script is in, to the current user's applications menu.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps"
cp "$here/foldwise.svg" "$data/icons/hicolor/scalable/apps/"
# A desktop entry escapes these characters twice: once as an argument, and once as a string.
program=$(printf '%s' "$here/foldwise" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
  grep -v '^Exec=' "$here/foldwise.desktop"
  printf 'Exec="%s" %%f\n' "$program"
} > "$data/applications/foldwise.desktop"
echo "Foldwise is in the applications menu. Run this again if you move its folder."
