#include "loader/rendezvous.h"

#include <unistd.h>

#include "os/wait.h"

bool rendezvous_init(Rendezvous *rendezvous, PluginSet *plugin_set, Diag *diag)
{
    *rendezvous = (Rendezvous){
        .plugin_set = plugin_set,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .answered = PTHREAD_COND_INITIALIZER,
        .host_bell = bell_open(diag),
    };
    rendezvous->loader_bell = rendezvous->host_bell < 0 ? -1 : bell_open(diag);
    return rendezvous->loader_bell >= 0;
}

void rendezvous_free(Rendezvous *rendezvous)
{
    while (rendezvous->requests)
        rendezvous_free_request(rendezvous, rendezvous->requests);
    census_free(rendezvous->census);
    if (rendezvous->host_bell >= 0)
        close(rendezvous->host_bell);
    if (rendezvous->loader_bell >= 0)
        close(rendezvous->loader_bell);
    pthread_cond_destroy(&rendezvous->answered);
    pthread_mutex_destroy(&rendezvous->lock);
}

void census_free(Census *census)
{
    for (uint32_t i = 0; census && i < 2 * census->count; i++)
        build_release(census->builds[i]);
    free(census);
}

const Build *census_find(const Census *census, const char *name)
{
    for (uint32_t i = 0; census && i < census->count; i++)
        if (strcmp(census->builds[i]->plugin->name, name) == 0)
            return census->builds[i];
    return NULL;
}

// Without memory for it, the next poll tries again.
static void post_census(Rendezvous *rendezvous)
{
    const PluginSet *plugin_set = rendezvous->plugin_set;
    if (plugin_set->changes == rendezvous->changes_seen)
        return;
    Census *census = malloc(sizeof *census + 2 * sizeof(Build *) * plugin_set->plugins.count);
    if (!census)
        return;
    census->count = plugin_set->plugins.count;
    for (uint32_t i = 0; i < census->count; i++) {
        const Plugin *plugin = plugin_set->plugins.items[i];
        census->builds[i] = build_retain(plugin->image->build);
        census->builds[census->count + i] =
            plugin->previous ? build_retain(plugin->previous) : NULL;
    }
    rendezvous->changes_seen = plugin_set->changes;
    pthread_mutex_lock(&rendezvous->lock);
    Census *untaken = rendezvous->census;
    rendezvous->census = census;
    pthread_mutex_unlock(&rendezvous->lock);
    census_free(untaken);
    bell_ring(rendezvous->loader_bell);
}

void rendezvous_serve(Rendezvous *rendezvous)
{
    if (!rendezvous->has_errand) {
        post_census(rendezvous);
        return;
    }
    // Once we have had the lock, the bell has been rung.
    pthread_mutex_lock(&rendezvous->lock);
    rendezvous->has_errand = false;
    pthread_mutex_unlock(&rendezvous->lock);
    bell_silence(rendezvous->host_bell);
    rendezvous->errand(rendezvous, rendezvous->argument);
    post_census(rendezvous);
    pthread_mutex_lock(&rendezvous->lock);
    rendezvous->errand = NULL;
    pthread_mutex_unlock(&rendezvous->lock);
    pthread_cond_signal(&rendezvous->answered);
}

bool rendezvous_ask(Rendezvous *rendezvous, Errand *errand, void *argument)
{
    pthread_mutex_lock(&rendezvous->lock);
    rendezvous->errand = errand;
    rendezvous->argument = argument;
    rendezvous->has_errand = true;
    bell_ring(rendezvous->host_bell);
    while (rendezvous->errand && !rendezvous->closing)
        pthread_cond_wait(&rendezvous->answered, &rendezvous->lock);
    bool ran = !rendezvous->errand;
    pthread_mutex_unlock(&rendezvous->lock);
    return ran;
}

void rendezvous_close(Rendezvous *rendezvous)
{
    pthread_mutex_lock(&rendezvous->lock);
    rendezvous->closing = true;
    pthread_mutex_unlock(&rendezvous->lock);
    pthread_cond_signal(&rendezvous->answered);
    bell_ring(rendezvous->loader_bell);
}

static LoadRequest **link_to(Rendezvous *rendezvous, const LoadRequest *request)
{
    LoadRequest **link = &rendezvous->requests;
    while (*link != request)
        link = &(*link)->next;
    return link;
}

void rendezvous_add_request(Rendezvous *rendezvous, LoadRequest *request)
{
    post_census(rendezvous);
    pthread_mutex_lock(&rendezvous->lock);
    *link_to(rendezvous, NULL) = request;
    pthread_mutex_unlock(&rendezvous->lock);
    bell_ring(rendezvous->loader_bell);
}

void rendezvous_free_request(Rendezvous *rendezvous, LoadRequest *request)
{
    pthread_mutex_lock(&rendezvous->lock);
    *link_to(rendezvous, request) = request->next;
    pthread_mutex_unlock(&rendezvous->lock);
    json_decref(request->report);
    arena_free(&request->arena);
    free(request);
}

LoadRequest *rendezvous_take_request(Rendezvous *rendezvous)
{
    pthread_mutex_lock(&rendezvous->lock);
    LoadRequest *request = rendezvous->requests;
    while (request && request->taken)
        request = request->next;
    if (request)
        request->taken = true;
    pthread_mutex_unlock(&rendezvous->lock);
    return request;
}

Census *rendezvous_take_census(Rendezvous *rendezvous)
{
    pthread_mutex_lock(&rendezvous->lock);
    Census *census = rendezvous->census;
    rendezvous->census = NULL;
    pthread_mutex_unlock(&rendezvous->lock);
    return census;
}
