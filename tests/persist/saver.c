// Saving to real files: what is on disk after each kind of success and failure.
#include "stage.h"

#include "os/clock.h"
#include "persist/restore.h"
#include "persist/saver.h"
#include "support/inject.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(saver, .init = scratch_enter, .fini = scratch_leave);

static Saver *start(Stage *stage, const char *path)
{
    Saver *saver =
        saver_create(stage->state, &stage->log, (SaverOptions){.path = path}, &stage->diag);
    cr_assert(saver, "%s", stage->diag.message);
    return saver;
}

static bool try_save(Stage *stage, Saver *saver, const char *path)
{
    SaveTicket *ticket = saver_request(saver, path, &stage->diag);
    if (!ticket)
        return false;
    saver_wait(saver);
    stage->diag = ticket->diag;
    saver_release(saver, ticket);
    return stage->diag.code == RH_OK;
}

// Changes the world first, and gives its hash.
static uint64_t save(Stage *stage, Saver *saver, const char *path)
{
    cr_assert(entity_spawn(stage->ecs, stage->ecs->main, NULL, 0));
    cr_assert(try_save(stage, saver, path), "%s", stage->diag.message);
    return world_hash(stage->ecs);
}

static void stop(Stage *stage, Saver *saver)
{
    saver_free(saver);
    stage_free(stage);
}

static void assert_start_refused(const char *path, rh_error code, const char *cause)
{
    Stage *stage = stage_empty();
    cr_assert_null(
        saver_create(stage->state, &stage->log, (SaverOptions){.path = path}, &stage->diag));
    cr_assert_eq(stage->diag.code, code, "%s", stage->diag.message);
    assert_contains(stage->diag.message, cause);
    stage_free(stage);
}

static void await_completion(const Saver *saver)
{
    struct pollfd completion = {.fd = saver_descriptor(saver), .events = POLLIN};
    cr_assert_eq(poll(&completion, 1, 120000), 1);
}

Test(saver, keeps_the_previous_save_and_nothing_else)
{
    Stage *stage = stage_random(1, 100);
    Saver *saver = start(stage, "w");
    cr_assert(!saver_opened(saver));
    save(stage, saver, NULL);
    uint64_t previous = save(stage, saver, "./w");
    stage_stir(stage, 2, 100);
    cr_assert(saver_finish(saver, &stage->diag));
    uint64_t last = world_hash(stage->ecs);
    stop(stage, saver);
    cr_assert_str_eq(folder_listing(), "w w.prev ");
    cr_assert_eq(saved_hash("w.prev"), previous);

    stage = stage_empty();
    saver = start(stage, "w");
    cr_assert(saver_opened(saver));
    cr_assert_eq(world_hash(stage->ecs), last);
    assert_contains(text_string(&stage->logged), "opened w at tick");
    stop(stage, saver);

    cr_assert_eq(unlink("w"), 0);
    stage = stage_empty();
    saver = start(stage, "w");
    assert_contains(text_string(&stage->logged), "w.prev does, and the second save");
    stop(stage, saver);
}

Test(saver, a_ticket_is_for_a_snapshot_that_is_no_older_than_its_request)
{
    Stage *stage = stage_random(1, 100);
    Saver *saver = start(stage, "w");
    SaveTicket *tickets[4];
    uint64_t first = world_hash(stage->ecs);
    for (uint64_t i = 0; i < LENGTH(tickets); i++) {
        stage->state->tick = i;
        tickets[i] = saver_request(saver, i == 2 ? "other" : NULL, &stage->diag);
        entity_spawn(stage->ecs, stage->ecs->main, NULL, 0);
    }
    while (!tickets[2]->done) {
        await_completion(saver);
        saver_poll(saver, clock_now());
    }
    cr_assert(tickets[0]->tick == 0 && tickets[1]->tick == 3 && tickets[3]->done);
    // The two that waited for the same file shared one save.
    cr_assert_eq(saved_hash("w.prev"), first);
    cr_assert_eq(saved_hash("w"), world_hash(stage->ecs));
    cr_assert_eq(saved_hash("other"), world_hash(stage->ecs));
    size_t size;
    read_file("other", &size);
    cr_assert_eq(tickets[2]->bytes, size);
    cr_assert_eq(poll(&(struct pollfd){.fd = saver_descriptor(saver), .events = POLLIN}, 1, 0), 0);
    stop(stage, saver);
}

Test(saver, autosaves_come_when_due_and_never_pile_up)
{
    Stage *stage = stage_random(1, 100);
    SaverOptions options = {.path = "w", .autosave = 1000 * SECOND};
    Saver *saver = saver_create(stage->state, &stage->log, options, &stage->diag);
    int64_t due = saver_deadline(saver);
    saver_poll(saver, due - 1);
    cr_assert_eq(saver_deadline(saver), due);
    int64_t late = due + 50 * options.autosave;
    for (int i = 0; i < 50; i++)
        saver_poll(saver, late);
    saver_wait(saver);
    cr_assert_eq(saver_deadline(saver), late + options.autosave);
    cr_assert_eq(saved_hash("w"), world_hash(stage->ecs));
    stop(stage, saver);
    cr_assert_str_eq(folder_listing(), "w ");
}

Test(saver, without_a_file_of_its_own_it_needs_to_be_given_one)
{
    Stage *stage = stage_random(1, 10);
    Saver *saver = start(stage, NULL);
    cr_assert(!try_save(stage, saver, NULL) && stage->diag.code == RH_ERROR_USAGE);
    cr_assert(!try_save(stage, saver, "absent/w"));
    assert_contains(stage->diag.message, "absent/w: cannot use its folder: No such file");
    cr_assert(!try_save(stage, saver, ".") && !try_save(stage, saver, ""));
    cr_assert(!try_save(stage, saver, formatted("%0250d", 1)) &&
              stage->diag.code == RH_ERROR_LIMIT);
    cr_assert(saver_keep_opened(saver, &stage->diag) && saver_finish(saver, &stage->diag));
    cr_assert_str_eq(folder_listing(), "");
    stop(stage, saver);
}

Test(saver, a_second_host_is_refused_by_any_name_until_the_first_ends)
{
    Stage *stage = stage_random(1, 10);
    Saver *saver = start(stage, "w");
    cr_assert_eq(symlink("w", "link"), 0);
    assert_start_refused("link", RH_ERROR_TAKEN, formatted("another host (process %d)", getpid()));
    uint64_t hash = save(stage, saver, NULL);
    assert_start_refused("w", RH_ERROR_TAKEN, "another host");

    Stage *other = stage_random(2, 10);
    Saver *second = start(other, NULL);
    cr_assert(!try_save(other, second, "w") && other->diag.code == RH_ERROR_TAKEN);
    cr_assert_eq(saved_hash("w"), hash);
    stop(stage, saver);
    save(other, second, "w");
    cr_assert_eq(saved_hash("w.prev"), hash);
    stop(other, second);
}

Test(saver, links_and_permissions_are_respected)
{
    write_file("far/note", "");
    write_file("near/note", "");
    cr_assert(symlink("../far/real", "near/link") == 0 && symlink("near/link", "w") == 0);
    Stage *stage = stage_random(1, 10);
    Saver *saver = start(stage, "w");
    uint64_t first = save(stage, saver, NULL);
    cr_assert_eq(chmod("far/real", 0640), 0);
    uint64_t second = save(stage, saver, NULL);
    struct stat status;
    cr_assert(lstat("w", &status) == 0 && S_ISLNK(status.st_mode));
    cr_assert(stat("w", &status) == 0 && (status.st_mode & 0777) == 0640);
    cr_assert(saved_hash("far/real") == second && saved_hash("far/real.prev") == first);
    stop(stage, saver);
    cr_assert(symlink("loop", "loop") == 0 && mkfifo("pipe", 0600) == 0);
    assert_start_refused("loop", RH_ERROR_IO, "symbolic links");
    assert_start_refused("pipe", RH_ERROR_IO, "not a regular file");
}

Test(saver, what_is_not_a_whole_save_is_never_overwritten)
{
    Stage *stage = stage_random(1, 10);
    Saver *saver = start(stage, NULL);
    save(stage, saver, "w");
    save(stage, saver, "w");
    size_t size;
    char *bytes = (char *)read_file("w", &size);
    bytes[size / 2] ^= 1;
    write_bytes("w", bytes, size);
    write_file("notes", "precious");
    assert_start_refused("w", RH_ERROR_BAD_SAVE, "w: the save is damaged: the checksum of section");
    assert_start_refused("w", RH_ERROR_BAD_SAVE, "/w.prev\n");
    assert_start_refused("notes", RH_ERROR_BAD_SAVE, "no previous save");
    cr_assert(!try_save(stage, saver, "w") && stage->diag.code == RH_ERROR_BAD_SAVE);
    cr_assert(!try_save(stage, saver, "notes"));
    assert_contains(stage->diag.message, "not a save");
    cr_assert_arr_eq(read_file("w", NULL), bytes, size);
    cr_assert_str_eq(read_file("notes", NULL), "precious");
    cr_assert_str_eq(folder_listing(), "notes w w.prev ");
    stop(stage, saver);
}

Test(saver, a_file_that_takes_the_place_of_its_own_is_set_aside)
{
    Stage *stage = stage_random(1, 10);
    Saver *saver = start(stage, "w");
    uint64_t first = save(stage, saver, NULL);
    save(stage, saver, NULL);
    write_file("w", "precious");
    uint64_t last = save(stage, saver, NULL);
    cr_assert(saved_hash("w") == last && saved_hash("w.prev") == first);
    cr_assert_str_eq(read_file("w.kept-1", NULL), "precious");
    assert_contains(text_string(&stage->logged), "w.kept-1");
    stop(stage, saver);
}

Test(saver, the_opened_file_can_be_kept_after_later_saves_and_is_never_overwritten)
{
    Stage *stage = stage_random(1, 100);
    Saver *saver = start(stage, NULL);
    uint64_t original = save(stage, saver, "w");
    stop(stage, saver);
    write_file("w.kept-1", "earlier");

    stage = stage_empty();
    saver = start(stage, "w");
    for (int i = 0; i < 3; i++)
        save(stage, saver, NULL);
    for (uint64_t n = 1;; n++) {
        inject_failure(INJECT_SYSTEM, n);
        bool kept = saver_keep_opened(saver, &stage->diag);
        if (!inject_stop())
            break;
        cr_assert(!kept);
        unlink("w.kept-2");
    }
    cr_assert(saver_keep_opened(saver, &stage->diag));
    assert_contains(text_string(&stage->logged), "w.kept-2");
    cr_assert(!try_save(stage, saver, "w.kept-2"));
    cr_assert_eq(saved_hash("w.kept-2"), original);
    stop(stage, saver);
    cr_assert_str_eq(folder_listing(), "w w.kept-1 w.kept-2 w.prev ");
}

Test(saver, a_full_disk_is_reported_once_and_harms_nothing)
{
    Stage *stage = stage_random(1, 500);
    SaverOptions options = {.path = "w", .autosave = 1000 * SECOND};
    Saver *saver = saver_create(stage->state, &stage->log, options, &stage->diag);
    uint64_t first = save(stage, saver, NULL);
    uint64_t second = save(stage, saver, NULL);
    stage_stir(stage, 2, 10);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    for (int i = 0; i < 3; i++) {
        saver_poll(saver, saver_deadline(saver));
        saver_wait(saver);
    }
    const char *log = formatted("%s", text_string(&stage->logged));
    bool finished = saver_finish(saver, &stage->diag);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_contains(log, "/w: cannot write: File too large\n");
    cr_assert_str_eq(strchr(log, '\n'), "\n");
    cr_assert(!finished && stage->diag.code == RH_ERROR_IO);
    cr_assert(saved_hash("w") == second && saved_hash("w.prev") == first);
    cr_assert_str_eq(folder_listing(), ".w.lock w w.prev ");
    save(stage, saver, NULL);
    assert_contains(text_string(&stage->logged), "works again");
    stop(stage, saver);
}

static int lowest_free_descriptor(void)
{
    int descriptor = open(".", O_RDONLY | O_CLOEXEC);
    close(descriptor);
    return descriptor;
}

static void fail_each_call(const char *own, unsigned kinds)
{
    Stage *stage = kinds == INJECT_SYSTEM ? stage_random(1, 100) : stage_empty();
    Saver *saver = start(stage, own);
    uint64_t previous = save(stage, saver, "w");
    uint64_t latest = save(stage, saver, "w");
    int descriptor = lowest_free_descriptor();
    uint64_t failures = 0;
    for (uint64_t n = 1, injected = true; injected; n++) {
        entity_spawn(stage->ecs, stage->ecs->main, NULL, 0);
        uint64_t next = world_hash(stage->ecs);
        inject_failure(kinds, n);
        bool saved = try_save(stage, saver, "w");
        injected = inject_stop();
        failures += !saved;
        uint64_t now = saved_hash("w");
        uint64_t before = saved_hash("w.prev");
        if (saved)
            cr_assert(now == next && before == latest);
        else if (now == next)
            cr_assert(injected && (before == latest || before == previous));
        else
            cr_assert(injected && now == latest && before == previous);
        cr_assert(saved || stage->diag.code != RH_ERROR_BAD_SAVE, "%s", stage->diag.message);
        cr_assert_eq(lowest_free_descriptor(), descriptor);
        cr_assert(access(".w.new", F_OK) != 0 && access(".w.old", F_OK) != 0);
        latest = now;
        previous = before;
    }
    cr_assert_gt(failures, 5);
    stop(stage, saver);
}

Test(saver, the_failure_of_any_system_call_harms_no_save)
{
    fail_each_call("w", INJECT_SYSTEM);
}

Test(saver, nor_in_a_save_to_another_file)
{
    fail_each_call(NULL, INJECT_SYSTEM);
}

Test(saver, nor_does_the_failure_of_any_allocation)
{
    fail_each_call("w", INJECT_MEMORY);
}

Test(saver, a_start_that_fails_anywhere_leaves_the_file_free)
{
    Stage *stage = stage_empty();
    Saver *saver = start(stage, NULL);
    uint64_t hash = save(stage, saver, "w");
    stop(stage, saver);
    for (uint64_t n = 1, injected = true; injected; n++) {
        stage = stage_empty();
        inject_failure(INJECT_ALL, n);
        saver = saver_create(stage->state, &stage->log, (SaverOptions){.path = "w"}, &stage->diag);
        injected = inject_stop();
        cr_assert(saver ? world_hash(stage->ecs) == hash : injected);
        stop(stage, saver);
    }
    cr_assert_str_eq(folder_listing(), "w ");
}

// Each tick adds an entity, and each save that is acknowledged sends its tick down the pipe.
static _Noreturn void save_until_killed(int acknowledgements)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Stage *stage = stage_empty();
    Saver *saver =
        saver_create(stage->state, &stage->log, (SaverOptions){.path = "w"}, &stage->diag);
    while (saver && write(acknowledgements, &stage->state->tick, sizeof(uint64_t)) > 0) {
        stage->state->tick++;
        entity_spawn(stage->ecs, stage->ecs->main, NULL, 0);
        if (!try_save(stage, saver, NULL))
            break;
    }
    _exit(1);
}

// Gives the last tick that was acknowledged.
static uint64_t kill_while_saving(uint64_t *seed)
{
    int ends[2];
    cr_assert_eq(pipe2(ends, O_CLOEXEC), 0);
    pid_t child = fork();
    if (!child)
        save_until_killed(ends[1]);
    close(ends[1]);
    // The time of one save, so that the kill can fall anywhere in the next.
    uint64_t tick = 0;
    cr_assert_eq(read(ends[0], &tick, sizeof tick), sizeof tick);
    int64_t start = clock_now();
    cr_assert_eq(read(ends[0], &tick, sizeof tick), sizeof tick);
    struct timespec delay = clock_timespec((clock_now() - start) * random_below(seed, 150) / 100);
    nanosleep(&delay, NULL);
    int status;
    cr_assert(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child &&
              WIFSIGNALED(status));
    while (read(ends[0], &tick, sizeof tick) > 0)
        continue;
    close(ends[0]);
    return tick;
}

Test(saver, a_kill_at_any_moment_leaves_all_that_was_acknowledged)
{
    enum {
        ENTITIES = 20000
    };
    Stage *stage = stage_defined();
    Initial initial = {stage_component(stage, "game:position"), NULL};
    cr_assert(entity_spawn_many(stage->ecs, stage->ecs->main, &initial, 1, ENTITIES - 1, NULL));
    Saver *saver = start(stage, NULL);
    save(stage, saver, "w");
    stop(stage, saver);
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        uint64_t acknowledged = kill_while_saving(&seed);
        stage = stage_empty();
        saver = start(stage, "w");
        cr_assert_geq(stage->state->tick, acknowledged);
        cr_assert_eq(stage->ecs->index.count, ENTITIES + stage->state->tick);
        stop(stage, saver);
        cr_assert_str_eq(folder_listing(), "w w.prev ");
        stage = stage_empty();
        cr_assert(restore_file(stage->state, "w.prev", &stage->diag));
        stage_free(stage);
    }
}
