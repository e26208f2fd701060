#!/bin/sh
# Without a template, a Mac's mktemp ignores TMPDIR for a folder that Seatbelt denies. This gives it one.
flags=
prefix=tmp
while getopts :dqut: option; do
    case $option in
        d | q | u) flags="$flags -$option" ;;
        t) prefix=$OPTARG ;;
        *) exec /usr/bin/mktemp "$@" ;;
    esac
done

[ "$OPTIND" -gt $# ] || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "$TMPDIR/$prefix.XXXXXXXXXX"
