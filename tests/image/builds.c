// Private copies, from their making to their removal.
#include "image/image.h"
#include "support/build_fixtures.h"
#include "support/inject.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

TestSuite(builds, .init = builds_enter, .fini = builds_leave);

static const Log silent;

Test(builds, each_has_a_private_path_until_its_last_release)
{
    size_t size;
    const char *bytes = read_file(compile_plugin("p", PLUGIN_P), &size);
    Build *first = good_build("p.so");
    Build *second = good_build("p.so");
    cr_assert(first->id == XXH3_64bits(bytes, size) && second->id == first->id);
    cr_assert_str_neq(first->copy_path, second->copy_path);
    cr_assert_eq(first->size, size);
    cr_assert_arr_eq(first->bytes, bytes, size);
    struct stat status;
    cr_assert(stat(copies_folder(fixture_copies), &status) == 0);
    cr_assert_eq(status.st_mode & 0777, 0700);

    build_release(second);
    build_release(build_retain(first));
    cr_assert_eq(entries_in(copies_folder(fixture_copies)), 1);
    copies_release(fixture_copies);
    fixture_copies = NULL;
    cr_assert(access(first->copy_path, R_OK) == 0);
    build_release(first);
    cr_assert_eq(entries_in("tmp"), 0);
}

Test(builds, a_dead_hosts_folder_is_swept_and_nothing_else)
{
    Diag diag;
    pid_t child = fork();
    if (child == 0) {
        Copies *doomed = copies_create(&diag);
        _exit(!doomed || !copies_make_folder(doomed, &diag));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    write_file("kept/file", "");
    cr_assert(symlink("../kept", "tmp/rehull-copies-linked") == 0);
    write_file("tmp/rehull-copies-of-mine/file", "");
    cr_assert_eq(entries_in("tmp"), 4);

    copies_release(copies_create(&diag));
    cr_assert_eq(entries_in("tmp"), 3);
    cr_assert(access(copies_folder(fixture_copies), F_OK) == 0 && entries_in("kept") == 1);
}

Test(builds, an_unusable_tmpdir_is_named)
{
    Diag diag;
    setenv("TMPDIR", "no such folder", true);
    cr_assert_null(copies_create(&diag));
    assert_contains(diag.message, "in no such folder: No such file or directory; set TMPDIR");
    write_file("a$LIB/file", "");
    setenv("TMPDIR", "a$LIB", true);
    cr_assert_null(copies_create(&diag));
    assert_contains(diag.message, "dlopen would replace $LIB in ");
}

// Mounting takes privileges, so this program has its own statvfs, which can add a flag.
static unsigned long added_mount_flags;

int statvfs(const char *file, struct statvfs *buf)
{
    int result = ((__typeof__(&statvfs))dlsym(RTLD_NEXT, "statvfs"))(file, buf);
    if (result == 0)
        buf->f_flag |= added_mount_flags;
    return result;
}

Test(builds, a_noexec_tmpdir_is_named)
{
    added_mount_flags = ST_NOEXEC;
    Diag diag;
    Copies *copies = copies_create(&diag);
    BuildSource source = {.file = compile_plugin("p", PLUGIN_P)};
    cr_assert_null(build_create(copies, source, &diag));
    assert_contains(diag.message, "/tmp/ is mounted noexec");
    assert_contains(diag.message, "set TMPDIR");
    copies_release(copies);
}

// plugins/p.so needs lib/libnear.so, which needs lib/deep/libfar.so, and its neighbour too.
static const char *compile_with_libraries(void)
{
    write_file("lib/deep/far.c", "int far(void) { return 100; }");
    write_file("lib/near.c", "int far(void); int near(void) { return far() + 20; }");
    write_file("plugins/next.c", "int next(void) { return 3; }");
    require_success(
        run_program("cc", "-shared", "-fPIC", "lib/deep/far.c", "-olib/deep/libfar.so"));
    require_success(run_program("cc",
                                "-shared",
                                "-fPIC",
                                "lib/near.c",
                                "-olib/libnear.so",
                                "-Llib/deep",
                                "-lfar",
                                "-Wl,-rpath,${ORIGIN}/deep"));
    require_success(
        run_program("cc", "-shared", "-fPIC", "plugins/next.c", "-oplugins/libnext.so"));
    return compile_plugin("plugins/p",
                          PLUGIN_P "int near(void), next(void);\n"
                                   "int sum(void) { return near() + next(); }",
                          "-Wl,--no-as-needed",
                          "-Llib",
                          "-Lplugins",
                          "-lnear",
                          "-lnext",
                          "-Wl,-rpath,/absent:$ORIGIN/../lib:$ORIGIN");
}

Test(builds, a_copy_finds_libraries_by_origin)
{
    Build *build = good_build(compile_with_libraries());
    Diag diag;
    Image *image = image_open(build, NULL, &silent, &diag);
    cr_assert(image, "%s", diag.message);
    cr_assert_eq(((int (*)(void))dlsym(image->handle, "sum"))(), 123);
    cr_assert_not(image_close(image, &silent), "its libraries may hold its addresses");
    build_release(build);
    copies_release(fixture_copies);
    fixture_copies = NULL;
    cr_assert_eq(entries_in("tmp"), 0);
    cr_assert(access("lib/deep/libfar.so", R_OK) == 0);
}

Test(builds, origin_cannot_lead_out_of_the_private_folder)
{
    const char *flag = "-Wl,-rpath,$ORIGIN";
    for (int i = 0; i < 64; i++)
        flag = formatted("%s/..", flag);
    assert_contains(refusal_of(compile_plugin("p", PLUGIN_P, flag)), "above /");
}

static bool open_twice(const char *file, Diag *diag)
{
    Copies *copies = copies_create(diag);
    Build *build = copies ? build_create(copies, (BuildSource){.file = file}, diag) : NULL;
    Image *first = build ? image_open(build, exit, &silent, diag) : NULL;
    Image *second = first ? image_open(build, _exit, &silent, diag) : NULL;
    bool done = second != NULL;
    if (second)
        image_close(second, &silent);
    if (first)
        image_close(first, &silent);
    build_release(build);
    copies_release(copies);
    return done;
}

Test(builds, any_one_failure_leaves_nothing_behind)
{
    const char *const files[] = {
        compile_with_libraries(),
        compile_plugin(
            "mana",
            formatted("%s void exit(int); void leave(void) { exit(1); }", every_statement),
            "-Wl,-z,relro,-z,now"),
    };
    size_t descriptors = entries_in("/proc/self/fd");
    for (size_t i = 0; i < 2; i++) {
        unsigned failures = 0;
        for (uint64_t n = 1;; n++) {
            Diag diag = {0};
            inject_failure(INJECT_ALL, n);
            bool done = open_twice(files[i], &diag);
            bool was_spoilt = inject_stop();
            cr_assert(done || (was_spoilt && diag.code && *diag.message), "%s", diag.message);
            cr_assert(entries_in("tmp") == 1 && entries_in("/proc/self/fd") == descriptors);
            failures += !done;
            if (!was_spoilt)
                break;
        }
        cr_assert_gt(failures, 30);
    }
    // The one with libraries stays mapped.
    cr_assert_null(strstr(read_file("/proc/self/maps", NULL), "/mana-"));
}
