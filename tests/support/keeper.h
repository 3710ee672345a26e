// A plugin that keeps descriptors as it is told.
//
//     keeper:pair NAME     keeps one end of a socket pair as NAME, and the other as far:NAME
//     keeper:poke NAME     writes a byte to NAME
//     keeper:watch NAME E  watches it for those events. Each byte that it reads enqueues a Got,
//                          which says "got NAME" and raises the singleton keeper:total.
//     keeper:many N        keeps and watches N eventfds, as n0, n1...
//     keeper:list          gives the count, and the first few names
//
// Compile it with -DAT_LOAD=EXPRESSION and -DAT_READY=STATEMENT.
#ifndef SUPPORT_KEEPER_H
#define SUPPORT_KEEPER_H

#include "support/story.h"

// clang-format off
#define KEEPER_SOURCE "#include <sys/eventfd.h>\n#include <sys/socket.h>\n" SOURCE(               \
    RH_PLUGIN("keeper", "1.0.0");                                                                \
    RH_EVENT(Got, "keeper:got", (char, name[32]));                                               \
    RH_COMPONENT(Total, "keeper:total", (int, n));                                               \
    RH_STRUCT(Name, (char, name[32]), (int, number, 1));                                         \
    RH_STRUCT(Amount, (int, n));                                                                 \
    static void on_ready(rh_world *w, const rh_ready *ready);                                       \
    RH_ON_READY(on_ready);                                                                       \
    static void on_ready(rh_world *w, const rh_ready *ready)                                     \
    {                                                                                            \
        AT_READY;                                                                                \
        Got got = {0};                                                                           \
        uint64_t bytes;                                                                          \
        snprintf(got.name, sizeof got.name, "%s", ready->name);                                  \
        if (ready->events & RH_WRITABLE)                                                         \
            SAY(w, "writable"), rh_watch_fd(w, ready->name, on_ready, 0);                        \
        else if (read(ready->fd, &bytes, sizeof bytes) > 0)                                      \
            rh_enqueue(w, 0, Got, &got);                                                         \
        else                                                                                     \
            rh_close_fd(w, ready->name), SAY(w, "ended %s", ready->name);                        \
    }                                                                                            \
    static bool hear(rh_world *w, rh_entity target, Got *got)                                    \
    {                                                                                            \
        SAY(w, "got %s", got->name);                                                             \
        return ++rh_ensure(w, rh_named(w, "total"), Total)->n;                                   \
    }                                                                                            \
    RH_ON_EVENT(hear, Got);                                                                      \
    static bool keep_pair(rh_world *w, const char *name)                                         \
    {                                                                                            \
        int ends[2];                                                                             \
        char far[40];                                                                            \
        snprintf(far, sizeof far, "far:%s", name);                                               \
        return !socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && rh_keep_fd(w, name, ends[0]) &&     \
               rh_keep_fd(w, far, ends[1]);                                                      \
    }                                                                                            \
    static bool pair(rh_world *w, const Name *a) { return keep_pair(w, a->name); }               \
    RH_COMMAND(pair, "pair", "", Name);                                                          \
    static bool keep(rh_world *w, const Name *a)                                                 \
    {                                                                                            \
        return rh_keep_fd(w, a->name, a->number) || !rh_reply(w, "%s", rh_last_error_text(w));   \
    }                                                                                            \
    RH_COMMAND(keep, "keep", "", Name);                                                          \
    static bool poke(rh_world *w, const Name *a)                                                 \
    {                                                                                            \
        return write(rh_kept_fd(w, a->name), &(uint64_t){1}, 8) == 8;                            \
    }                                                                                            \
    RH_COMMAND(poke, "poke", "", Name);                                                          \
    static bool watch(rh_world *w, const Name *a) { return rh_watch_fd(w, a->name, on_ready, a->number); } \
    RH_COMMAND(watch, "watch", "", Name);                                                        \
    static bool shut(rh_world *w, const Name *a) { return rh_close_fd(w, a->name); }             \
    RH_COMMAND(shut, "close", "", Name);                                                         \
    static bool many(rh_world *w, const Amount *a)                                               \
    {                                                                                            \
        for (int i = 0; i < a->n; i++) {                                                         \
            char name[16];                                                                       \
            snprintf(name, sizeof name, "n%d", i);                                               \
            if (!rh_keep_fd(w, name, eventfd(0, 0)) || !rh_watch_fd(w, name, on_ready, 1))       \
                return !rh_reply(w, "%s", rh_last_error_text(w));                                \
        }                                                                                        \
        return true;                                                                             \
    }                                                                                            \
    RH_COMMAND(many, "many", "", Amount);                                                        \
    static bool list(rh_world *w)                                                                \
    {                                                                                            \
        char names[200] = "";                                                                    \
        uint32_t n = 0;                                                                          \
        for (const char *name; (name = rh_kept_fd_name(w, n)); n++)                              \
            if (n < 4)                                                                           \
                strcat(strcat(names, " "), name);                                                \
        return rh_reply(w, "%u%s", n, names);                                                    \
    }                                                                                            \
    RH_COMMAND(list, "list", "");                                                                \
    static bool start(rh_world *w, rh_load_reason why) { return AT_LOAD; }                       \
    RH_ON_LOAD(start);)
// clang-format on

static inline const char *
compile_keeper(const char *name, const char *at_load, const char *at_ready)
{
    return story_plugin(name,
                        KEEPER_SOURCE,
                        formatted("-DAT_LOAD=(%s)", at_load),
                        formatted("-DAT_READY=%s", at_ready));
}

#endif
