#!/usr/bin/env bash
# prepare.sh PACKAGE...: fills build/aarch64 with what toolchain.cmake and emulate.sh use. The
# packages are Debian's arm64 libraries.
set -euo pipefail

here=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
folder=$(realpath --canonicalize-missing "$here/../../build/aarch64")
sysroot=$folder/sysroot

# apt keeps its lists and downloads in a folder of its own, and dpkg only unpacks. So this needs no
# privileges, and cannot change the machine's own packages.
unpack_packages() {
    local work=$folder/apt
    rm -rf "$sysroot" "$work"
    mkdir -p "$sysroot" "$work/lists/partial" "$work/archives/partial"
    echo '#clear APT::Update;' >"$work/no-hooks.conf"
    local apt=(apt-get -c "$work/no-hooks.conf" -o Acquire::Languages=none
        -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$work" -o Dir::State::status=/dev/null -o "Dir::Cache=$work"
        -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
    # One dead source fails the update, yet the others may have all that is needed.
    "${apt[@]}" update || true
    "${apt[@]}" install --download-only --yes --no-install-recommends "$@"
    printf '%s\0' "$work"/archives/*.deb | xargs -0 -I {} dpkg-deb --extract {} "$sysroot"

    rm -rf "$work"
    # A link to an absolute path would lead out of the folder.
    find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
    printf '%s\n' "$@" >"$sysroot/packages"
}

link_tools() {
    mkdir -p "$folder/tools/linkers"
    # These two link for any architecture, but the cross compiler does not look for them.
    ln -sf /usr/bin/ld.lld /usr/bin/ld.mold "$folder/tools/linkers"
    for name in cc gcc c++ g++ clang clang++; do
        ln -sfr "$here/compiler.sh" "$folder/tools/$name"
    done
    for name in ar nm objcopy objdump strip; do
        ln -sf "/usr/bin/aarch64-linux-gnu-$name" "$folder/tools/$name"
    done
}

# A program that is linked with these takes its dynamic loader and libraries from the sysroot.
write_program_flags() {
    local libraries=$sysroot/lib/aarch64-linux-gnu:$sysroot/usr/lib/aarch64-linux-gnu
    printf '"-Wl,%s"\n' "--dynamic-linker=$sysroot/lib/ld-linux-aarch64.so.1" --disable-new-dtags \
        "-rpath=$libraries" "-rpath-link=$libraries" >"$folder/program-flags"
}

build_preloads() {
    for machine in "$(gcc -dumpmachine)" aarch64-linux-gnu; do
        mkdir -p "$folder/preload/lib/$machine"
        "$machine-gcc" -D_GNU_SOURCE -Wall -Wextra -Werror -shared -fPIC \
            "$here/exec_through_qemu.c" -o "$folder/preload/lib/$machine/exec_through_qemu.so"
    done
}

for package; do
    grep -qsxF -- "$package" "$sysroot/packages" || unpack_packages "$@"
done
link_tools
write_program_flags
build_preloads
