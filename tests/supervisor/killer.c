#include "supervisor/killer.h"

#include "support/counter.h"

#include <signal.h>
#include <stdio.h>

// clang-format off
static const char source[] =
    "#include <err.h>\n#include <pthread.h>\n#include <signal.h>\n#include <stdlib.h>\n"
    "#include <termios.h>\n#include <unistd.h>\n" COUNTER_SOURCE SOURCE(
    RH_COMPONENT(Doom, "counter:doom", (int, deed));
    RH_STRUCT(Order, (int, deed));
    static int armed;
    static volatile sig_atomic_t has_caught;
    static void on_signal(int number) { has_caught = 1; }
    static void *fail(void *unused) { abort(); }
    static void perform(rh_world *w, int deed)
    {
        pthread_t thread;
        sigset_t all;
        struct termios modes;
        static char junk[70000] = "junk\n";
        sigfillset(&all);
        switch (deed) {
        case 1: pthread_create(&thread, NULL, fail, NULL); pthread_join(thread, NULL); break;
        case 2: errx(0, "done"); break;
        case 4: pthread_sigmask(SIG_BLOCK, &all, NULL);
        case 3: rh_log(w, RH_LOG_INFO, "spinning"); for (volatile int on = 1; on;) continue; break;
        case 5: for (int fd = 0; fd < 200; fd++) close(fd); break;
        case 6:
            for (int fd = 3; fd < 200; fd++)
                for (size_t size = 0; size < sizeof junk; size = size * 8 + 1)
                    write(fd, junk, size);
            break;
        case 7: raise(SIGKILL); break;
        case 8: tcgetattr(0, &modes); cfmakeraw(&modes); tcsetattr(0, TCSANOW, &modes); break;
        case 9: signal(SIGUSR1, on_signal); break;
        case 10: system("sleep 0.01 &"); break;
        }
    }
    static bool now(rh_world *w, const Order *order) { perform(w, order->deed); return true; }
    RH_COMMAND(now, "now", "", Order);
    static bool soon(rh_world *w, const Order *order) { armed = order->deed; return true; }
    RH_COMMAND(soon, "soon", "", Order);
    static bool caught(rh_world *w) { return has_caught; }
    RH_COMMAND(caught, "caught", "");
    static void fire(rh_batch *b) { int deed = armed; armed = 0; perform(b->world, deed); }
    RH_SYSTEM(fire, RH_PHASE_TICK);
    static void doom(rh_batch *b) { perform(b->world, rh_read(b, Doom)[0].deed); }
    RH_SYSTEM(doom, RH_PHASE_TICK, RH_READ(Doom));
    static bool at_load(rh_world *w, rh_load_reason why) { perform(w, DEED_AT_LOAD); return true; }
);
// clang-format on

const char *compile_killer(const char *name, const char *flag)
{
    const char *hook = strstr(source, "RH_ON_LOAD(start);");
    const char *whole = formatted("%.*s%s static bool both(rh_world *w, rh_load_reason why) "
                                  "{ return start(w, why) && at_load(w, why); } RH_ON_LOAD(both);",
                                  (int)(hook - source),
                                  source,
                                  hook + strlen("RH_ON_LOAD(start);"));
    return compile_plugin(name, whole, "-w", flag ? flag : "-DDEED_AT_LOAD=0");
}

json_int_t status_number(Live *host, const char *key)
{
    const json_t *number = json_object_get(live_json(host, "status"), key);
    cr_assert(json_is_integer(number), "no \"%s\" in the status", key);
    return json_integer_value(number);
}

bool status_is_paused(Live *host)
{
    return json_is_true(json_object_get(live_json(host, "status"), "paused"));
}

void kill_host(Live *host)
{
    pid_t pid = live_host_pid(host);
    cr_assert(pid != live_pid(host) && kill(pid, SIGKILL) == 0);
}

void await_restarts(Live *host, json_int_t count)
{
    await_condition(status_number(host, "restarts") >= count);
}

char process_letter(pid_t pid)
{
    FILE *file = fopen(formatted("/proc/%d/stat", pid), "re");
    char letter = 0;
    if (file && fscanf(file, "%*d (%*[^)]) %c", &letter) != 1)
        letter = 0;
    if (file)
        fclose(file);
    return letter;
}
