#!/usr/bin/env bash
# Stands for a flaky service: it turns down the first request of each run, and answers the next.
set -euo pipefail
data=$1
mkdir -p "$data"

if [[ ! -e $data/rates.asked ]]; then
  touch "$data/rates.asked"
  echo "Error: the rates service is busy, try again" >&2
  exit 1
fi

printf '%s\n' USD,1 EUR,1.08 GBP,1.27 BRL,0.18 SGD,0.74 | tee "$data/rates.csv"
