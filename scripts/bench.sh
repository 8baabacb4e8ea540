# shellcheck shell=bash
# Loads Ebbgate, and perhaps Limitador, in turns with wrk on loopback. Prints the medians.
# BENCH_ROUNDS and BENCH_SECONDS set the length, and BENCH_ONLY is a pattern for the rows to run.

bench_rows=() bench_redis='' seconds=${BENCH_SECONDS:-2}

# Usage: api METHOD URL BODY
api() { curl --silent --show-error --fail-with-body --request "$1" "$2" --header "Authorization: Bearer $token" --data "$3"; }

# Makes the first administrator, and keeps their session. Usage: set_up LOG
set_up() {
  curl --silent --fail --cookie-jar "$scratch/${url##*:}.cookies" "$url/setup" --data "$(grep -o 'token=.*' "$1")" \
    --data 'email=admin@example.com&password=correct horse battery&again=correct horse battery'
}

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

# For the server at $url with the process id $pid. BESIDE is a function that runs during the load.
# Usage: row TITLE KIND KEY_FILE CONNECTIONS [BESIDE]
row() { [[ ! $1 =~ ${BENCH_ONLY:-.} ]] || bench_rows+=("$1|$2|$3|$4|$url|$pid|$token|${5:-true}"); }

# What 50 open overviews ask for, which is 100 answers a second.
dashboards() { curl --silent --fail --rate 100/s --cookie "$scratch/${url##*:}.cookies" "$url/live/overview?range=24h#[1-$((100 * seconds))]" >/dev/null; }

# One after another, for as long as the load lasts.
retention_checks() {
  local until=$((${EPOCHREALTIME/./} + seconds * 1000000))
  while ((${EPOCHREALTIME/./} < until)); do api POST "$url/v1/privacy/checks" '' >/dev/null; done
}

# Usage: over_admission TITLE URL BODY. Sends 200 checks at once against a limit of 20, five times.
over_admission() {
  local round admitted=()
  for round in {1..5}; do
    admitted+=("$(curl --silent --parallel --parallel-immediate --parallel-max 200 --write-out '\n%{http_code}\n' --header "Authorization: Bearer $token" \
      --json "${3/WHO/user-$round}" "$2#[1-200]" 2>/dev/null | grep --count '^200$')")
  done
  echo "| $1 | ${admitted[*]} |" >>"$scratch/admitted"
}

# Usage: bench_ebbgate BINARY STORE [OPTION]
bench_ebbgate() {
  local folder=--data-dir=$scratch/$2 port algorithm
  port=$(free_port)
  launch "ebbgate-$2" 'token=' "$1" serve "$folder" "--listen=127.0.0.1:$port" "${@:3}"
  url=http://127.0.0.1:$port pid=$! token=$("$1" token create "$folder" --role=admin --name=Bench)
  set_up "$scratch/ebbgate-$2.log"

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
  row "Ebbgate $2: beside 50 dashboards" check "$plain" 64 dashboards
  row "Ebbgate $2: beside retention checks" check "$plain" 64 retention_checks

  api PUT "$url/v1/tenants/tight" '{"name":"Tight","limits":[{"name":"user","per":["user"],"algorithm":"fixed_window","limit":20,"window":"1d"}]}' >/dev/null
  over_admission "Ebbgate $2" "$url/v1/check" '{"tenant":"tight","user":"WHO"}'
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
  echo '- {namespace: tight, max_value: 20, seconds: 86400, conditions: [], variables: ["descriptors[0].user"]}' >>"$limits"
  "$1" --http-ip 127.0.0.1 --http-port "$port" --rls-ip 127.0.0.1 --rls-port "$(free_port)" "$limits" "${@:2}" >/dev/null 2>&1 &
  server_pids+=($!)
  url=http://127.0.0.1:$port pid=$!
  curl --silent --fail --retry 10 --retry-connrefused --retry-delay 1 "$url/limits/t1" | grep -q max_value || fail "Limitador did not start"
  row "Limitador $2: fixed window" limitador redis-fixed_window 64
  row "Limitador $2: one connection" limitador redis-fixed_window 1
  over_admission "Limitador $2" "$url/check_and_report" '{"namespace":"tight","delta":1,"values":{"user":"WHO-'"$2"'"}}'
}

# In clock ticks.
cpu_time() { awk '{ ticks += $14 + $15 } END { print ticks }' "/proc/$1/stat" "/proc/$redis_pid/stat"; }

# Usage: redis_info FIELD
redis_info() { redis-cli -u "$bench_redis" info | grep --only-matching "\b$1[:=][0-9]*" | tr -dc 0-9 || echo 0; }

# Prints the title, decisions a second, p50, p99, CPU per decision, the share that was not 200, and
# Redis's bytes for each key.
measure() {
  local title kind keys connections beside before result empty
  IFS='|' read -r title kind keys connections url pid token beside <<<"$1"
  redis-cli -u "$bench_redis" flushall >/dev/null
  empty=$(redis_info used_memory) before=$(cpu_time "$pid")
  $beside &
  result=$(wrk --threads 1 --connections "$connections" --duration "$seconds" --script scripts/bench.lua "$url" -- "$kind" "$token" "$scratch/$keys.keys" | grep ^result)
  wait $!
  awk -v title="$title" -v each="$([[ $kind == batch ]] && echo 100 || echo 1)" -v ticks=$(($(cpu_time "$pid") - before)) -v hz="$(getconf CLK_TCK)" \
    -v bytes=$(($(redis_info used_memory) - empty)) -v keys="$(redis_info keys)" -v OFS='|' \
    '{ print title, $2 * each * 1e6 / $3, $4 / 1000, $5 / 1000, ticks / hz * 1e6 / ($2 * each), 100 * $6 / $2, (keys > 1000 ? bytes / keys : 0) }' <<<"$result"
}

# Usage: column TITLE COLUMN. One value for each round.
column() { grep -F "$1|" "$scratch/results" | cut -d'|' -f"$2"; }

median() { sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

# Usage: ratio WHAT COLUMN TITLE OTHER_TITLE. Each round is compared with itself.
ratio() {
  grep -qF "$3|" "$scratch/results" && grep -qF "$4|" "$scratch/results" || return 0
  printf '| %s | %s | %s | %.2f |\n' "$1" "$3" "$4" "$(paste <(column "$3" "$2") <(column "$4" "$2") | awk '{ print $1 / $2 }' | median)"
}

report() {
  local title store index values
  printf '| Load | Decisions/s | p50, ms | p99, ms | CPU each, µs | Not 200 | Bytes a key |\n|---|--:|--:|--:|--:|--:|--:|\n'
  for title in "${bench_rows[@]%%|*}"; do
    mapfile -t values < <(for index in {2..7}; do column "$title" "$index" | median; done)
    printf '| %s | %.0f | %.2f | %.2f | %.1f | %.0f%% | %.0f |\n' "$title" "${values[@]}"
  done

  local redis='Ebbgate redis: fixed window' peer='Limitador redis: fixed window'
  printf '\n| Ratio | Of | To | Median |\n|---|---|---|--:|\n'
  ratio Decisions 2 "$redis" "$peer"
  ratio Decisions 2 'Ebbgate redis: 1,000 tenants' "$peer"
  ratio p99 4 "$redis" "$peer"
  ratio Bytes 7 "$redis" "$peer"
  ratio Decisions 2 "$redis" 'Limitador redis_cached: fixed window'
  ratio p50 3 'Ebbgate redis: one connection' 'Limitador redis: one connection'
  ratio Decisions 2 'Ebbgate embedded: fixed window' 'Limitador memory: fixed window'
  for store in redis embedded; do
    ratio Decisions 2 "Ebbgate $store: batches of 100" "$peer"
    for title in '50 dashboards' 'retention checks'; do
      ratio Decisions 2 "Ebbgate $store: beside $title" "Ebbgate $store: fixed window"
    done
    for title in 'sliding window' 'token bucket' 'one hot counter' 'all refused' forward-auth 'reserve, settle' 'login attempts'; do
      ratio CPU 5 "Ebbgate $store: $title" "Ebbgate $store: fixed window"
    done
  done
  printf '\n| Server | Admitted of 200 at once, against a limit of 20 |\n|---|---|\n'
  cat "$scratch/admitted"
}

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

  # Shuffled, so that no row gains or loses by its place in the round.
  local round entry shuffled
  for ((round = 1; round <= ${BENCH_ROUNDS:-3}; round++)); do
    say "Round $round"
    mapfile -t shuffled < <(shuf --echo "${bench_rows[@]}")
    for entry in "${shuffled[@]}"; do measure "$entry"; done >>"$scratch/results"
  done
  report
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

# A flood of addresses that never repeat, on both stores. Prints memory each minute.
# Usage: soak EBBGATE [MINUTES]
soak() {
  provide npm npm nodejs
  provide wrk wrk wrk
  provide redis-server redis-server redis-server
  make_scratch
  start_store redis-server bench_redis
  local store port pids=() loads=() minute
  for store in redis embedded; do
    port=$(free_port)
    url=http://127.0.0.1:$port
    [[ $store == embedded ]] || export EBBGATE_REDIS_URL=$bench_redis
    launch "$store" 'is running' "$1" serve "--data-dir=$scratch/$store" "--listen=127.0.0.1:$port"
    unset EBBGATE_REDIS_URL
    pids+=($!) token=$("$1" token create "--data-dir=$scratch/$store" --role=admin --name=Soak)
    api PUT "$url/v1/tenants/flooded" '{"name":"Flooded","limits":[{"name":"ip","per":["ip"],"limit":50,"window":"1d"}]}' >/dev/null
    : >"$scratch/none"
    wrk --threads 1 --connections 1 --duration "${2:-10}m" --script scripts/bench.lua "$url" -- flood "$token" "$scratch/none" >"$scratch/$store.load" &
    loads+=($!) server_pids+=($!)
  done
  printf '| Minute | Node on Redis, MB | Redis, MB | Embedded node, MB |\n|--:|--:|--:|--:|\n'
  for ((minute = 1; minute <= ${2:-10}; minute++)); do
    sleep 60
    printf '| %d | %d | %d | %d |\n' $minute $(($(ps -o rss= "${pids[0]}") / 1024)) $(($(redis_info used_memory) >> 20)) $(($(ps -o rss= "${pids[1]}") / 1024))
  done
  wait "${loads[@]}"
  awk '/^result/ { print FILENAME ": " 100 * $2 " addresses, and " $6 " failed batches" }' "$scratch"/*.load | sed 's|.*/||'
}
