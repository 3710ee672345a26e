// Saving to real files: what is on disk after each kind of success and failure.
#include "checkpoints/rig.h"

#include "os/clock.h"
#include "persist/restore.h"
#include "support/inject.h"
#include "support/search.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(saver, .init = scratch_enter, .fini = scratch_leave);

static Rig *start(Stage *stage, const char *path)
{
    return rig_start(stage, (StoreOptions){.save_file = path}, 0);
}

static bool try_save(Rig *rig, const char *path)
{
    Stage *stage = rig->stage;
    SaveTicket *ticket = saver_request(rig->saver, FILE_SAVE, path, &stage->diag);
    if (!ticket)
        return false;
    saver_wait(rig->saver);
    stage->diag = ticket->diag;
    saver_release(rig->saver, ticket);
    return stage->diag.code == RH_OK;
}

// Changes the world first, and gives its hash.
static uint64_t save(Rig *rig, const char *path)
{
    Stage *stage = rig->stage;
    cr_assert(entity_spawn(stage->ecs, stage->ecs->main, NULL, 0));
    cr_assert(try_save(rig, path), "%s", stage->diag.message);
    return world_hash(stage->ecs);
}

static bool keep_opened(Rig *rig)
{
    Message message = {.kind = MESSAGE_KEEP_OPENED};
    return store_client_ask(&rig->client, message, &message, &rig->stage->diag);
}

static void assert_start_refused(const char *path, rh_error code, const char *cause)
{
    Stage *stage = stage_empty();
    cr_assert_null(rig_try_start(stage, (StoreOptions){.save_file = path}, 0));
    cr_assert_eq(stage->diag.code, code, "%s", stage->diag.message);
    assert_contains(stage->diag.message, cause);
    stage_free(stage);
}

static void await_completion(const Rig *rig)
{
    struct pollfd completion = {.fd = rig->client.socket, .events = POLLIN};
    cr_assert_eq(poll(&completion, 1, 120000), 1);
}

Test(saver, keeps_the_previous_save_and_nothing_else)
{
    Stage *stage = stage_random(1, 100);
    Rig *rig = start(stage, "w");
    cr_assert(!stage->state->restored);
    save(rig, NULL);
    uint64_t previous = save(rig, "./w");
    stage_stir(stage, 2, 100);
    cr_assert(saver_finish(rig->saver, &stage->diag));
    uint64_t last = world_hash(stage->ecs);
    rig_stop(rig);
    cr_assert_str_eq(folder_listing(), "w w.prev ");
    cr_assert_eq(saved_hash("w.prev"), previous);

    stage = stage_empty();
    rig = start(stage, "w");
    cr_assert(stage->state->restored);
    cr_assert_eq(world_hash(stage->ecs), last);
    assert_contains(text_string(&stage->logged), "opened w at tick");
    rig_stop(rig);

    cr_assert_eq(unlink("w"), 0);
    stage = stage_empty();
    rig = start(stage, "w");
    assert_contains(text_string(&stage->logged), "w.prev does, and the second save");
    rig_stop(rig);
}

Test(saver, a_ticket_is_for_a_snapshot_that_is_no_older_than_its_request)
{
    Stage *stage = stage_random(1, 100);
    Rig *rig = start(stage, "w");
    SaveTicket *tickets[4];
    uint64_t first = world_hash(stage->ecs);
    for (uint64_t i = 0; i < LENGTH(tickets); i++) {
        stage->state->tick = i;
        tickets[i] = saver_request(rig->saver, FILE_SAVE, i == 2 ? "other" : NULL, &stage->diag);
        entity_spawn(stage->ecs, stage->ecs->main, NULL, 0);
    }
    while (!tickets[2]->done) {
        await_completion(rig);
        store_client_poll(&rig->client);
        saver_poll(rig->saver, clock_now());
    }
    cr_assert(tickets[0]->file.to == 0 && tickets[1]->file.to == 3 && tickets[3]->done);
    // The two that waited for the same file shared one save.
    cr_assert_eq(saved_hash("w.prev"), first);
    cr_assert_eq(saved_hash("w"), world_hash(stage->ecs));
    cr_assert_eq(saved_hash("other"), world_hash(stage->ecs));
    size_t size;
    read_file("other", &size);
    cr_assert_eq(tickets[2]->file.bytes, size);
    cr_assert_eq(poll(&(struct pollfd){.fd = rig->client.socket, .events = POLLIN}, 1, 0), 0);
    rig_stop(rig);
}

Test(saver, autosaves_come_when_due_and_never_pile_up)
{
    Stage *stage = stage_random(1, 100);
    Rig *rig = rig_start(stage, (StoreOptions){.save_file = "w"}, 1000 * SECOND);
    int64_t due = saver_deadline(rig->saver);
    saver_poll(rig->saver, due - 1);
    cr_assert_eq(saver_deadline(rig->saver), due);
    int64_t late = due + 50 * (1000 * SECOND);
    for (int i = 0; i < 50; i++)
        saver_poll(rig->saver, late);
    saver_wait(rig->saver);
    cr_assert_eq(saver_deadline(rig->saver), late + 1000 * SECOND);
    cr_assert_eq(saved_hash("w"), world_hash(stage->ecs));
    rig_stop(rig);
    cr_assert_str_eq(folder_listing(), "w ");
}

Test(saver, without_a_file_of_its_own_it_needs_to_be_given_one)
{
    Stage *stage = stage_random(1, 10);
    Rig *rig = start(stage, NULL);
    cr_assert(!try_save(rig, NULL) && stage->diag.code == RH_ERROR_USAGE);
    cr_assert(!try_save(rig, "absent/w"));
    assert_contains(stage->diag.message, "absent/w: cannot use its folder: No such file");
    cr_assert(!try_save(rig, ".") && !try_save(rig, ""));
    cr_assert(!try_save(rig, formatted("%0250d", 1)) && stage->diag.code == RH_ERROR_LIMIT);
    cr_assert(keep_opened(rig) && saver_finish(rig->saver, &stage->diag));
    cr_assert_str_eq(folder_listing(), "");
    rig_stop(rig);
}

Test(saver, a_second_host_is_refused_by_any_name_until_the_first_ends)
{
    Stage *stage = stage_random(1, 10);
    Rig *rig = start(stage, "w");
    cr_assert_eq(symlink("w", "link"), 0);
    assert_start_refused("link", RH_ERROR_TAKEN, formatted("another host (process %d)", getpid()));
    uint64_t hash = save(rig, NULL);
    assert_start_refused("w", RH_ERROR_TAKEN, "another host");

    Stage *other = stage_random(2, 10);
    Rig *second = start(other, NULL);
    cr_assert(!try_save(second, "w") && other->diag.code == RH_ERROR_TAKEN);
    cr_assert_eq(saved_hash("w"), hash);
    rig_stop(rig);
    save(second, "w");
    cr_assert_eq(saved_hash("w.prev"), hash);
    rig_stop(second);
}

Test(saver, links_and_permissions_are_respected)
{
    write_file("far/note", "");
    write_file("near/note", "");
    cr_assert(symlink("../far/real", "near/link") == 0 && symlink("near/link", "w") == 0);
    Stage *stage = stage_random(1, 10);
    Rig *rig = start(stage, "w");
    uint64_t first = save(rig, NULL);
    cr_assert_eq(chmod("far/real", 0640), 0);
    uint64_t second = save(rig, NULL);
    struct stat status;
    cr_assert(lstat("w", &status) == 0 && S_ISLNK(status.st_mode));
    cr_assert(stat("w", &status) == 0 && (status.st_mode & 0777) == 0640);
    cr_assert(saved_hash("far/real") == second && saved_hash("far/real.prev") == first);
    rig_stop(rig);
    cr_assert(symlink("loop", "loop") == 0 && mkfifo("pipe", 0600) == 0);
    assert_start_refused("loop", RH_ERROR_IO, "symbolic links");
    assert_start_refused("pipe", RH_ERROR_IO, "not a regular file");
}

Test(saver, what_is_not_a_whole_save_is_never_overwritten)
{
    Stage *stage = stage_random(1, 10);
    Rig *rig = start(stage, NULL);
    save(rig, "w");
    save(rig, "w");
    size_t size;
    char *bytes = (char *)read_file("w", &size);
    bytes[size / 2] ^= 1;
    write_bytes("w", bytes, size);
    write_file("notes", "precious");
    assert_start_refused("w", RH_ERROR_BAD_SAVE, "w: the save is damaged: the checksum of section");
    assert_start_refused("w", RH_ERROR_BAD_SAVE, "/w.prev\n");
    assert_start_refused("notes", RH_ERROR_BAD_SAVE, "no previous save");
    cr_assert(!try_save(rig, "w") && stage->diag.code == RH_ERROR_BAD_SAVE);
    cr_assert(!try_save(rig, "notes"));
    assert_contains(stage->diag.message, "not a save");
    cr_assert_arr_eq(read_file("w", NULL), bytes, size);
    cr_assert_str_eq(read_file("notes", NULL), "precious");
    cr_assert_str_eq(folder_listing(), "notes w w.prev ");
    rig_stop(rig);
}

Test(saver, a_file_that_takes_the_place_of_its_own_is_set_aside)
{
    Stage *stage = stage_random(1, 10);
    Rig *rig = start(stage, "w");
    uint64_t first = save(rig, NULL);
    save(rig, NULL);
    write_file("w", "precious");
    uint64_t last = save(rig, NULL);
    cr_assert(saved_hash("w") == last && saved_hash("w.prev") == first);
    cr_assert_str_eq(read_file("w.kept-1", NULL), "precious");
    assert_contains(text_string(&stage->logged), "w.kept-1");
    rig_stop(rig);
}

Test(saver, the_opened_file_can_be_kept_after_later_saves_and_is_never_overwritten)
{
    Stage *stage = stage_random(1, 100);
    Rig *rig = start(stage, NULL);
    uint64_t original = save(rig, "w");
    rig_stop(rig);
    write_file("w.kept-1", "earlier");

    stage = stage_empty();
    rig = start(stage, "w");
    for (int i = 0; i < 3; i++)
        save(rig, NULL);
    for (uint64_t n = 1;; n++) {
        inject_failure(INJECT_SYSTEM, n);
        bool kept = keep_opened(rig);
        if (!inject_stop())
            break;
        cr_assert(!kept);
        unlink("w.kept-2");
    }
    cr_assert(keep_opened(rig));
    assert_contains(text_string(&stage->logged), "w.kept-2");
    cr_assert(!try_save(rig, "w.kept-2"));
    cr_assert_eq(saved_hash("w.kept-2"), original);
    rig_stop(rig);
    cr_assert_str_eq(folder_listing(), "w w.kept-1 w.kept-2 w.prev ");
}

Test(saver, a_full_disk_is_reported_once_and_harms_nothing)
{
    Stage *stage = stage_random(1, 500);
    Rig *rig = rig_start(stage, (StoreOptions){.save_file = "w"}, 1000 * SECOND);
    uint64_t first = save(rig, NULL);
    uint64_t second = save(rig, NULL);
    stage_stir(stage, 2, 10);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    for (int i = 0; i < 3; i++) {
        saver_poll(rig->saver, saver_deadline(rig->saver));
        saver_wait(rig->saver);
    }
    const char *log = formatted("%s", text_string(&stage->logged));
    bool finished = saver_finish(rig->saver, &stage->diag);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_contains(log, "/w: cannot write: File too large\n");
    cr_assert_str_eq(strchr(log, '\n'), "\n");
    cr_assert(!finished && stage->diag.code == RH_ERROR_IO);
    cr_assert(saved_hash("w") == second && saved_hash("w.prev") == first);
    cr_assert_str_eq(folder_listing(), ".w.lock w w.prev ");
    save(rig, NULL);
    assert_contains(text_string(&stage->logged), "works again");
    rig_stop(rig);
}

Test(saver, a_host_whose_lock_was_removed_overwrites_no_other_hosts_work)
{
    Rig *first = start(stage_random(1, 10), "w");
    save(first, NULL);
    cr_assert(unlink("w") == 0 && unlink(".w.lock") == 0);
    Rig *second = start(stage_random(2, 10), "w");
    uint64_t theirs = save(second, NULL);
    for (int i = 0; i < 3; i++)
        cr_assert(!try_save(first, NULL) && first->stage->diag.code == RH_ERROR_TAKEN);
    assert_contains(first->stage->diag.message, "this host's world is in");
    cr_assert_str_eq(folder_listing(), ".w.lock w w.kept-1 ");
    cr_assert(saved_hash("w") == theirs && saved_hash("w.kept-1") == world_hash(first->stage->ecs));

    rig_stop(second);
    uint64_t ours = save(first, NULL);
    cr_assert(saved_hash("w") == ours && saved_hash("w.kept-2") == theirs);
    assert_contains(text_string(&first->stage->logged), "was written by another host");
    assert_start_refused("w", RH_ERROR_TAKEN, "another host");
    rig_stop(first);
}

Test(saver, a_damaged_world_never_replaces_a_good_save)
{
    Rig *rig = start(stage_empty(), "w");
    save(rig, NULL);
    uint64_t good = save(rig, NULL);
    Ecs *ecs = rig->stage->ecs;
    cr_assert(entity_spawn(ecs, ecs->main, NULL, 0));
    table_entities(ecs->main->root)[0] = table_entities(ecs->main->root)[1];
    cr_assert(!try_save(rig, NULL));
    assert_contains(rig->stage->diag.message, "shares its slot");
    cr_assert_eq(saved_hash("w"), good);
    rig_stop(rig);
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
    Rig *rig = start(stage, own);
    uint64_t previous = save(rig, "w");
    uint64_t latest = save(rig, "w");
    int descriptor = lowest_free_descriptor();
    uint64_t failures = 0;
    for (uint64_t n = 1, injected = true; injected; n++) {
        entity_spawn(stage->ecs, stage->ecs->main, NULL, 0);
        uint64_t next = world_hash(stage->ecs);
        inject_failure(kinds, n);
        bool saved = try_save(rig, "w");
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
    rig_stop(rig);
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
    Rig *rig = start(stage, NULL);
    uint64_t hash = save(rig, "w");
    rig_stop(rig);
    for (uint64_t n = 1, injected = true; injected; n++) {
        stage = stage_empty();
        inject_failure(INJECT_ALL, n);
        rig = rig_try_start(stage, (StoreOptions){.save_file = "w"}, 0);
        injected = inject_stop();
        cr_assert(rig ? world_hash(stage->ecs) == hash : injected);
        rig_free(rig);
        stage_free(stage);
    }
    cr_assert_str_eq(folder_listing(), "w ");
}

// Each tick adds an entity, and each save that is acknowledged sends its tick down the pipe.
static _Noreturn void save_until_killed(int acknowledgements)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Stage *stage = stage_empty();
    Rig *rig = rig_try_start(stage, (StoreOptions){.save_file = "w"}, 0);
    while (rig && write(acknowledgements, &stage->state->tick, sizeof(uint64_t)) > 0) {
        stage->state->tick++;
        entity_spawn(stage->ecs, stage->ecs->main, NULL, 0);
        if (!try_save(rig, NULL))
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
    skip_under_thread_sanitizer(
        "it allows no new thread in the fork of a process that has several");
    skip_under_emulation(
        "qemu 7.2 fails at a new thread in the fork of a process that has several");
    enum {
        ENTITIES = 20000
    };
    Stage *stage = stage_defined();
    Initial initial = {.component = stage_component(stage, "game:position"), NULL};
    cr_assert(entity_spawn_many(stage->ecs, stage->ecs->main, &initial, 1, ENTITIES - 1, NULL));
    Rig *rig = start(stage, NULL);
    save(rig, "w");
    rig_stop(rig);
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        uint64_t acknowledged = kill_while_saving(&seed);
        stage = stage_empty();
        rig = start(stage, "w");
        cr_assert_geq(stage->state->tick, acknowledged);
        cr_assert_eq(stage->ecs->index.count, ENTITIES + stage->state->tick);
        rig_stop(rig);
        cr_assert_str_eq(folder_listing(), "w w.prev ");
        stage = stage_empty();
        cr_assert(restore_file(stage->state, "w.prev", &stage->diag));
        stage_free(stage);
    }
}
