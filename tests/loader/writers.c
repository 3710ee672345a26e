// However a file is written, its last build ends up running.
#include "loader/rig.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(writers, .init = scratch_enter, .fini = scratch_leave);

typedef struct Writer {
    const char *needs;  // A program.
    const char *script; // Makes out/lib/a.so from the shared object $1 or the object $2.
} Writer;

#define TARGET " out/lib/a.so"

static const Writer linkers[] = {
    {"ld.bfd", "cc -shared -fuse-ld=bfd $2 -o" TARGET},
    {"ld.gold", "cc -shared -fuse-ld=gold $2 -o" TARGET},
    {"ld.lld", "cc -shared -fuse-ld=lld $2 -o" TARGET},
    {"ld.mold", "cc -shared -fuse-ld=mold $2 -o" TARGET},
    {"ninja",
     "printf 'rule link\\n command = cc -shared $in -o $out\\nbuild" TARGET
     ": link %s\\n' $2 > build.ninja && ninja"},
    {"ld.bfd", "! cc -shared -fuse-ld=bfd $2 $2 -o" TARGET " && cc -shared $2 -o" TARGET},
    {"strip", "cp $1" TARGET " && strip" TARGET},
};

static const Writer copiers[] = {
    {"cp", "cp $1" TARGET},
    {"install", "install $1" TARGET},
    {"cmake", "cmake -E copy $1" TARGET},
    {"mv", "cp $1 out/lib/a.tmp && mv out/lib/a.tmp" TARGET},
    {"ln", "rm" TARGET " && ln $1" TARGET}, // As cargo does.
    {"ln", "cp $1 first && ln -sf ../../first" TARGET},
    {"cp", "cp $1 first"},
    {"mv", "cp $1 second && mv second first"},
    {"rm", "rm -rf out/lib && mkdir out/lib && cp $1" TARGET},
    {"rm", "rm -rf out && sleep 0.05 && mkdir -p out/lib && cp $1" TARGET},
    {"mv", "mkdir -p new/lib && cp $1 new/lib/a.so && mv out old && mv new out && rm -r old"},
    {"touch", "touch -r" TARGET " time && cp $1" TARGET " && touch -r time" TARGET},
};

static void assert_each_reloads(const Writer *writers, size_t count, const char *root, bool poll)
{
    write_file("a.c", rig_source("a", 1, ""));
    const char *include = "-I" SOURCE_DIR "/sdk/include";
    cr_assert(run_program("cc", "-c", "-fPIC", include, "a.c").status == 0);
    cr_assert(run_program("cc", "-shared", "a.o", "-o", "a.so").status == 0);
    rig_place("a.so", "out/lib/a.so");
    Rig *rig =
        rig_create_with((LoaderOptions){.trial_program = REHULL_PROGRAM, .poll_files = poll});
    cr_assert(rig_start(rig, root));
    int version = 1;
    for (const Writer *writer = writers; writer < writers + count; writer++) {
        if (run_program("sh", "-c", "command -v $0", writer->needs).status != 0)
            continue;
        version = version % 9 + 1;
        Outcome outcome = run_program("sh",
                                      "-c",
                                      writer->script,
                                      "sh",
                                      rig_reversion("a.so", version),
                                      rig_reversion("a.o", version));
        cr_assert(outcome.status == 0, "%s\n%s", writer->script, outcome.err);
        for (int64_t deadline = live_deadline(); rig_version(rig, "a") != version;) {
            cr_assert(rig_step(rig, deadline), "%s\n%s", writer->script, rig_log(rig));
            cr_assert(rig_version(rig, "a"), "it was unloaded");
        }
    }
    rig_destroy(rig);
}

Test(writers, linkers)
{
    assert_each_reloads(linkers, LENGTH(linkers), "out/lib", false);
}

Test(writers, into_a_watched_folder)
{
    assert_each_reloads(copiers, LENGTH(copiers), "out/lib", false);
}

Test(writers, into_a_subfolder)
{
    assert_each_reloads(copiers, LENGTH(copiers), "out", false);
}

Test(writers, over_a_watched_file)
{
    assert_each_reloads(copiers, LENGTH(copiers), "out/lib/a.so", false);
}

Test(writers, without_inotify)
{
    assert_each_reloads(copiers, LENGTH(copiers), "out", true);
}

Test(writers, a_burst_ends_with_its_last_build)
{
    const char *first = rig_compile("a", 1, "");
    rig_place(first, "p/a.so");
    Rig *rig = rig_watching("p");
    uint64_t seed = 7;
    for (int i = 0; i < 60; i++) {
        size_t size;
        const char *bytes = read_file(rig_reversion(first, 1 + (int)random_below(&seed, 8)), &size);
        write_bytes("p/a.so",
                    bytes,
                    random_below(&seed, 4) ? size : random_below(&seed, (uint32_t)size));
        for (uint32_t steps = random_below(&seed, 4); steps; steps--)
            rig_step(rig, INT64_MAX);
    }
    rig_place(rig_reversion(first, 9), "p/a.so");
    rig_await_version(rig, "a", 9);
    rig_settle(rig);
    cr_assert(rig_version(rig, "a") == 9);
    rig_destroy(rig);
}

Test(writers, a_half_written_file_gets_one_message)
{
    const char *first = rig_compile("a", 1, "");
    rig_place(first, "p/a.so");
    Rig *rig = rig_watching("p");
    size_t size;
    const char *bytes = read_file(rig_reversion(first, 2), &size);
    int file = open("p/a.so", O_WRONLY | O_TRUNC | O_CLOEXEC);
    cr_assert(write(file, bytes, size / 3) == (ssize_t)(size / 3));
    rig_await(rig, rig_said(rig, "\nerror: "));
    close(file);
    write_bytes("p/a.so", bytes, size / 2);
    // Its message comes after any for the file that was written before it.
    rig_settle(rig);
    write_file("p/z.so", "junk");
    rig_await(rig, rig_said(rig, "z.so"));
    cr_assert(rig_said(rig, "\nerror: ") == 2 && rig_version(rig, "a") == 1, "%s", rig_log(rig));
    write_bytes("p/a.so", bytes, size);
    rig_await_version(rig, "a", 2);
    rig_destroy(rig);
}

Test(writers, editors)
{
    static const char *const scripts[] = {
        "cat new > p/a.c",
        "cp new p/.a.c.tmp && mv p/.a.c.tmp p/a.c",
        "mv p/a.c p/a.c~ && sleep 0.02 && cp new p/a.c && rm p/a.c~",
        "sed -i 's/1[.]0[.]4/1.0.5/' p/a.c",
    };
    write_file("p/a.c", rig_source("a", 1, ""));
    Rig *rig = rig_watching("p");
    for (int i = 0; i < (int)LENGTH(scripts); i++) {
        write_file("new", rig_source("a", i + 2, ""));
        cr_assert(run_program("sh", "-c", scripts[i]).status == 0);
        rig_await_version(rig, "a", i + 2);
    }
    rig_destroy(rig);
}

// The folder p hears of neither write.
static void assert_writes_from_outside_reload(const char *first)
{
    Rig *rig = rig_watching("p");
    for (int version = 2; version <= 3; version++) {
        rig_settle(rig);
        cr_assert(run_program("cp", rig_reversion(first, version), "outside/a.so").status == 0);
        rig_await_version(rig, "a", version);
    }
    rig_destroy(rig);
}

Test(writers, through_a_hard_link_elsewhere)
{
    const char *first = rig_compile("a", 1, "");
    rig_place(first, "outside/a.so");
    cr_assert(mkdir("p", 0777) == 0 && link("outside/a.so", "p/a.so") == 0);
    assert_writes_from_outside_reload(first);
}

Test(writers, to_a_file_that_is_mounted_in_the_folder)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        cr_skip_test("this user may not mount");
    const char *first = rig_compile("a", 1, "");
    rig_place(first, "outside/a.so");
    write_file("p/a.so", "");
    cr_assert(mount("outside/a.so", "p/a.so", NULL, MS_BIND, NULL) == 0);
    assert_writes_from_outside_reload(first);
    cr_assert(umount("p/a.so") == 0);
}
