# Sourced before a gate whose scripts set a variable that loads the probe, which would push the probe out.
# `tether_shim VARIABLE PROGRAM...` makes each program put the probe's part back in front before it runs.
tether_shim() {
    tether_variable=$1
    shift
    mkdir -p "$TETHER_PROBE/bin"
    for tether_program; do
        command -v "$tether_program" >/dev/null || continue
        printf '%s\n' '#!/bin/sh' \
            'PATH=${PATH%%"${0%/*}":*}${PATH#*"${0%/*}":}' \
            "export $tether_variable=\"\${TETHER_$tether_variable}\${$tether_variable}\"" \
            "$tether_variable=\${$tether_variable%:}" \
            'exec "${0##*/}" "$@"' >"$TETHER_PROBE/bin/$tether_program"
        chmod +x "$TETHER_PROBE/bin/$tether_program"
    done
}
export PATH="$TETHER_PROBE/bin:$PATH"
