#include "supervisor/restart.h"

#include "supervisor/report.h"

#include "os/files.h"

#include <inttypes.h>
#include <sys/stat.h>

// The same again, since the cause may lie outside, and then without the builds that were loading.
// Each further try leaves out what had been waiting for those.
enum {
    PLAIN_RETRIES = 1,
    MAX_RETRIES = 8,
};

enum {
    MAX_CRASH_RECORDINGS = 5
};

static CheckpointList list_checkpoints(const Restarter *self)
{
    CheckpointList list = {0};
    store_server_list(self->store, &list);
    return list;
}

static CheckpointInfo newest_checkpoint(const Restarter *self)
{
    CheckpointList list = list_checkpoints(self);
    const CheckpointInfo *found = fallback_newest(&self->fallback, &list);
    CheckpointInfo newest = found ? *found : (CheckpointInfo){0};
    array_free(&list);
    return newest;
}

void restart_note_first_start(Restarter *self)
{
    self->fallback.first = newest_checkpoint(self).id;
}

static bool has_build(const CheckpointBuilds *builds, uint64_t id)
{
    for (uint32_t i = 0; i < builds->count; i++) {
        if (builds->items[i].id == id)
            return true;
    }
    return false;
}

// Adds the checkpoint's builds that neither list has. Those that were about to be loaded count only
// if there is an `except`.
static void collect_builds(const Restarter *self,
                           uint64_t id,
                           const CheckpointBuilds *except,
                           CheckpointBuilds *into)
{
    CheckpointBuilds all = {0};
    store_server_builds(self->store, id, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        const CheckpointBuild *build = &all.items[i];
        if ((except ? !has_build(except, build->id) : !build->incoming) &&
            !has_build(into, build->id))
            (void)array_push(into, *build);
    }
    array_free(&all);
}

// Names the builds that the orders run, and keeps out the others of the checkpoints from `first`
// on.
static void sort_builds(Restarter *self, uint64_t first, Text *text)
{
    const Orders *orders = &self->handover.orders;
    CheckpointBuilds running = {0};
    CheckpointBuilds kept_out = {0};
    CheckpointList list = list_checkpoints(self);
    if (orders->checkpoint && !orders->without_builds)
        collect_builds(self, orders->checkpoint, NULL, &running);
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.items[i].id >= first)
            collect_builds(self, list.items[i].id, &running, &kept_out);
    }
    for (uint32_t i = 0; i < kept_out.count; i++)
        handover_add_build(&self->handover, kept_out.items[i].id);
    report_builds("running", &running, text);
    report_builds("kept out until their files change", &kept_out, text);
    array_free(&running);
    array_free(&kept_out);
    array_free(&list);
}

static void announce(Restarter *self, rh_log_level level, uint64_t tick, Text *text)
{
    self->handover.orders.restarts++;
    log_write(self->log, level, "%s", text_string(text));
    HistoryEntry entry = {.kind = HISTORY_RESTART, .tick = tick, .message = text_string(text)};
    history_add(&self->handover.history, &entry);
    text_free(text);
}

bool restart_on_request(Restarter *self, const char *cause)
{
    CheckpointInfo newest = newest_checkpoint(self);
    if (!newest.id)
        return false;
    Orders *orders = &self->handover.orders;
    orders->checkpoint = newest.id;
    orders->without_builds = false;
    self->fallback.remedy = REMEDY_NONE;
    Text text = {0};
    text_format(&text,
                "%s, from checkpoint %" PRIu64 " at tick %" PRIu64,
                cause,
                newest.id,
                newest.tick);
    sort_builds(self, newest.id, &text);
    announce(self, RH_LOG_INFO, newest.tick, &text);
    return true;
}

// There are a few for each save, or else for each run, so that they do not pile up.
static bool name_first_recording(Restarter *self)
{
    const char *save = store_server_save_path(self->store);
    const char *temporary = getenv("TMPDIR");
    char folder[PATH_MAX];
    if (*save)
        return path_format(self->recording, "%s.crash", save);
    return path_format(folder,
                       "%s/crash-of-rehull-XXXXXX",
                       temporary && *temporary ? temporary : "/tmp") &&
           mkdtemp(folder) && path_format(self->recording, "%s/recording", folder);
}

static bool recording_path(const Restarter *self, uint32_t number, char path[PATH_MAX])
{
    return number ? path_format(path, "%s-%u", self->recording, number + 1)
                  : path_format(path, "%s", self->recording);
}

// Earlier runs may have left some.
static uint32_t free_or_oldest_recording(const Restarter *self)
{
    uint32_t oldest = 0;
    int64_t oldest_time = NEVER;
    for (uint32_t number = 0; number < MAX_CRASH_RECORDINGS; number++) {
        char path[PATH_MAX];
        struct stat status;
        if (!recording_path(self, number, path) || stat(path, &status) != 0)
            return number;
        int64_t time = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
        if (time < oldest_time) {
            oldest = number;
            oldest_time = time;
        }
    }
    return oldest;
}

// The clock is noted before each tick, so the one that killed the host may be the next.
static void keep_recording(Restarter *self, Death death, Text *text)
{
    if (!*self->recording) {
        if (!name_first_recording(self))
            return;
        self->next_recording = free_or_oldest_recording(self);
    }
    char path[PATH_MAX];
    if (!recording_path(self, self->next_recording, path) ||
        !store_server_record(self->store, path, death.tick + 1))
        return;
    self->next_recording = (self->next_recording + 1) % MAX_CRASH_RECORDINGS;
    const char *quote = path[strcspn(path, " \t$&;()*?#")] ? "'" : "";
    text_format(text, "\nto see it again, under gdb too: rehull replay %s%s%s", quote, path, quote);
}

bool restart_after_death(Restarter *self, const char *cause, Death death, int64_t *delay)
{
    CheckpointList list = list_checkpoints(self);
    Resumption next = fallback_choose(&self->fallback, &list, death);
    if (next.checkpoint) {
        Orders *orders = &self->handover.orders;
        orders->checkpoint = next.checkpoint->id;
        orders->without_builds = next.remedy >= REMEDY_NO_BUILDS;
        orders->paused |= next.remedy >= REMEDY_PAUSED;
        *delay = next.delay;
        Text text = {0};
        text_add(&text, cause);
        report_resumption(next, death, &text);
        sort_builds(self, orders->checkpoint, &text);
        // The later deaths of a series would only push out the recording of its first.
        if (death.activity != ACTIVITY_STARTING && next.remedy <= REMEDY_NEWEST_AGAIN)
            keep_recording(self, death, &text);
        announce(self, RH_LOG_ERROR, next.checkpoint->tick, &text);
    }
    array_free(&list);
    return next.checkpoint != NULL;
}

bool restart_from_scratch(Restarter *self, const char *cause)
{
    Orders *orders = &self->handover.orders;
    if (orders->restarts == MAX_RETRIES)
        return false;
    kept_fds_free(&self->handover.kept_fds);
    Text text = {0};
    text_format(&text, "%s\nstarting again", cause);
    if (orders->restarts < PLAIN_RETRIES) {
        self->handover.builds.count = 0;
    } else {
        orders->paused = true;
        text_add(&text, ", paused; mend the plugin, 'load' the others, and then 'resume'");
        sort_builds(self, 0, &text);
    }
    announce(self, RH_LOG_ERROR, 0, &text);
    return true;
}

bool restart_save_newest(Restarter *self)
{
    return store_server_save(self->store, newest_checkpoint(self).id);
}
