#!/bin/bash
# The guard: runs a step's command so that its exit code is true and nothing outlives it.
#
#   guard.sh [encoded] marker=M tag=T [kind= verify= files= evidence= awake= env=K=V]... -- COMMAND...
#
# It travels inside the step's arguments: run `npm run pack:guard` after a change. It keeps to
# bash 3.2 and to the tools that an EMR node and a Mac both have.
#
# The step's own process only waits. A worker in another process group does the work, and so can
# still clean up when the step is killed outright. On the node they share <home>/<tag>/<marker>/:
#   worker, exit   the worker's process id, and then the step's exit code
#   stop           the step was told to stop
#   submitted      a command may have started YARN applications that are not known to have ended
#   run/           the working folder, the hooks and the ends of the logs; removed at the end

say() { printf 'stepwell: %s\n' "$*" >&2; }

pause() { sleep 0.05; }

# bounded SECONDS COMMAND...
bounded() {
  local ticks=$(($1 * 20)) pid
  shift
  "$@" &
  pid=$!
  while kill -0 $pid 2>/dev/null; do
    ((ticks-- > 0)) || kill -9 $pid
    pause
  done
  wait $pid
}

# ---- Logs

# Hides the values of variables named like secrets, then whatever looks like one.
mask() {
  LC_ALL=C awk 'BEGIN { for (k in ENVIRON) if (tolower(k) ~ /@SECRET_NAME@$/ && length(ENVIRON[k]) > 5) s[ENVIRON[k]] }
  { for (v in s) { o = ""; while (i = index($0, v)) { o = o substr($0, 1, i - 1) "***"; $0 = substr($0, i + length(v)) } $0 = o $0 } print }' |
    LC_ALL=C sed -E '@SECRET_PATTERNS@'
}

# Passes its input on, and keeps the end of it in a file.
keep() {
  trap '' PIPE TERM INT HUP
  { tee /dev/fd/5 5>&1 >&4 | tail -c 100000 | mask >"$1"; } 4>&1 2>/dev/null
}

# capture FOLDER: whoever then writes to FOLDER/1 and FOLDER/2 is logged, and kept.
capture() {
  mkfifo "$1/1" "$1/2"
  keep "$1/stdout" <"$1/1" &
  keep "$1/stderr" <"$1/2" >&2 &
}

# ---- Watched commands. These functions run among the user's variables, hence the prefix.

# property FILE NAME: the values of the Hadoop settings whose whole name matches a pattern.
property() {
  tr -d ' \t\r\n' 2>/dev/null <"$1" | awk '{
    while ((i = index($0, "<!--")) && (j = index(substr($0, i), "-->"))) $0 = substr($0, 1, i - 1) substr($0, i + j + 2)
    gsub(/<\/property>/, "\n"); print }' | sed -nE "/<name>$2</s/.*<value>([^<]*).*/\\1/p"
}

is_watched() {
  case ${1##*/} in
    spark-submit | spark-sql | hive | s3-dist-cp) ;;
    hadoop | yarn) [[ ${2-} == jar || ${4-} == jar ]] ;;
    *) false ;;
  esac
}

# MapReduce and Tez take no option from outside, so they get a copy of the settings with our tags.
tag_hadoop() {
  local sw_site=$sw_call/conf/mapred-site.xml sw_from=${HADOOP_CONF_DIR:-/etc/hadoop/conf} sw_key
  [[ -f $sw_from/mapred-site.xml ]] || return
  cp -RL "$sw_from/." "$sw_call/conf" 2>/dev/null
  rm -f "$sw_site"
  {
    sed 's|</configuration>||' "$sw_from/mapred-site.xml"
    for sw_key in mapreduce.job.tags tez.application.tags; do
      echo "<property><name>$sw_key</name><value>$(property "$sw_from/mapred-site.xml" $sw_key | tr '\n' ,)$sw_tags</value></property>"
    done
    echo '</configuration>'
  } >"$sw_site"
  export HADOOP_CONF_DIR=$sw_call/conf
}

# watch PROGRAM ARGUMENT...: runs it with our tags added. Its folder stays unless it succeeds.
watch() {
  local sw_program=("$1") sw_name=${1##*/} sw_args=() sw_arg sw_last sw_past sw_call sw_pid sw_code sw_own
  local sw_defaults=${SPARK_CONF_DIR:-${SPARK_HOME:-/usr/lib/spark}/conf}/spark-defaults.conf
  is_watched "$@" && [[ ! $STEPWELL_WATCHED ]] || exec "$@"
  [[ $1 == */* && -x $1 || ! -f $1 ]] || sw_program=("$BASH" "$1")
  shift
  export STEPWELL_WATCHED=1
  : >"$sw_run/../submitted"
  sw_call=$(mktemp -d "$sw_run/call.XXXXXX") || exit
  for sw_arg; do
    if [[ ! $sw_past ]]; then
      case $sw_last\ $sw_arg in
        *[\ =]spark.yarn.tags=* | *[\ D]mapreduce.job.tags=* | *[\ D]tez.application.tags=*)
          [[ $sw_arg =~ ^(--conf=|-D)?[a-z.]+tags= ]] && sw_arg+=,$sw_tags
          ;;
        *waitAppCompletion=false*) : >"$sw_run/detached" ;;
        --properties-file[\ =]*) [[ -f $sw_arg ]] && sw_defaults=$sw_arg ;;
      esac
      [[ $sw_arg == --properties-file=* ]] && sw_defaults=${sw_arg#*=}
      # What follows Spark's application is that application's own.
      [[ $sw_name == spark-submit && $sw_arg != -* && ($sw_last != -* || $sw_last =~ =|^-v|^--(verbose|supervise)) ]] && sw_past=$sw_arg
    fi
    sw_args+=("$sw_arg")
    sw_last=$sw_arg
  done
  if [[ $sw_name == spark-* ]]; then
    sw_own=$(sed -nE 's/^ *spark.yarn.tags[[:space:]=:]+([^[:space:]].*)/\1,/p' "$sw_defaults" 2>/dev/null | tail -1 | tr -d '\r')
    sw_args=(--conf "spark.yarn.tags=$sw_own$sw_tags" "${sw_args[@]}")
    sw_name+=${sw_past:+ ${sw_past##*/}}
  else
    [[ $1 == jar ]] && sw_name+=" jar ${2##*/}"
    tag_hadoop
  fi
  echo "$sw_name" >"$sw_call/name"
  capture "$sw_call"
  "${sw_program[@]}" "${sw_args[@]}" <&0 >"$sw_call/1" 2>"$sw_call/2" &
  sw_pid=$!
  trap 'kill $sw_pid' TERM INT HUP
  while wait $sw_pid; sw_code=$?; kill -0 $sw_pid 2>/dev/null; do :; done
  wait
  if ((sw_code)); then echo "$sw_code $sw_call" >>"$sw_run/failures"; else rm -rf "$sw_call"; fi
  exit $sw_code
}

# Spark's, Hadoop's and Hive's commands are bash scripts, and bash reads BASH_ENV before any script.
# So they are seen however they are reached: by PATH, by full path, from sh or from Python.
# shellcheck disable=SC2016
install_hooks() {
  local name path first watcher
  printf -v watcher '%q -p %q' "$BASH" "$run/watch"
  {
    printf 'sw_run=%q sw_tags=%q\n' "$run" "$tag,$marker"
    declare -f mask keep capture property is_watched tag_hadoop watch
    echo 'watch "$@"'
  } >"$run/watch"
  {
    declare -f is_watched | sed 1s/is/stepwell/
    printf 'stepwell_watch() { exec %s "$@"; }\nstepwell_run=%q\n' "$watcher" "$run"
    cat <<'HOOK'
[[ ${STEPWELL_BASH_ENV-} ]] && . "$STEPWELL_BASH_ENV"
if [[ ${STEPWELL_KIND-} == shell ]]; then
  trap 'echo "$? ${#PIPESTATUS[@]} $BASH_COMMAND" >|"$stepwell_run/last"' ERR
fi
unset STEPWELL_KIND
if [[ ! ${STEPWELL_WATCHED-} ]]; then
  command_not_found_handle() { stepwell_watched "$@" && stepwell_watch "$@"; echo "$0: $1: command not found" >&2; return 127; }
  # Older versions of bash set $0 only after this file, in time for the script's first command.
  [[ ${BASH_EXECUTION_STRING-} ]] || trap 'trap - DEBUG; if stepwell_watched "$0" ${1+"$@"}; then stepwell_watch "$0" ${1+"$@"}; fi' DEBUG
fi
HOOK
  } >"$run/hook"
  # One that is not a bash script gets a stand-in on the PATH.
  for name in spark-submit spark-sql hive s3-dist-cp hadoop yarn; do
    path=$(type -P $name) || continue
    read -rn 99 first <"$path"
    [[ $first == '#!'*bash* ]] && continue
    printf '#!/usr/bin/env bash\nexec %s %q "$@"\n' "$watcher" "$path" >"$run/bin/$name"
    chmod +x "$run/bin/$name"
  done
}

# ---- Processes

# processes FOLDER: those started for an attempt or a stage run, even if they left its group.
processes() {
  if [[ -e /proc/self/environ ]]; then
    grep -lsaF "STEPWELL_ATTEMPT=$1/" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps axeww -o pid=,command= | folder=$1 awk 'index($0, "STEPWELL_ATTEMPT=" ENVIRON["folder"] "/") { print $1 }'
  fi
}

# A process can be missed at the instant that it starts another, so look twice.
is_quiet() { [[ ! $(processes "$1") && ! $(processes "$1") ]]; }

# shellcheck disable=SC2046
stop_processes() {
  local until=$((SECONDS + 10))
  kill -TERM -- ${child:+-$child} $(processes "$1")
  until is_quiet "$1"; do
    ((SECONDS < until)) || return
    ((SECONDS < until - 5)) || kill -9 $(processes "$1")
    pause
  done
  [[ ! $child ]] || kill -9 -- "-$child" || :
} 2>/dev/null

# ---- YARN

find_managers() {
  local site=${HADOOP_CONF_DIR:-${YARN_CONF_DIR:-/etc/hadoop/conf}}/yarn-site.xml
  [[ -f $site ]] || return
  managers=$(property "$site" 'yarn.resourcemanager.webapp.address[^<]*' | grep -vF -e '$' -e 0.0.0.0) ||
    managers=$(property "$site" 'yarn.resourcemanager.hostname[^<]*' | sed 's/$/:8088/')
  managers=${managers:-localhost:8088}
}

fetch() { curl -sfL --noproxy '*' --connect-timeout 2 -m 10 "$@"; }

# rest PATH [CURL OPTION...]
rest() {
  local manager
  for manager in $managers; do
    fetch -H Accept:application/json "${@:2}" "http://$manager/ws/v1/cluster/apps$1" && return
  done
  false
}

has_submitted() { compgen -G "$1/submitted" >/dev/null; }

# For a cluster whose web API wants TLS or a login. A JVM is slow, so only when there is reason.
yarn_command() { [[ $suspect ]] && bounded 20 yarn "$@" 2>/dev/null; }

# applications TAG: sets `live` and `failed` to ids. Fails if YARN cannot be asked.
applications() {
  local reply id state final
  live='' failed=''
  [[ $managers ]] || return 0
  if reply=$(rest "?applicationTags=$1") && [[ $reply == *'"apps"'* ]]; then
    reply=$(grep -oE '"(id|state|finalStatus)" *: *"[^"]*' <<<"$reply" |
      awk -F'"' '{ v[$2] = $4 } ++n % 3 == 0 { print v["id"], v["state"], v["finalStatus"] }')
  else
    reply=$(yarn_command application -list -appStates ALL -appTags "$1") || return
    reply=$(awk -F'\t' '/^ *application_/ { print $1, $(NF - 3), $(NF - 2) }' <<<"$reply")
  fi
  while read -r id state final; do
    case $state/$final in
      / | FINISHED/SUCCEEDED) ;;
      FINISHED/* | FAILED/* | KILLED/*) failed=${failed:-$id $state $final} ;;
      *) live+=" $id" ;;
    esac
  done <<<"$reply"
}

# stop_applications TAG: fails unless YARN confirms that none is left.
stop_applications() {
  local until=$((SECONDS + 60)) id
  while applications "$1"; do
    [[ $live ]] || return 0
    suspect=1
    ((SECONDS < until)) || break
    for id in $live; do
      say "stopping $id"
      rest "/$id/state?user.name=$(id -un)" -X PUT -H Content-Type:application/json -d '{"state":"KILLED"}' ||
        yarn_command application -kill "$id"
    done >/dev/null
    sleep 0.3
  done
  false
}

# What YARN knows of a failed application: its last word, and the end of its driver's output.
read_application() {
  local reply url name
  reply=$(rest "/$1")
  printf '%b\n' "$(sed -nE 's/.*"diagnostics" *: *"(([^"\\]|\\.)*)".*/\1/p' <<<"$reply" | sed 's|\\\(["/]\)|\1|g')" |
    head -c 30000 | mask >"$run/diagnostics"
  url=$(sed -nE 's|\\||g; s|.*"amContainerLogs" *: *"([^"]*)/node(/containerlogs/[^/]*).*|\1/ws/v1/node\2|p' <<<"$reply")
  for name in stdout stderr; do
    { [[ $url ]] && fetch "$url/$name?size=-100000" ||
      yarn_command logs -applicationId "$1" -am -1 -log_files $name -size -100000; } |
      tail -c 100000 | mask >"$run/driver-$name"
  done
}

# ---- The attempt

fail() { code=$1 reason=$2; }

is_stopped() { [[ -e $attempt/stop ]]; }

# shellcheck disable=SC2086
run_command() {
  local last width text
  install_hooks
  capture "$run"
  set -m
  (
    cd "$run/work" || exit
    export "${variables[@]}" STEPWELL_ATTEMPT="$attempt/" STEPWELL_KIND="$kind"
    unset STEPWELL_WATCHED
    export STEPWELL_BASH_ENV=$BASH_ENV BASH_ENV=${STEPWELL_ATTEMPT}run/hook PATH=${STEPWELL_ATTEMPT}run/bin:$PATH
    exec "$@"
  ) </dev/null >"$run/1" 2>"$run/2" &
  child=$!
  set +m
  is_stopped || wait $child 2>/dev/null
  code=$?
  ((code)) || return
  text=${1##*/}
  if read -r last width text 2>/dev/null <"$run/last" && ((last == code)); then
    text="\`$text\`"
    ((width > 1)) && text="the pipeline that ends in $text"
  elif [[ $kind == shell ]]; then
    text='the script'
  fi
  reason="$text exited with $code"
}

# Blames the first watched command that failed, unless the script answers for those itself.
check_commands() {
  local status call
  [[ -s $run/failures ]] || return 0
  if [[ $verify ]]; then
    read -r status call < <(tail -1 "$run/failures")
    ((status == code)) || return 0
  else
    read -r status call <"$run/failures"
  fi
  logs=$call
  fail $((code ? code : status)) "$(<"$call/name") exited with $status"
}

# Waits for the processes and applications that the command left running.
await_background() {
  local heard=$SECONDS expected='' told='' delay=0.1 call
  until is_stopped; do
    check_commands
    ((code)) && return
    if is_quiet "$attempt"; then
      has_submitted "$attempt" || return
      suspect=1
      [[ -e $run/detached ]] && expected=1
      if applications "$marker"; then
        [[ $failed && ! $verify ]] && return
        [[ $live ]] || break
        heard=$SECONDS expected=1
      elif [[ ! $expected ]]; then
        warning='YARN could not be reached to confirm the result, so the exit codes decided it'
        break
      elif ((SECONDS > heard + 600)); then
        fail 1 'YARN could not be reached for 10 minutes, so the result of a background application is unknown'
        return
      fi
    fi
    if [[ ! $told ]] && ((SECONDS > started + 2)); then
      told=1 delay=2
      say "waiting for what was left in the background:$live $(processes "$attempt" | xargs)"
    fi
    sleep $delay
  done
  check_commands
  for call in "$run"/call.*; do
    [[ -d $call && ! $verify ]] && ((!code)) && fail 137 "$(<"$call/name") was killed"
  done
}

download() {
  aws s3 cp --only-show-errors "$1" "$2" 2>"$run/stderr" && return
  cat "$run/stderr" >&2
  fail 1 "$1 could not be downloaded"
  false
}

work() {
  has_submitted "$stage/*" && suspect=1
  # The clean-up step exists because an application may be left, so it needs a definite answer.
  (($#)) || suspect=1
  if ! stop_processes "$stage" || { ! stop_applications "$tag" && [[ $suspect ]]; }; then
    fail 1 'what an earlier attempt left running could not be confirmed stopped, so nothing was started'
    confirmed=no
    return
  fi
  rm -f "$stage"/*/submitted
  (($#)) || return
  if [[ $files ]]; then
    download "$files" "$run/files.tar" || return
    tar -xf "$run/files.tar" -C "$run/work" || { fail 1 "$files could not be unpacked"; return; }
  fi
  if [[ $kind == script ]]; then
    if [[ $1 == s3*://* ]]; then
      download "s3://${1#*://}" "$run/work/${1##*/}" || return
      chmod +x "$run/work/${1##*/}"
      set -- "./${1##*/}" "${@:2}"
    fi
    set -- "${1#file://}" "${@:2}"
  fi
  is_stopped || run_command "$@"
  started=$SECONDS
  await_background
}

write_evidence() {
  local file
  printf '%s\n' "exit: $code" "reason: $reason" "warning: $warning" "confirmed: $confirmed" \
    "application: $application" "watched: ${logs#"$run"}" | mask
  ((code)) || return 0
  for file in "$run"/diagnostics "$run"/driver-std{out,err} "$logs"/std{out,err}; do
    [[ -s $file ]] && echo "== ${file##*/}" && LC_ALL=C sed 's/^/ /' "$file"
  done
}

finish() {
  local state final
  if is_stopped; then
    fail 143 'the step was stopped'
  elif has_submitted "$attempt"; then
    suspect=1
    # Read before anything is stopped, so that our own kill is not taken for the cause.
    ((code)) && applications "$marker"
    if [[ $failed && (! $verify || $logs != "$run") ]]; then
      read -r application state final <<<"$failed"
      ((code)) || fail 1 "$application ended as $state with final status $final"
    fi
  fi
  if ((code)); then
    stop_processes "$attempt" || confirmed=no
    if has_submitted "$attempt"; then
      suspect=1
      stop_applications "$marker" || confirmed=no
    fi
    [[ $application ]] && read_application "$application"
  fi
  [[ $confirmed == yes ]] && rm -f "$attempt/submitted"
  # The logs are whole once their last writer has gone.
  for _ in {1..100}; do
    [[ $(jobs -pr) ]] || break
    sleep 0.02
  done
  [[ -s $run/driver-stdout ]] && say "the driver's output ends:" && tail -100 "$run/driver-stdout" >&2
  [[ $warning ]] && say "warning: $warning"
  ((code)) && say "failed: $reason"
  if [[ $evidence && $reason$warning ]]; then
    write_evidence >"$run/evidence"
    bounded 20 aws s3 cp --only-show-errors "$run/evidence" "$evidence" || say "$evidence could not be written"
  fi
  cd / && rm -rf "$run"
  echo "$code" >"$attempt/exit"
}

worker() {
  trap : TERM INT HUP PIPE
  work "$@"
  finish
}

# Tells the worker to stop if the step's process, or the runner that started it, has gone.
sentry() {
  local runner=$PPID
  kill -0 $runner || runner=$$
  while kill -0 "$1"; do
    kill -0 $$ && kill -0 $runner || : >"$attempt/stop"
    is_stopped && kill "$1"
    [[ $awake ]] && touch /emr/metricscollector/isbusy
    sleep 1
  done
} >/dev/null 2>&1

main() {
  local word words=() variables=() marker tag kind verify files evidence awake
  local code=0 reason warning confirmed=yes application managers live failed suspect child pid sentry
  if [[ $1 == encoded ]]; then
    for word in "${@:2}"; do
      [[ $word == % ]] && word='' || printf -v word %b "${word//\%/\\x}"
      words+=("$word")
    done
    set -- "${words[@]}"
  fi
  for word; do
    shift
    case $word in
      --) break ;;
      env=*) variables+=("${word#*=}") ;;
      *) local "${word?}" ;;
    esac
  done
  local home=${STEPWELL_HOME:-/tmp/stepwell-$UID}
  local stage=$home/$tag
  local attempt=$stage/$marker
  local run=$attempt/run
  local logs=$run
  mkdir -p "$stage" && [[ -O $home ]] || { say "failed: $home is not this user's to write"; exit 1; }
  find_managers
  trap ': >"$attempt/stop"; kill $pid 2>/dev/null' TERM INT HUP

  if mkdir "$attempt" 2>/dev/null; then
    mkdir -p "$run/work" "$run/bin"
    set -m
    worker "$@" </dev/null &
    pid=$!
    sentry $pid &
    sentry=$!
    set +m
    disown $sentry
    echo $pid >"$attempt/worker"
    while kill -0 $pid; do wait $pid; done 2>/dev/null
    kill -9 -- -$sentry 2>/dev/null
  else
    say 'this attempt was added twice: waiting for the result of the first'
    [[ -s $attempt/worker ]] || sleep 2
    while [[ ! -s $attempt/exit ]] && kill -0 "$(<"$attempt/worker")"; do sleep 0.2; done 2>/dev/null
  fi

  # Running the command again could do its work twice. That is for the next attempt to decide.
  if [[ ! -s $attempt/exit ]]; then
    mkdir -p "$run"
    fail 137 'the guard was killed'
    finish
  fi
  exit "$(<"$attempt/exit")"
}

main "$@"
