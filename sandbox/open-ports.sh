# Runs open_ports.py and then the command. Arguments: Tether's Python, the script, its two arguments, the command.
"$1" -I -S -c "$2" "$3" "$4" </dev/null 2>/dev/null || python3 -I -S -c "$2" "$3" "$4" </dev/null 2>/dev/null || {
  echo "tether: --allow-port needs python3 in the sandbox, and a container engine that is not in a virtual machine" >&2
  exit 126
}
shift 4
exec "$@"
