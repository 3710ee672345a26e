#!/bin/sh
# Stands in for the compilers of an AArch64 machine, by the name of the link that leads here.
for word; do
    shift
    # A cross compiler has no processor to ask. This is one that has FCMLA.
    [ "$word" = -march=native ] && word=-march=armv8.4-a
    [ "$word" = -mtune=native ] && word=-mtune=neoverse-v1
    set -- "$@" "$word"
done
case " $* " in
*" -shared "* | *" -c "* | *" -E "* | *" -M "* | *" -S "* | *" -fsyntax-only "*) ;;
*) set -- "@${0%/*}/../program-flags" "$@" ;;
esac
PATH=${PATH#*/aarch64/tools:}
cross="--sysroot=${0%/*}/../sysroot"
case ${0##*/} in
cc | gcc) exec aarch64-linux-gnu-gcc "$cross" "-B${0%/*}/linkers" "$@" ;;
c++ | g++) exec aarch64-linux-gnu-g++ "$cross" "-B${0%/*}/linkers" "$@" ;;
*) exec "${0##*/}" --target=aarch64-linux-gnu "$@" ;;
esac
