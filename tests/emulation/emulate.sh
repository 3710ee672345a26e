#!/usr/bin/env bash
# emulate.sh COMMAND...: runs a command as if on an AArch64 machine. Every AArch64 program that it
# starts, however deep down, runs under qemu, and `cc` and the like compile for AArch64. Compilers,
# shells and other tools stay native, which keeps them quick. `./dev aarch64` must have run before.
# QEMU_PAGESIZE=65536 gives the programs pages of 64 KiB.
set -euo pipefail

here=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
folder=$(realpath "$here/../../build/aarch64")

# qemu 7.2 has two locks that can stay held in the child of a fork: one on the files under this
# prefix, and one in GLib's allocator. So it has neither, and programs name their own libraries.
export QEMU_LD_PREFIX=/ G_SLICE=always-malloc
# Signing return addresses is slow to emulate. With large pages, qemu 7.2 makes the SVE loads of
# glibc's memcpy fault in the dynamic loader's last page.
export QEMU_CPU=max,pauth=off,sve=off
export PATH=$folder/tools:$PATH
# The dynamic loader expands $LIB to the folder of its own architecture. A path in LD_PRELOAD itself
# could have no space.
export LD_LIBRARY_PATH=$folder/preload/\$LIB LD_PRELOAD=exec_through_qemu.so
unset CC CXX
exec env "$@"
