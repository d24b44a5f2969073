#!/usr/bin/env bash
# Sends a file of documents and scores, and prints the rows whose label changed, as CSV. Needs curl and jq.
#
#   examples/curl.sh examples/reviews.jsonl
set -euo pipefail

call() {
  local path=$1
  shift
  curl --silent --show-error --fail-with-body --header "Authorization: Bearer ${RELABEL_KEY:-}" "$@" \
    "${RELABEL_URL:-http://127.0.0.1:8080}$path"
}

stop() {
  echo "$1" >&2
  exit 1
}

job=$(call /v1/jobs --form "file=@${1:?name a CSV, xlsx, Parquet or JSON Lines file}") || stop "$job"
id=$(jq --raw-output .id <<<"$job")
while [[ $(jq --raw-output .status <<<"$job") =~ queued|running ]]; do
  job=$(call "/v1/jobs/$id" --header 'Prefer: wait=60') || stop "$job"
done
[[ $(jq --raw-output .status <<<"$job") = succeeded ]] || stop "$job"

call "/v1/jobs/$id/results?changed=true" --header 'Accept: text/csv'
