#!/usr/bin/env bash
set -euo pipefail
day=$1
region=$2

echo "Ingesting $day for $region"
