#!/usr/bin/env bash
# The ratios at the head of docs/speed.md, but for `topics` with the encoder, whose peer alone takes minutes.
# Run it from the project's root on a quiet machine, with the packages that docs/speed.md names.
set -euo pipefail
speed=(python ../shared/bench/speed)

"${RELABEL_BIN:-target/release/relabel}" encoders install
echo "A default job, beside lame-e5"
"${speed[@]}" reviews intents --peer lame-e5 --runs 1
echo "The encoder, beside ONNX Runtime"
PYTHONPATH=../shared/bench python -m benches.embeddings.throughput --share 0.25
echo "encoder: none, beside paper-words"
"${speed[@]}" reviews intents topics --options '{"encoder": "none"}' --runs 9
echo "tpa, beside paper-words"
"${speed[@]}" reviews intents topics --method tpa --runs 9
