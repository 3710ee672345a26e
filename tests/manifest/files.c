// Files that are not plugins, or no longer are.
#include "support/build_fixtures.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(manifest_files, .init = builds_enter, .fini = builds_leave);

static void assert_bad(const char *file, const char *cause, Probe probe)
{
    assert_contains(refusal_of(file), cause);
    cr_assert_eq(manifest_probe(file), probe, "%s", file);
    cr_assert_eq(entries_in(copies_folder(fixture_copies)), 0);
}

Test(manifest_files, each_bad_file_has_its_own_cause)
{
    static const char zeroes[4096];
    write_file("empty.so", "");
    write_file("text.so", "INPUT(-lm)\n");
    write_bytes("zeroes.so", zeroes, sizeof zeroes);
    cr_assert(mkfifo("pipe.so", 0600) == 0);
    assert_bad("absent.so", "absent.so: No such file", PROBE_BROKEN);
    assert_bad("empty.so", "is empty", PROBE_BROKEN);
    assert_bad("text.so", "not an ELF file", PROBE_BROKEN);
    assert_bad("zeroes.so", "half-written", PROBE_BROKEN);
    assert_bad("pipe.so", "not a regular file", PROBE_BROKEN);

    write_file("main.c", "int main(void) { return 0; }");
    require_success(run_program("cc", "-c", "-fPIC", "main.c", "-o", "object.so"));
    require_success(run_program("cc", "-pie", "object.so", "-o", "pie.so"));
    require_success(run_program("cc", "-no-pie", "object.so", "-o", "fixed.so"));
    require_success(run_program("cc", "-shared", "object.so", "-o", "library.so"));
    assert_bad("object.so", "an object file", PROBE_BROKEN);
    assert_bad("pie.so", "an executable", PROBE_LIBRARY);
    assert_bad("fixed.so", "an executable", PROBE_LIBRARY);
    assert_bad("library.so", "does not export rh_plugin", PROBE_LIBRARY);
    assert_bad(compile_plugin("newer", "const rh_manifest rh_plugin = {RH_ABI_MAGIC, 99, 7};"),
               "it needs level 7, and this host has level 2",
               PROBE_PLUGIN);

    size_t size;
    char *bytes = (char *)read_file(compile_plugin("p", PLUGIN_P), &size);
    cr_assert_eq(manifest_probe("p.so"), PROBE_PLUGIN);
    bytes[offsetof(Elf64_Ehdr, e_machine)] = (char)EM_RISCV;
    write_bytes("foreign.so", bytes, size);
    assert_bad("foreign.so", "another machine (riscv)", PROBE_BROKEN);
}

Test(manifest_files, a_file_beyond_the_limit_is_refused_unread)
{
    write_file("huge.so", "");
    cr_assert(truncate("huge.so", (off_t)MAX_PLUGIN_FILE + 1) == 0);
    assert_bad("huge.so", "larger than the limit of 1073741824 bytes", PROBE_BROKEN);
}

Test(manifest_files, functions_and_slots_must_lie_where_they_can_work)
{
    static const char *const cases[][2] = {
        {SOURCE(static char data[8]; RH_RECORD_(rh_callback,
                                                RH_RECORD_CALLBACK,
                                                r,
                                                "f",
                                                (bool (*)(rh_invocation *))data,
                                                .kind = RH_CALLBACK_LOAD);),
         "not an ordinary one"},
        {SOURCE(bool elsewhere(rh_invocation *); RH_RECORD_(rh_callback,
                                                            RH_RECORD_CALLBACK,
                                                            r,
                                                            "f",
                                                            elsewhere,
                                                            .kind = RH_CALLBACK_LOAD);),
         "not an ordinary one"},
        {SOURCE(static const rh_query id = 1;
                RH_RECORD_(rh_named_query, RH_RECORD_QUERY, r, "q", (rh_query *)&id);),
         "not writable"},
        {SOURCE(RH_RECORD_(rh_named_query, RH_RECORD_QUERY, r, "q", (rh_query *)&rh_plugin);),
         "not writable"},
        {SOURCE(RH_TAG(A, "p:a"); RH_RECORD_(rh_type,
                                             RH_RECORD_TYPE,
                                             r,
                                             "B",
                                             "p:b",
                                             &rh_id_of_A,
                                             .kind = RH_KIND_TAG,
                                             .role = RH_ROLE_COMPONENT);),
         "share one id slot"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const char *source = formatted(PLUGIN_P "%s", cases[i][0]);
        assert_contains(refusal_of(compile_plugin("p", source, "-Wl,-z,relro")), cases[i][1]);
    }
}

// Of exactly the size, so that a sanitizer sees any read beyond it.
static Manifest *read_copy(const char *bytes, size_t size, Diag *diag)
{
    char *copy = malloc(size);
    cr_assert(copy);
    Manifest *manifest = manifest_read(memcpy(copy, bytes, size), size, diag);
    free(copy);
    return manifest;
}

static void assert_half_written(const char *bytes, size_t size, size_t at)
{
    Diag diag;
    if (read_copy(bytes, size, &diag) || !strstr(diag.message, "half-written"))
        cr_assert_fail("spoilt from byte %zu: %s", at, diag.message);
}

Test(manifest_files, a_file_cut_or_zeroed_from_anywhere_is_half_written)
{
    static const char *const linkers[] = {"bfd", "gold", "lld", "mold"};
    for (size_t i = 0; i < sizeof linkers / sizeof linkers[0]; i++) {
        const char *flag = formatted("-fuse-ld=%s", linkers[i]);
        size_t size;
        char *bytes = (char *)read_file(compile_plugin("p", PLUGIN_P, flag, "-g0"), &size);
        for (size_t cut = 1; cut < size; cut++)
            assert_half_written(bytes, cut, cut);
        // The very last bytes are zero, or say nothing of what is loaded.
        for (size_t from = size - sizeof(Elf64_Shdr); from >= SELFMAG; from--) {
            memset(bytes + from, 0, size - from);
            assert_half_written(bytes, size, from);
        }
    }
}

Test(manifest_files, scrambled_bytes_are_read_or_refused)
{
    size_t size;
    const char *file = compile_plugin("mana", every_statement, "-s", "-Wl,-z,noseparate-code");
    char *bytes = (char *)read_file(file, &size);
    uint64_t seed = 1;
    unsigned refused = 0;
    enum {
        ROUNDS = 4000
    };
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t at = random_below(&seed, (uint32_t)size);
        char before = bytes[at];
        bytes[at] = (char)random_next(&seed);
        Diag diag = {.code = RH_ERROR_BAD_PLUGIN};
        Manifest *manifest = read_copy(bytes, size, &diag);
        if (!manifest && (diag.code != RH_ERROR_BAD_PLUGIN || !*diag.message))
            cr_assert_fail("round %u: %s", round, diag.message);
        refused += !manifest;
        manifest_free(manifest);
        bytes[at] = before;
    }
    cr_assert(refused > ROUNDS / 20 && refused < ROUNDS, "%u", refused);
}
