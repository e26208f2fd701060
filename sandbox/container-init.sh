# The first process of a container. Its arguments are the command to run.
. /run/tether/env
[ -z "$VIRTUAL_ENV" ] || PATH=$VIRTUAL_ENV/bin:$PATH

# This shell's own remarks on a killed child are not the command's output.
exec 4>&2 2>/dev/null
("$@") 2>&4 4>&-
code=$?
[ $code != 0 ] || exit 0

# Only the kernel knows whether a cap was hit. Builtins alone read it, as there may be no process to spare.
counted() {
  [ -r "$2" ] || return 1
  while read -r name count; do
    [ "$name" = "$1" ] && [ "$count" != 0 ] && return 0
  done <"$2"
  return 1
}
cgroup=/sys/fs/cgroup
if counted oom_kill $cgroup/memory.events || counted oom_kill $cgroup/memory/memory.oom_control; then
  echo memory >/run/tether/limit
elif counted max $cgroup/pids.events || counted max $cgroup/pids/pids.events; then
  echo processes >/run/tether/limit
fi
exit $code
