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
  show_answers "$url/v1/jobs/$job"
}

# Each review's id and its own label.
truths() { sed -E 's/^\{"id": "([^"]*)".*"truth": "([^"]*)".*/\1,\2/' "$reviews"; }

count_right() { call "$1/results" --header 'Accept: text/csv' | cut -d , -f 1,2 | grep -cxFf <(truths); }

show_answers() {
  local asked answers
  echo
  echo "Now the job asks ten questions at a time, and those labels stand in for the person who answers:"
  echo "   0 answers: $(count_right "$1") of $(grep -c . "$reviews") labels are right"
  for asked in 10 20 30 40 50; do
    answers=$(call "$1/questions?size=10" | grep -o '{"id":"[^"]*"' | cut -d '"' -f 4 |
      while read -r id; do truths | grep "^$id,"; done | sed -E 's/(.*),(.*)/{"id": "\1", "label": "\2"}/' |
      paste -s -d , -) || return
    call "$1/answers" --header 'Content-Type: application/json' --header 'Prefer: wait=30' \
      --data "{\"answers\": [$answers]}" >/dev/null || return
    echo "  $asked answers: $(count_right "$1")"
  done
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
