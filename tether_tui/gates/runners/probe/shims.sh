# Sourced before a gate whose scripts set PYTHONPATH themselves, which would push the probe out.
# Each shim puts the probe back in front and then runs the program that it stands for.
mkdir -p "$TETHER_PROBE/bin"
for tether_program in python python3 pytest; do
    command -v "$tether_program" >/dev/null || continue
    printf '%s\n' '#!/bin/sh' \
        'PATH=${PATH%%"${0%/*}":*}${PATH#*"${0%/*}":}' \
        'export PYTHONPATH="${0%/bin/*}${PYTHONPATH:+:$PYTHONPATH}"' \
        'exec "${0##*/}" "$@"' >"$TETHER_PROBE/bin/$tether_program"
    chmod +x "$TETHER_PROBE/bin/$tether_program"
done
export PATH="$TETHER_PROBE/bin:$PATH"
