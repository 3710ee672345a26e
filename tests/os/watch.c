// The kernel queues an event before the call that causes it returns, so these need not wait.
#include "os/watch.h"

#include "os/files.h"
#include "support/inject.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(watch, .init = scratch_enter, .fini = scratch_leave);

static bool is_source(const char *name)
{
    return strstr(name, ".c") != NULL;
}

static const char *absolute(const char *path)
{
    char *whole = path_absolute(path);
    cr_assert(whole);
    const char *kept = formatted("%s", whole);
    free(whole);
    return kept;
}

static Watch *create(void)
{
    Watch *watch = watch_create(is_source, false);
    cr_assert(watch);
    if (watch_trouble(watch))
        cr_skip_test("%s", watch_trouble(watch));
    return watch;
}

static bool is_due(Watch *watch)
{
    watch_read(watch);
    return watch_deadline(watch) != INT64_MAX;
}

// Whether the file is being written.
static bool round_for(Watch *watch, const char *path)
{
    watch_read(watch);
    watch_begin_round(watch);
    bool being_written = watch_file(watch, formatted("%s/%s", absolute("."), path));
    watch_end_round(watch, true);
    return being_written;
}

#define assert_noticed(watch, path, ...) \
    do {                                 \
        round_for(watch, path);          \
        cr_assert_not(is_due(watch));    \
        __VA_ARGS__;                     \
        cr_assert(is_due(watch));        \
    } while (0)

Test(watch, follows_folders_that_come_and_go)
{
    Watch *watch = create();
    const char *path = "a/b/file";
    assert_noticed(watch, path, mkdir("a", 0777));
    assert_noticed(watch, path, mkdir("a/b", 0777));
    assert_noticed(watch, path, write_file(path, "1"));
    assert_noticed(watch, path, rename("a", "away"));
    assert_noticed(watch, path, rename("away", "a"));
    assert_noticed(watch, path, chmod(path, 0600));
    assert_noticed(watch, "a/b/../b/./file", write_file(path, "2"));
    watch_destroy(watch);
}

Test(watch, follows_links)
{
    Watch *watch = create();
    write_file("one/file", "1");
    write_file("two/file", "2");
    cr_assert(symlink("one", "current") == 0 && symlink(absolute("current/file"), "link") == 0);
    assert_noticed(watch, "link", write_file("one/file", "3"));
    assert_noticed(watch, "link", run_program("ln", "-sfn", "two", "current"));
    assert_noticed(watch, "link", write_file("two/file", "4"));
    cr_assert(symlink("loop/x", "loop") == 0);
    assert_noticed(watch, "loop", unlink("loop"));
    watch_destroy(watch);
}

Test(watch, ignores_what_was_not_named)
{
    Watch *watch = create();
    write_file("a/file", "1");
    write_file("b/file", "1");
    round_for(watch, "b/file");
    round_for(watch, "a/file");
    write_file("a/log", "noise");
    write_file("b/file", "2");
    cr_assert_not(is_due(watch));
    watch_destroy(watch);
}

Test(watch, knows_a_writer_from_a_finished_file)
{
    Watch *watch = create();
    round_for(watch, "file");
    int file = open("file", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool seen = false;
    // On a machine that stalls, the writer's time may be up before we look.
    for (int i = 0; i < 10 && !seen; i++) {
        cr_assert(write(file, "half", 4) == 4);
        seen = round_for(watch, "file");
    }
    cr_assert(seen);
    close(file);
    cr_assert_not(round_for(watch, "file"));
    watch_destroy(watch);
}

Test(watch, a_new_folder_gets_a_second_round)
{
    Watch *watch = create();
    write_file("a/log", "");
    for (int round = 0; round < 2; round++) {
        watch_begin_round(watch);
        watch_folder(watch, absolute("a"));
        watch_end_round(watch, true);
        cr_assert(is_due(watch) == (round == 0));
    }
    write_file("a/log", "noise");
    write_file("a/.hidden.c", "noise");
    cr_assert_not(is_due(watch));
    write_file("a/new.c", "");
    cr_assert(is_due(watch));
    watch_destroy(watch);
}

Test(watch, an_overflow_casts_doubt_on_everything)
{
    long limit = strtol(read_file("/proc/sys/fs/inotify/max_queued_events", NULL), NULL, 10);
    if (limit > 1 << 17)
        cr_skip_test("the queue is too long to fill");
    Watch *watch = create();
    write_file("x", "");
    write_file("y", "");
    round_for(watch, "file");
    for (long i = 0; i <= limit; i++)
        cr_assert(chmod(i % 2 ? "x" : "y", 0600) == 0);
    write_file("file", "its events are lost");
    for (long i = 0; i < limit / 512 + 1 && !is_due(watch); i++)
        continue;
    cr_assert(is_due(watch));
    cr_assert(watch_begin_round(watch));
    watch_destroy(watch);
}

Test(watch, polls_without_inotify)
{
    inject_failure(INJECT_SYSTEM, 1);
    Watch *watch = watch_create(is_source, false);
    cr_assert(inject_stop() && watch_trouble(watch));
    round_for(watch, "file");
    cr_assert(is_due(watch));
    watch_destroy(watch);
}

Test(watch, a_round_that_fails_is_repeated)
{
    write_file("a/file", "1");
    cr_assert(symlink("a", "link") == 0);
    const char *path = formatted("%s/link/file", absolute("."));
    for (uint64_t n = 1;; n++) {
        Watch *watch = create();
        inject_failure(INJECT_ALL, n);
        watch_begin_round(watch);
        watch_file(watch, path);
        watch_end_round(watch, true);
        bool injected = inject_stop();
        cr_assert(is_due(watch) == injected);
        watch_destroy(watch);
        if (!injected)
            break;
    }
}

Test(watch, absolute_paths_keep_links_but_not_dots)
{
    const char *here = absolute(".");
    write_file("real/inner/file", "");
    cr_assert(symlink("real/inner", "link") == 0);
    cr_assert_str_eq(absolute(".//link/./file/"), formatted("%s/link/file", here));
    cr_assert_str_eq(absolute("link/../x"), formatted("%s/real/x", here));
    cr_assert_str_eq(absolute("/../."), "/");
    cr_assert_null(path_absolute("missing/../x"));
}
