# shellcheck shell=bash
# Times each job on an installation of 1,000 tenants and on one of 10,000, in turns. Prints the medians.

sizes=(1000 10000)
declare -A scale_ports scale_pids scale_tokens scale_redis

# Makes the installation with this many tenants the one that the other functions mean.
turn_to() {
  size=$1 url=http://127.0.0.1:${scale_ports[$1]} token=${scale_tokens[$1]} folder=$scratch/$store-$1
  storage=("--data-dir=$folder" "--store=other=${scale_redis[other]}")
  [[ $store == embedded ]] || storage+=("--redis-url=${scale_redis[$1]}")
}

# Usage: note TITLE, with seconds on each line of the input
note() { awk -v row="$1|$store $size" '{ print row "|" 1000 * $1 }' >>"$scratch/results"; }

# Usage: timed TITLE COMMAND...
timed() {
  local began=${EPOCHREALTIME/./}
  "${@:2}" >/dev/null
  echo "$((${EPOCHREALTIME/./} - began))e-6" | note "$1"
}

# Usage: request TITLE METHOD PATH [BODY]
request() {
  curl --silent --show-error --fail --request "$2" "$url$3" --header "Authorization: Bearer $token" --data-binary "${4:-}" \
    --cookie "$scratch/${url##*:}.cookies" --write-out '%{stderr}%{time_total}\n' 2>&1 >/dev/null | note "$1"
}

start_node() {
  launch "$store-$size" 'is running' "$ebbgate" serve "${storage[@]}" "--listen=${url#http://}"
  scale_pids[$size]=$!
}

stop_node() {
  kill "${scale_pids[$size]}"
  wait "${scale_pids[$size]}"
}

# 1,000 checks, each from a new address but for every twentieth. Usage: batch NUMBER
batch() {
  awk -v first=$((1000 * $1)) -v keys=$((10 * size)) 'BEGIN {
    for (i = first; i < first + 1000; i++) {
      n = i - (i % 20 == 1)
      printf "%s{\"key\":\"imported-key-%d\",\"ip\":\"10.%d.%d.%d\"}", i == first ? "{\"checks\":[" : ",", n % keys, n / 65536, n / 256 % 256, n % 256
    }
    print "]}"
  }'
}

# Usage: plan AMOUNT
plan() { echo '{"limits":[{"name":"key","per":["key"],"limit":'"$1"',"window":"1h"},{"name":"ip","per":["ip"],"limit":1,"window":"1h"}]}'; }

# Ten keys for each tenant, in files of 10,000.
import_keys() {
  local first
  for ((first = 0; first < 10 * size; first += 10000)); do
    seq $first $((first + 9999)) | awk 'BEGIN { print "tenant,plan,key" } { print "t" int($1 / 10) ",p,imported-key-" $1 }' |
      curl --silent --show-error --fail "$url/v1/import" --header "Authorization: Bearer $token" --data-binary @-
  done
}

fill() {
  local number
  start_node
  set_up "$folder.log"
  api PUT "$url/v1/plans/p" "$(plan 1000)" >/dev/null
  timed 'Importing all keys' import_keys
  for ((number = 0; number < size * 9 / 100; number++)); do api POST "$url/v1/check/batch" "$(batch $number)" >/dev/null; done
}

# Usage: quick_jobs ROUND
quick_jobs() {
  request 'A batch of 1,000 checks' POST /v1/check/batch "$(batch $((size / 10 + $1)))"
  request 'The overview' GET '/#[1-5]'
  request 'The list of tenants' GET '/tenants#[1-5]'
  request 'A search that finds no tenant' GET '/tenants?search=zzz#[1-5]'
  request "A tenant's page" GET '/tenants/t5#[1-5]'
  request 'The list of denials' GET '/denials#[1-5]'
  request 'The privacy page' GET '/privacy#[1-5]'
  request 'The stores page' GET '/stores#[1-5]'
  request 'The audit log' GET '/audit#[1-5]'
  request 'Editing a tenant' PUT /v1/tenants/t5 "{\"name\":\"Name $1\",\"plan\":\"p\"}"
  request 'Editing the plan that all are on' PUT /v1/plans/p "$(plan $((1000 + $1)))"
}

# Usage: long_jobs ROUND
long_jobs() {
  request 'A retention check' POST /v1/privacy/checks
  request 'Erasing an address from all tenants' POST /v1/privacy/erase "{\"ip\":\"10.0.0.$1\",\"reference\":\"R$1\"}"
  request 'Moving a tenant' PATCH "/v1/tenants/t1$1/privacy" '{"store":"other"}'
  request 'The compliance report' GET /v1/privacy/report
  request 'Exporting the audit log' GET '/v1/exports/audit?format=csv'
  export EBBGATE_URL=$url EBBGATE_TOKEN=$token
  timed 'ebbgate export' "$ebbgate" export
  "$ebbgate" export >"$scratch/config.toml"
  timed 'ebbgate apply, with nothing to change' "$ebbgate" apply "$scratch/config.toml"
  timed 'ebbgate backup' "$ebbgate" backup "$scratch/backup" "${storage[@]}"
  timed 'ebbgate restore' "$ebbgate" restore "$scratch/backup" "--data-dir=$scratch/restored"
  rm -r "$scratch/backup" "$scratch/restored"
  echo "Resident memory in MB|$store $size|$(($(ps -o rss= "${scale_pids[$size]}") / 1024))" >>"$scratch/results"
  stop_node
  timed Starting start_node
}

# Usage: in_turns ROUNDS FUNCTION
in_turns() {
  local round each
  for ((round = 1; round <= $1; round++)); do
    for each in "${sizes[@]}"; do
      turn_to "$each"
      "$2" $round
    done
  done
}

report_scale() {
  local title small large
  printf '| Milliseconds | Embedded: 1,000 | 10,000 | Growth | Redis: 1,000 | 10,000 | Growth |\n|---|--:|--:|--:|--:|--:|--:|\n'
  cut -d'|' -f1 "$scratch/results" | awk '!seen[$0]++' | while read -r title; do
    printf '| %s |' "$title"
    for store in embedded redis; do
      small=$(column "$title|$store ${sizes[0]}" 3 | median) large=$(column "$title|$store ${sizes[1]}" 3 | median)
      awk -v small="$small" -v large="$large" 'BEGIN { printf " %.1f | %.1f | %.1f |", small, large, large / small }'
    done
    echo
  done
}

# Usage: bench_scale EBBGATE
bench_scale() {
  provide npm npm nodejs
  provide curl curl curl
  provide redis-server redis-server redis-server
  make_scratch
  local ebbgate=$1 store each
  for each in "${sizes[@]}" other; do
    start_store redis-server bench_redis
    scale_redis[$each]=$bench_redis
  done
  for store in embedded redis; do
    say "On the $store store"
    for each in "${sizes[@]}"; do
      scale_ports[$each]=$(free_port)
      scale_tokens[$each]=$("$ebbgate" token create "--data-dir=$scratch/$store-$each" --role=admin --name=Bench 2>/dev/null)
    done
    in_turns 1 fill
    in_turns 25 quick_jobs
    in_turns "${BENCH_ROUNDS:-3}" long_jobs
    in_turns 1 stop_node
  done
  report_scale
}
