#!/bin/sh
# `go test -exec` starts each test binary through this script, which keeps a log of every test in it.
# The log has the framing that `go test -json` is made from. The user still gets the output that they asked for.
case $1 in *.test) ;; *) exec "$@" ;; esac
[ -z "$TETHER_PROBE_NESTED" ] || exec "$@"
export TETHER_PROBE_NESTED=1 GOFLAGS="$TETHER_USER_GOFLAGS"

binary=$1 asked= profile=
shift
for word; do
    shift
    case $word in
    -test.v=*) asked=${word#*=} ;;
    *) set -- "$@" "$word" ;;
    esac
done
log=$(mktemp "$TETHER_PROBE/logs/go.XXXXXX") || exec "$binary" "$@"
chmod a+r "$log"
pwd -P >"$log"

# Go before 1.20 has no framing. A flag of the user's comes later than these, and so overrides them.
verbose=true
grep -q test2json "$binary" && verbose=test2json
only=$(awk -F '\t' -v here="$PWD" '$1 == here { print $2 }' "$TETHER_PROBE/go-subset")
[ -z "$TETHER_GO_COVER" ] || profile=-test.coverprofile=$log.cover
"$binary" -test.v=$verbose -test.run="$only" $profile "$@" ${TETHER_KEEP_GOING:+-test.failfast=false} >>"$log" 2>&1
status=$?

case $asked in
test2json) sed 1d "$log" ;;
true) sed 1d "$log" | tr -d '\026' | grep -av '^=== NAME' ;;
*) sed 1d "$log" | tr -d '\026' | grep -avE '^ *(=== [A-Z]+|--- PASS:|--- SKIP:) ' ;;
esac

# Go has one set of counters for a process, so the lines of one test take a process for that test.
if [ "$TETHER_GO_COVER" = each ]; then
    # Processes that share a folder for their counters would each report the lines of all the earlier ones.
    case " $* " in *" -test.gocoverdir="*) set -- "$@" -test.gocoverdir= ;; esac
    for test in $("$binary" -test.list="${only:-.}" | grep -E '^(Test|Example|Fuzz)[^ ]*$'); do
        "$binary" "$@" -test.run="^$test\$" -test.coverprofile="$log.cover.$test" >/dev/null 2>&1
    done
fi
exit $status
