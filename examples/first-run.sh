#!/usr/bin/env bash
# What `make run` does once it has built the service. Usage: first-run.sh BINARY ADDRESS
set -euo pipefail
binary=$1
url="http://$2"
reviews="$(dirname "$0")/reviews.jsonl"

call() { curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }

show_example() {
  local job changed
  job=$(call "$url/v1/jobs" --header 'Content-Type: application/x-ndjson' --header 'Prefer: wait=30' \
    --data-binary "@$reviews" | grep -o '"id":"[^"]*"' | head -n 1 | cut -d '"' -f 4) || return
  changed=$(call "$url/v1/jobs/$job/results?changed=true" --header 'Accept: text/csv' | tail -n +2) || return
  echo
  echo "Sent $(grep -c . "$reviews") reviews with VADER's scores as job $job."
  echo "$(grep -c . <<<"$changed") labels changed, such as:"
  head -n 5 <<<"$changed" | while IFS=, read -r id label _; do
    printf '  now %s: %s\n' "$label" "$(grep "\"id\": \"$id\"" "$reviews" | cut -d '"' -f 8)"
  done
  echo
  echo "Against the example's own labels, which the job never saw:"
  "$binary" evaluate "$reviews" --truth truth
}

if call "$url/healthz" >/dev/null 2>&1; then
  echo "Something already answers at $url. Choose another port: make run LISTEN=127.0.0.1:8081" >&2
  exit 1
fi
RELABEL_LOG__FILTER=${RELABEL_LOG__FILTER:-warn} "$binary" serve --listen "$2" &
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server"' EXIT
until call "$url/readyz" >/dev/null 2>&1; do
  kill -0 "$server" 2>/dev/null || exit 1
  sleep 0.1
done

show_example || echo "The example did not run. It sends no API key, so it is refused once a key exists." >&2
echo
echo "Serving at $url (the review page) and $url/docs (the API). Ctrl-C stops it."
wait "$server"
