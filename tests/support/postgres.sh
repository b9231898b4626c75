#!/usr/bin/env bash
# Runs a command beside a PostgreSQL server of its own on loopback, which PRL_RS_POSTGRES names.
# For example: tests/support/postgres.sh make test
set -euo pipefail
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$programs/initdb" ] || programs=$(dirname "$(command -v initdb)")
folder=$(mktemp -d)
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
password=$(python3 -c 'import secrets; print(secrets.token_hex())')
echo "$password" >"$folder/password"

# The server refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
    chown -R postgres "$folder"
    as_owner=(runuser -u postgres --)
fi
server() { (cd "$folder" && ${as_owner[@]+"${as_owner[@]}"} "$programs/$1" -D data "${@:2}" >/dev/null); }
trap 'server pg_ctl stop -m immediate || true; rm -rf "$folder"' EXIT

server initdb --username tester --pwfile password --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync
server pg_ctl start --wait --log log -o "-h 127.0.0.1 -p $port -k '' -F"
PRL_RS_POSTGRES="postgresql://tester:$password@127.0.0.1:$port/postgres" "$@"
