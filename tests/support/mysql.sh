#!/usr/bin/env bash
# Runs a command beside a MySQL server of its own on loopback, which PRL_RS_MYSQL_PORT names.
set -euo pipefail
folder=$(mktemp -d)
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
password=$(python3 -c 'import secrets; print(secrets.token_hex())')
cat >"$folder/start.sql" <<SQL
CREATE DATABASE tests;
CREATE USER 'tester'@'127.0.0.1' IDENTIFIED BY '$password';
GRANT ALL ON tests.* TO 'tester'@'127.0.0.1';
SQL

server=(mysqld --no-defaults --user="$(id -un)" --datadir="$folder/data" --log-error="$folder/server.log")
"${server[@]}" --initialize
"${server[@]}" --bind-address=127.0.0.1 --port="$port" --socket="$folder/socket" --mysqlx=OFF \
    --skip-name-resolve --skip-log-bin --init-file="$folder/start.sql" &
process=$!
trap 'kill "$process" || true; wait; rm -rf "$folder"' EXIT
until grep -q 'ready for connections' "$folder/server.log"; do
    kill -0 "$process" || { cat "$folder/server.log"; exit 1; }
    sleep 0.2
done
PRL_RS_MYSQL_PORT=$port PRL_RS_MYSQL_PASSWORD=$password "$@"
