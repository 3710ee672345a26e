// inotify watches a folder's inode, so a watch is lost with its folder, and sees nothing of where a
// link leads. We therefore walk each path as the kernel would, and watch every folder on the way
// for the one name that we follow out of it. A folder hears nothing of a file that is mounted in
// it, or that is written through a hard link elsewhere, so such a file has a watch of its own.
#include "os/watch.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "os/clock.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

// A round is due after this much silence, but no later than LONGEST_DELAY after the first event.
#define DEBOUNCE (2 * MILLISECOND)
#define LONGEST_DELAY (20 * MILLISECOND)
// A writer that neither writes nor closes for this long is taken to have finished.
#define WRITER_PATIENCE (500 * MILLISECOND)
#define POLL_INTERVAL (100 * MILLISECOND)

enum {
    MAX_LINKS = 40, // On the way to one file, as in the kernel.
    EVENT_BUFFER_SIZE = 16 << 10,
    READS_AT_ONCE = 64,
    NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_ATTRIB,
    ALL_EVENTS = NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE,
};

// What one round named.
typedef struct Interests {
    Map folders; // Watch descriptor: whether all its entries matter. A file's is among them.
    Map names;   // The key of a watch descriptor and a name, which for a file's is empty.
} Interests;

struct Watch {
    int descriptor;
    bool (*matters)(const char *name);
    const char *trouble;
    bool polls;
    Interests current;
    Interests previous; // During a round.
    Map writers;        // Name key: when its writer's time is up, or zero once it is.
    int64_t first_event;
    int64_t due;
    bool doubt;

    // These last for one round.
    bool failed;
    bool found_folder;  // One was read before it was watched.
    StringMap resolved; // A folder's path: its path without links, or NULL.
    StringMap watched;  // Such a path: its watch descriptor, and the events above bit 32.
    Arena arena;
    char link[PATH_MAX]; // Not on the stack, since a walk recurses once for each name.
};

// Where a path leads.
typedef struct Target {
    const char *path; // Without links. NULL if there is nothing there.
    uint64_t key;     // Of its name.
} Target;

Watch *watch_create(bool (*matters)(const char *name), bool poll)
{
    Watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->matters = matters;
    watch->due = NEVER;
    watch->descriptor = poll ? -1 : inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    watch->polls = watch->descriptor < 0;
    if (watch->polls && !poll)
        watch->trouble = errno == EMFILE ? "the limit fs.inotify.max_user_instances is reached"
                                         : "inotify is not available";
    return watch;
}

static void interests_free(Interests *interests)
{
    map_free(&interests->folders);
    map_free(&interests->names);
}

void watch_destroy(Watch *watch)
{
    if (!watch)
        return;
    if (watch->descriptor >= 0)
        close(watch->descriptor);
    interests_free(&watch->current);
    interests_free(&watch->previous);
    map_free(&watch->writers);
    map_free(&watch->resolved);
    map_free(&watch->watched);
    arena_free(&watch->arena);
    free(watch);
}

int watch_descriptor(const Watch *watch)
{
    return watch->descriptor;
}

int64_t watch_deadline(const Watch *watch)
{
    return watch->due;
}

const char *watch_trouble(const Watch *watch)
{
    return watch->trouble;
}

static uint64_t name_key(int folder, const char *name)
{
    return XXH3_64bits_withSeed(name, strlen(name), (uint64_t)folder) | 1;
}

static void bring_forward(Watch *watch, int64_t due)
{
    if (due < watch->due)
        watch->due = due;
}

// ---- Events ----

static uint64_t event_key(const struct inotify_event *event)
{
    return name_key(event->wd, event->len ? event->name : "");
}

static bool is_wanted(const Watch *watch, const struct inotify_event *event)
{
    if (map_find(&watch->current.names, event_key(event)))
        return true;
    const MapEntry *folder = map_find(&watch->current.folders, (uint64_t)event->wd);
    if (!folder || !folder->number || !event->len || event->name[0] == '.')
        return false;
    // A name that arrives may be a link to a folder.
    return event->mask & (IN_ISDIR | IN_CREATE | IN_MOVED_TO) || watch->matters(event->name);
}

static void follow_writer(Watch *watch, const struct inotify_event *event, int64_t now)
{
    uint64_t key = event_key(event);
    MapEntry *writer =
        event->mask & IN_MODIFY ? map_put(&watch->writers, key) : map_find(&watch->writers, key);
    if (!writer || event->mask & IN_ATTRIB)
        return;
    if (event->mask & IN_MODIFY) {
        writer->number = (uint64_t)(now + WRITER_PATIENCE);
        return;
    }
    // Writes through a mapping make no events, and need not move the file's time.
    watch->doubt |= !writer->number;
    map_remove(&watch->writers, writer);
}

static bool take_event(Watch *watch, const struct inotify_event *event, int64_t now)
{
    if (event->mask & (IN_Q_OVERFLOW | IN_UNMOUNT)) {
        map_clear(&watch->writers);
        watch->doubt = true;
        return true;
    }
    if (!is_wanted(watch, event))
        return false;
    follow_writer(watch, event, now);
    return true;
}

void watch_read(Watch *watch)
{
    _Alignas(struct inotify_event) char bytes[EVENT_BUFFER_SIZE];
    int64_t now = clock_now();
    bool wanted = false;
    for (int reads = 0; reads < READS_AT_ONCE && watch->descriptor >= 0; reads++) {
        ssize_t got = read(watch->descriptor, bytes, sizeof bytes);
        if (got <= 0)
            break;
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            wanted |= take_event(watch, event, now);
            at += sizeof *event + event->len;
        }
    }
    if (!wanted)
        return;
    if (!watch->first_event)
        watch->first_event = now;
    watch->due = now + DEBOUNCE;
    bring_forward(watch, watch->first_event + LONGEST_DELAY);
}

// ---- Naming paths ----

static void fall_back_to_polling(Watch *watch, const char *trouble)
{
    if (!watch->polls)
        watch->trouble = trouble;
    watch->polls = true;
}

// inotify accepts these, but sees only what this machine writes.
static bool is_shared_file_system(const char *folder)
{
    static const uint32_t kinds[] = {
        NFS_SUPER_MAGIC,
        V9FS_MAGIC,
        0xff534d42, // CIFS
        0xfe534d42, // SMB2
        0x65735546, // FUSE, with sshfs and virtiofs
        0x786f4256, // VirtualBox
    };
    struct statfs status;
    if (statfs(folder, &status) != 0)
        return false;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if ((uint32_t)status.f_type == kinds[i])
            return true;
    return false;
}

static MapEntry *put(Watch *watch, Map *map, uint64_t key)
{
    MapEntry *entry = map_put(map, key);
    watch->failed |= !entry;
    return entry;
}

// Joins the parts in the round's arena.
static const char *join(Watch *watch, const char *folder, const char *name, size_t length)
{
    size_t start = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    char *path = arena_take(&watch->arena, start + length + 2, 1);
    watch->failed |= !path;
    if (path) {
        *(char *)mempcpy(path, folder, start) = '/';
        *(char *)mempcpy(path + start + 1, name, length) = '\0';
    }
    return path;
}

static const char *parent_of(Watch *watch, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);
    return join(watch, "/", path + 1, length > 2 ? length - 2 : 0);
}

// Gives the watch descriptor, or zero.
static int watch_inode(Watch *watch, const char *folder, uint32_t events, bool is_file)
{
    MapEntry *known = string_map_put(&watch->watched, folder);
    watch->failed |= !known;
    if (!known || (known->number >> 32 & events) == events)
        return known ? (int)(uint32_t)known->number : 0;
    int added =
        inotify_add_watch(watch->descriptor,
                          folder,
                          events | IN_MASK_ADD | (is_file ? 0 : IN_ONLYDIR) | IN_EXCL_UNLINK);
    if (added < 0 && errno == ENOSPC)
        fall_back_to_polling(watch, "the limit fs.inotify.max_user_watches is reached");
    else if (added < 0 && errno == EACCES && events == ALL_EVENTS && access(folder, X_OK) == 0)
        fall_back_to_polling(watch, "a folder may not be read");
    else if (added < 0 && errno != EACCES && errno != ENOENT && errno != ENOTDIR)
        watch->failed = true;
    else if (added > 0 && events == ALL_EVENTS && is_shared_file_system(folder))
        fall_back_to_polling(watch, "some are on a network or FUSE file system");
    if (added < 0 || !put(watch, &watch->current.folders, (uint64_t)added))
        added = 0;
    known->number = (uint64_t)events << 32 | (uint32_t)added;
    return added;
}

static Target follow(Watch *watch, const char *path, uint32_t events, int *links_left);

static const char *resolve_folder(Watch *watch, const char *path, int *links_left)
{
    if (!path || strcmp(path, "/") == 0)
        return path;
    const MapEntry *known = string_map_find(&watch->resolved, path);
    if (known)
        return known->pointer;
    const char *real = follow(watch, path, NAME_EVENTS, links_left).path;
    watch->failed |= !string_map_set(&watch->resolved, path, (void *)real);
    return real;
}

static Target follow(Watch *watch, const char *path, uint32_t events, int *links_left)
{
    const char *name = path_name(path);
    const char *folder = resolve_folder(watch, parent_of(watch, path), links_left);
    if (!folder || !*name || strcmp(name, ".") == 0)
        return (Target){.path = folder};
    if (strcmp(name, "..") == 0)
        return (Target){.path = parent_of(watch, folder)};
    Target target = {
        .path = join(watch, folder, name, strlen(name)),
        .key = name_key(watch_inode(watch, folder, events, false), name),
    };
    if (!target.path || !put(watch, &watch->current.names, target.key))
        return target;
    char *link = watch->link;
    ssize_t length = readlink(target.path, link, sizeof watch->link);
    if (length <= 0 || --*links_left < 0)
        return (Target){length < 0 && errno == EINVAL ? target.path : NULL, target.key};
    const char *next = link[0] == '/' ? join(watch, "/", link + 1, (size_t)length - 1)
                                      : join(watch, folder, link, (size_t)length);
    return next ? follow(watch, next, events, links_left) : (Target){0};
}

// Gives the key under which the file's writers are followed.
static uint64_t watch_itself_if_needed(Watch *watch, Target target)
{
    struct statx status;
    if (!target.path || statx(AT_FDCWD, target.path, 0, STATX_TYPE | STATX_NLINK, &status) != 0 ||
        !S_ISREG(status.stx_mode) ||
        (status.stx_nlink < 2 && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT)))
        return target.key;
    int file = watch_inode(watch, target.path, ALL_EVENTS, true);
    return file && put(watch, &watch->current.names, name_key(file, "")) ? name_key(file, "")
                                                                         : target.key;
}

bool watch_file(Watch *watch, const char *path)
{
    if (watch->descriptor < 0)
        return false;
    int links_left = MAX_LINKS;
    uint64_t key = watch_itself_if_needed(watch, follow(watch, path, ALL_EVENTS, &links_left));
    MapEntry *writer = key ? map_find(&watch->writers, key) : NULL;
    if (!writer)
        return false;
    if ((int64_t)writer->number <= clock_now())
        writer->number = 0;
    else
        bring_forward(watch, (int64_t)writer->number);
    return writer->number != 0;
}

void watch_folder(Watch *watch, const char *path)
{
    if (watch->descriptor < 0)
        return;
    int links_left = MAX_LINKS;
    const char *real = follow(watch, path, NAME_EVENTS, &links_left).path;
    int folder = real ? watch_inode(watch, real, ALL_EVENTS, false) : 0;
    if (!folder)
        return;
    map_find(&watch->current.folders, (uint64_t)folder)->number = true;
    const MapEntry *before = map_find(&watch->previous.folders, (uint64_t)folder);
    watch->found_folder |= !before || !before->number;
}

// ---- Rounds ----

bool watch_begin_round(Watch *watch)
{
    Interests spare = watch->previous;
    watch->previous = watch->current;
    watch->current = spare;
    watch->first_event = 0;
    watch->due = NEVER;
    watch->failed = false;
    watch->found_folder = false;
    bool doubt = watch->doubt;
    watch->doubt = false;
    return doubt;
}

static void drop_unnamed(Watch *watch, bool complete)
{
    const Map *before = &watch->previous.folders;
    for (uint32_t i = 0; i < before->capacity; i++) {
        uint64_t folder = before->entries[i].key;
        bool dropped = folder && !map_find(&watch->current.folders, folder);
        if (dropped && (complete || !map_put(&watch->current.folders, folder)))
            inotify_rm_watch(watch->descriptor, (int)folder);
    }
    // A removal moves later entries back, so the same place is looked at again.
    for (uint32_t i = 0; complete && i < watch->writers.capacity;) {
        MapEntry *writer = &watch->writers.entries[i];
        if (writer->key && !map_find(&watch->current.names, writer->key))
            map_remove(&watch->writers, writer);
        else
            i++;
    }
}

void watch_end_round(Watch *watch, bool complete)
{
    complete = complete && !watch->failed;
    drop_unnamed(watch, complete);
    map_clear(&watch->previous.folders);
    map_clear(&watch->previous.names);
    map_clear(&watch->resolved);
    map_clear(&watch->watched);
    arena_reset(&watch->arena);
    if (watch->polls || !complete)
        bring_forward(watch, clock_now() + POLL_INTERVAL);
    if (watch->found_folder && complete)
        bring_forward(watch, clock_now());
}
