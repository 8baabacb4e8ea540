# shellcheck shell=bash
# Loads Ebbgate, and perhaps Limitador, in turns with wrk on loopback. Prints the medians.
# BENCH_ROUNDS and BENCH_SECONDS set the length, and BENCH_ONLY is a pattern for the rows to run.

bench_rows=() bench_redis=

# Usage: api METHOD URL BODY
api() { curl --silent --show-error --fail-with-body --request "$1" "$2" --header "Authorization: Bearer $token" --data "$3"; }

# Three limits, per key, address and user, for each of TENANTS tenants; and at least 100 keys.
# Usage: prepare URL KEY_FILE ALGORITHM AMOUNT TENANTS
prepare() {
  local limits='' per number
  for per in key ip user; do
    limits+="${limits:+,}{\"name\":\"$per\",\"per\":[\"$per\"],\"algorithm\":\"$3\",\"limit\":$4,\"window\":\"1m\"}"
  done
  api PUT "$1/v1/plans/$2" "{\"limits\":[$limits]}" >/dev/null
  for ((number = 0; number < ($5 > 100 ? $5 : 100); number++)); do
    ((number >= $5)) || api PUT "$1/v1/tenants/$2-$number" "{\"name\":\"Bench\",\"plan\":\"$2\"}" >/dev/null
    api POST "$1/v1/tenants/$2-$((number % $5))/keys" '{"name":"Bench"}' | grep -o 'ebb_[[:alnum:]]*'
  done >"$scratch/$2.keys"
}

# Usage: row TITLE KIND KEY_FILE CONNECTIONS, for the server at $url with the process id $pid
row() { [[ ! $1 =~ ${BENCH_ONLY:-.} ]] || bench_rows+=("$1|$2|$3|$4|$url|$pid|$token"); }

# Usage: bench_ebbgate BINARY STORE [OPTION]
bench_ebbgate() {
  local folder=--data-dir=$scratch/$2 port algorithm
  port=$(free_port)
  launch "ebbgate-$2" 'is running' "$1" serve "$folder" "--listen=127.0.0.1:$port" "${@:3}"
  url=http://127.0.0.1:$port pid=$! token=$("$1" token create "$folder" --role=admin --name=Bench)

  for algorithm in fixed_window sliding_window token_bucket; do
    prepare "$url" "$2-$algorithm" "$algorithm" 1000000000 1
    row "Ebbgate $2: ${algorithm/_/ }" check "$2-$algorithm" 64
  done
  local plain=$2-fixed_window
  prepare "$url" "$2-many" fixed_window 1000000000 1000
  prepare "$url" "$2-refusing" fixed_window 1 1
  local roomy='"limit":1000000000,"window":"1h"'
  api PUT "$url/v1/tenants/t1" '{"name":"Logins","login_limits":[{"name":"both","per":["account","ip"],'"$roomy"'},
    {"name":"account","per":["account"],'"$roomy"'},{"name":"ip","per":["ip"],'"$roomy"'}]}' >/dev/null
  row "Ebbgate $2: 1,000 tenants" check "$2-many" 64
  row "Ebbgate $2: one hot counter" hot "$plain" 64
  row "Ebbgate $2: all refused" check "$2-refusing" 64
  row "Ebbgate $2: forward-auth" gateway "$plain" 64
  row "Ebbgate $2: reserve, settle" reserve "$2-sliding_window" 64
  row "Ebbgate $2: login attempts" login "$plain" 64
  row "Ebbgate $2: batches of 100" batch "$plain" 8
  row "Ebbgate $2: one connection" check "$plain" 1
}

# Usage: bench_limitador BINARY STORE [URL]
bench_limitador() {
  # It watches its file, and would lose its limits if another's were written over them.
  local port per limits=$scratch/limitador-$2/limits.yaml
  port=$(free_port)
  mkdir "${limits%/*}"
  for per in key ip user; do
    printf -- "- {namespace: t1, name: %s, max_value: 1000000000, seconds: 60, conditions: [], variables: [\"descriptors[0].%s\"]}\n" "$per" "$per"
  done >"$limits"
  "$1" --http-ip 127.0.0.1 --http-port "$port" --rls-ip 127.0.0.1 --rls-port "$(free_port)" "$limits" "${@:2}" >/dev/null 2>&1 &
  server_pids+=($!)
  url=http://127.0.0.1:$port pid=$!
  curl --silent --fail --retry 10 --retry-connrefused --retry-delay 1 "$url/limits/t1" | grep -q max_value || fail "Limitador did not start"
  row "Limitador $2: fixed window" limitador redis-fixed_window 64
  row "Limitador $2: one connection" limitador redis-fixed_window 1
}

# In clock ticks.
cpu_time() { awk '{ ticks += $14 + $15 } END { print ticks }' "/proc/$1/stat" "/proc/$redis_pid/stat"; }

# Prints the title, decisions a second, p50, p99, CPU per decision, and the share that was not 200.
measure() {
  local title kind keys connections before result
  IFS='|' read -r title kind keys connections url pid token <<<"$1"
  redis-cli -u "$bench_redis" flushall >/dev/null
  before=$(cpu_time "$pid")
  result=$(wrk --threads 1 --connections "$connections" --duration "${BENCH_SECONDS:-2}" --script scripts/bench.lua "$url" -- "$kind" "$token" "$scratch/$keys.keys" | grep ^result)
  awk -v title="$title" -v each="$([[ $kind == batch ]] && echo 100 || echo 1)" -v ticks=$(($(cpu_time "$pid") - before)) -v hz="$(getconf CLK_TCK)" \
    '{ print title "|" $2 * each * 1e6 / $3 "|" $4 / 1000 "|" $5 / 1000 "|" ticks / hz * 1e6 / ($2 * each) "|" 100 * $6 / $2 }' <<<"$result"
}

# Usage: median TITLE COLUMN
median() { grep -F "$1|" "$scratch/results" | cut -d'|' -f"$2" | sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

# Usage: bench EBBGATE [LIMITADOR]
bench() {
  provide npm npm nodejs
  provide curl curl curl
  provide wrk wrk wrk
  provide redis-server redis-server redis-server
  make_scratch
  start_store redis-server bench_redis
  redis_pid=$!
  say "Preparing tenants and keys"
  bench_ebbgate "$1" redis "--redis-url=$bench_redis"
  bench_ebbgate "$1" embedded
  if [[ ${2:-} ]]; then
    bench_limitador "$2" redis "$bench_redis"
    bench_limitador "$2" redis_cached "$bench_redis"
    bench_limitador "$2" memory
  fi

  local round entry
  for ((round = 1; round <= ${BENCH_ROUNDS:-3}; round++)); do
    say "Round $round"
    for entry in "${bench_rows[@]}"; do measure "$entry"; done >>"$scratch/results"
  done
  printf '| Load | Decisions/s | p50, ms | p99, ms | CPU each, µs | Not 200 |\n|---|--:|--:|--:|--:|--:|\n'
  for entry in "${bench_rows[@]%%|*}"; do
    printf '| %s | %.0f | %.2f | %.2f | %.1f | %.0f%% |\n' "$entry" "$(median "$entry" 2)" "$(median "$entry" 3)" "$(median "$entry" 4)" "$(median "$entry" 5)" "$(median "$entry" 6)"
  done
}

# Usage: bench_fleet EBBGATE [TRACE]
bench_fleet() {
  provide npm npm nodejs
  cargo build --locked --release --package ebbgate-client --example fleet >&2
  make_scratch
  local port folder=--data-dir=$scratch/data
  port=$(free_port)
  launch ebbgate 'is running' "$1" serve "$folder" "--listen=127.0.0.1:$port"
  EBBGATE_URL=http://127.0.0.1:$port EBBGATE_TOKEN=$("$1" token create "$folder" --role=admin --name=Bench) "${1%/*}/examples/fleet" "${@:2}"
}
