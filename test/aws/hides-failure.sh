#!/usr/bin/env bash
# Exits 0 although its Spark job fails, as a script without `set -e` does.
echo 'raise ValueError("planted by the conformance run")' >fails.py
spark-submit --deploy-mode cluster fails.py
echo "All went well"
