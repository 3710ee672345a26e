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
# Only the Lua example needs a library that the cross compiler does not bring.
case $* in *lua5.4*) set -- "--sysroot=${0%/*}/../sysroot" "$@" ;; esac
case ${0##*/} in
cc | gcc) exec aarch64-linux-gnu-gcc "-B${0%/*}/linkers" "$@" ;;
c++ | g++) exec aarch64-linux-gnu-g++ "-B${0%/*}/linkers" "$@" ;;
*) exec "${0##*/}" --target=aarch64-linux-gnu "$@" ;;
esac
