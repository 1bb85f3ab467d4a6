/** Sets `real` to the command of the same name that comes later on the PATH. */
const FIND_REAL = `#!/usr/bin/env bash
real=
while IFS= read -r candidate; do
  if [[ $candidate -ef $0 ]]; then real=; else real=\${real:-$candidate}; fi
done < <(type -aP "\${0##*/}")
`;

/** Copies a file to or from the local bucket, and leaves everything else to the real CLI. */
export const AWS = `${FIND_REAL}
paths=() ours=
for word in "\${@:3}"; do
  case $word in
    "s3://$STEPWELL_BUCKET"/*) ours=1 paths+=("$STEPWELL_BUCKET_DIR/\${word#s3://*/}") ;;
    --*) ;;
    *) paths+=("$word") ;;
  esac
done
if [[ $1 == s3 && $2 == cp && $ours ]]; then
  from=\${paths[0]} to=\${paths[1]}
  [[ $to == - ]] && exec cat -- "$from"
  [[ -d $to || $to == */ ]] && to=$to/\${from##*/}
  # As in S3, a reader finds the whole object or none.
  mkdir -p -- "$(dirname -- "$to")" && cat -- "$from" >"$to.$$" && exec mv -- "$to.$$" "$to"
  rm -f -- "$to.$$"
  exit 1
fi
[[ $real ]] && exec "$real" "$@"
echo 'aws: command not found. Install the AWS CLI to run this stage here' >&2
exit 127
`;

/** Runs on a local Spark what was written for YARN. */
export const SPARK_SUBMIT = `${FIND_REAL}
[[ ! $real && -x $SPARK_HOME/bin/spark-submit ]] && real=$SPARK_HOME/bin/spark-submit
if [[ ! $real ]]; then
  echo 'spark-submit: command not found. Install Spark (pip install pyspark) to run this stage here' >&2
  exit 127
fi
# A Spark that is set up for YARN, as on an edge node, takes the command as it is.
grep -qsE '^ *spark.master[[:space:]=]+yarn' "\${SPARK_CONF_DIR:-$SPARK_HOME/conf}/spark-defaults.conf" && exec "$real" "$@"
words=() cluster= files=()
while [[ $1 == -* ]]; do
  case $1 in
    --*=*) flag=\${1%%=*} value=\${1#*=}; shift ;;
    -v | -h | --verbose | --version | --help | --supervise | --load-spark-defaults) words+=("$1"); shift; continue ;;
    *) flag=$1 value=$2; shift; shift ;;
  esac
  case "$flag $value" in
    '--deploy-mode cluster' | '--conf spark.submit.deployMode=cluster') cluster=1 ;;
    '--master yarn' | '--conf spark.master=yarn') ;;
    *) words+=("$flag" "$value") ;;
  esac
  [[ $flag == --files ]] && IFS=, read -ra files <<<"$value"
done
# YARN gives a cluster-mode driver each of its files under its bare name.
for file in "\${files[@]}"; do
  [[ $cluster && -f $file && ! -e \${file##*/} ]] && cp -- "$file" .
done
for word; do
  # YARN's launch script takes one level of escapes off the arguments of a cluster-mode driver.
  if [[ $cluster && $word == *\\\\* ]]; then
    rest=$word word=
    while [[ $rest == *\\\\* ]]; do
      word+=\${rest%%\\\\*} rest=\${rest#*\\\\}
      case $rest in
        $'\\n'*) rest=\${rest:1} ;;
        \\\\* | '\`'*) word+=\${rest:0:1} rest=\${rest:1} ;;
        *) word+=\\\\ ;;
      esac
    done
    word+=$rest
  fi
  words+=("$word")
done
# Spark would listen on the network, and on a laptop it often picks an address that is gone.
export SPARK_LOCAL_IP=\${SPARK_LOCAL_IP:-127.0.0.1}
exec "$real" "\${words[@]}"
`;
