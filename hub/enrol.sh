#!/bin/sh
# Makes an account for each name on a roster that has none, and prints `name,password` for it. Run it as root.
set -eu
roster=$(cat "${1:?usage: enrol.sh ROSTER}")
# Spreadsheets write a byte-order mark and carriage returns.
printf '%s\n' "$roster" | sed '1s/^\xef\xbb\xbf//' | tr -s '[:space:]' '\n' | while read -r name; do
  if [ -z "$name" ]; then
    continue
  elif getent passwd -- "$name" >/dev/null; then
    echo "$name has an account already, which is left as it is." >&2
  else
    password=$(openssl rand -hex 8)
    useradd --create-home --key HOME_MODE=0700 --shell /bin/bash -- "$name"
    printf '%s:%s\n' "$name" "$password" | chpasswd
    printf '%s,%s\n' "$name" "$password"
  fi
done
