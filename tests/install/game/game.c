// Another project's program, which embeds a host: `game PLUGIN`.
#include <rehull/host.h>

#include <stdio.h>

// The library has functions of these names inside it.
int map_find(void);
int text_add(void);

int map_find(void)
{
    return 1;
}

int text_add(void)
{
    return map_find() - 1;
}

int main(int count, char **words)
{
    rh_host *host = rh_host_create(NULL, NULL);
    if (!rh_host_load(host, (const char *const *)words + 1, (uint32_t)count - 1)) {
        fprintf(stderr, "%s\n", rh_host_last_error_text(host));
        return 1;
    }
    rh_host_command(host, "set spells spells:charge {\"rate\": 60}");
    for (int i = 0; i < 42; i++)
        rh_host_tick(host);
    puts(rh_host_command(host, "get spells spells:charge"));
    return rh_host_destroy(host) ? text_add() : 1;
}
