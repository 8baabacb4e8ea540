# shellcheck shell=bash
# Starts Redis, Valkey and PostgreSQL on free loopback ports for the tests, and stops them on exit.

server_pids=()

free_port() {
  node -e 'const s = require("net").createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close() })'
}

stop_servers() {
  # To PostgreSQL, SIGINT means not to wait for clients.
  kill -INT "${server_pids[@]}" 2>/dev/null || true
  wait "${server_pids[@]}" 2>/dev/null || true
  rm -rf "$scratch"
}

make_scratch() {
  scratch=$(mktemp -d)
  trap stop_servers EXIT
}

# Usage: launch NAME READY_TEXT COMMAND...
launch() {
  local log=$scratch/$1.log deadline=$((SECONDS + 30))
  : >"$log"
  (cd "$scratch" && exec "${@:3}") >"$log" 2>&1 &
  server_pids+=($!)
  while ((SECONDS < deadline)); do
    grep -q "$2" "$log" && return
    kill -0 $! 2>/dev/null || break
    sleep 0.005 # Short, because a benchmark times this.
  done
  cat "$log" >&2
  fail "$1 did not start"
}

# Usage: start_store PROGRAM VARIABLE
start_store() {
  local port
  port=$(free_port)
  launch "$1" 'Ready to accept' "$1" --bind 127.0.0.1 --port "$port" --save '' --dir "$scratch"
  export "$2=redis://127.0.0.1:$port"
}

start_postgres() {
  local port as_user=()
  port=$(free_port)
  mkdir "$scratch/postgres"
  if ((EUID == 0)); then
    chmod 711 "$scratch"
    chown nobody "$scratch/postgres"
    as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
  (cd "$scratch" && "${as_user[@]}" initdb --pgdata postgres --username ebbgate --auth trust --encoding UTF8 --no-locale --no-sync >/dev/null)
  launch postgres 'ready to accept connections' "${as_user[@]}" postgres -D postgres -h 127.0.0.1 -p "$port" -k '' -F -N 300
  export EBBGATE_TEST_POSTGRES=postgres://ebbgate@127.0.0.1:$port/postgres
}

start_servers() {
  provide npm npm nodejs
  provide redis-server redis-server redis-server
  provide valkey-server valkey-server valkey-server
  provide_postgres
  say "Starting Redis, Valkey and PostgreSQL"
  make_scratch
  start_store redis-server EBBGATE_TEST_REDIS
  start_store valkey-server EBBGATE_TEST_VALKEY
  start_postgres
}
