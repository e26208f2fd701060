# Starts every command, in every backend. Arguments: the largest file in blocks, the most tasks, the script.
ulimit -c 0
ulimit -f "$1" 2>/dev/null
[ -z "$2" ] || ulimit -u "$2" 2>/dev/null || ulimit -p "$2" 2>/dev/null

# Models and people write for bash.
shell=sh
command -v bash >/dev/null && shell=bash

# With the trap, the shell outlives its child on TERM, which gives the child time to clean up.
exec "$shell" -c 'trap "exit 143" TERM; script=$1; shift; eval "$script"' "$shell" "$3"
