#!/usr/bin/env bash
# Installs PySpark under .cache/, runs this pipeline on a copy in a temporary folder, and checks it.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
if ! "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version >/dev/null 2>&1; then
  echo 'Spark needs Java 8, 11 or 17, and none was found.' >&2
  exit 2
fi
PATH=$("$root/scripts/venv.sh" pyspark==3.5.10):$PATH
# The example runs on the Spark just installed, whatever else this machine is set up for.
unset SPARK_HOME SPARK_CONF_DIR PYSPARK_PYTHON PYSPARK_DRIVER_PYTHON
export HADOOP_CONF_DIR=$root/examples/spark

copy=$(mktemp -d)
cp -R "$root/examples/spark/stepwell.yaml" "$root/examples/spark/jobs" "$copy"
trap 'echo "The run and its logs are kept in $copy" >&2' ERR

day=2027-01-01
node "$root/dist/cli.js" run --local -f "$copy/stepwell.yaml" --time $day --param "lake=$copy/lake"
python "$root/examples/spark/check.py" "$copy/lake" $day
rm -rf "$copy"
