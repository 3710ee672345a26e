#include "reload/mailbox.h"

#include <unistd.h>

#include "os/wait.h"

bool mailbox_init(Mailbox *mailbox, Roster *roster, Diag *diag)
{
    *mailbox = (Mailbox){
        .roster = roster,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .answered = PTHREAD_COND_INITIALIZER,
        .host_bell = bell_open(diag),
    };
    mailbox->loader_bell = mailbox->host_bell < 0 ? -1 : bell_open(diag);
    return mailbox->loader_bell >= 0;
}

void mailbox_free(Mailbox *mailbox)
{
    while (mailbox->requests)
        mailbox_free_request(mailbox, mailbox->requests);
    census_free(mailbox->census);
    if (mailbox->host_bell >= 0)
        close(mailbox->host_bell);
    if (mailbox->loader_bell >= 0)
        close(mailbox->loader_bell);
    pthread_cond_destroy(&mailbox->answered);
    pthread_mutex_destroy(&mailbox->lock);
}

void census_free(Census *census)
{
    for (uint32_t i = 0; census && i < census->count; i++)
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
static void post_census(Mailbox *mailbox)
{
    const Roster *roster = mailbox->roster;
    if (roster->changes == mailbox->changes_seen)
        return;
    Census *census = malloc(sizeof *census + roster->plugins.count * sizeof(Build *));
    if (!census)
        return;
    census->count = roster->plugins.count;
    for (uint32_t i = 0; i < census->count; i++)
        census->builds[i] = build_retain(roster->plugins.items[i]->image->build);
    mailbox->changes_seen = roster->changes;
    pthread_mutex_lock(&mailbox->lock);
    Census *untaken = mailbox->census;
    mailbox->census = census;
    pthread_mutex_unlock(&mailbox->lock);
    census_free(untaken);
    bell_ring(mailbox->loader_bell);
}

void mailbox_serve(Mailbox *mailbox)
{
    if (!mailbox->has_errand) {
        post_census(mailbox);
        return;
    }
    // Once we have had the lock, the bell has been rung.
    pthread_mutex_lock(&mailbox->lock);
    mailbox->has_errand = false;
    pthread_mutex_unlock(&mailbox->lock);
    bell_silence(mailbox->host_bell);
    mailbox->errand(mailbox, mailbox->argument);
    post_census(mailbox);
    pthread_mutex_lock(&mailbox->lock);
    mailbox->errand = NULL;
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_signal(&mailbox->answered);
}

bool mailbox_ask(Mailbox *mailbox, Errand *errand, void *argument)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->errand = errand;
    mailbox->argument = argument;
    mailbox->has_errand = true;
    bell_ring(mailbox->host_bell);
    while (mailbox->errand && !mailbox->closing)
        pthread_cond_wait(&mailbox->answered, &mailbox->lock);
    bool ran = !mailbox->errand;
    pthread_mutex_unlock(&mailbox->lock);
    return ran;
}

void mailbox_close(Mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closing = true;
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_signal(&mailbox->answered);
    bell_ring(mailbox->loader_bell);
}

static LoadRequest **link_to(Mailbox *mailbox, const LoadRequest *request)
{
    LoadRequest **link = &mailbox->requests;
    while (*link != request)
        link = &(*link)->next;
    return link;
}

void mailbox_add_request(Mailbox *mailbox, LoadRequest *request)
{
    post_census(mailbox);
    pthread_mutex_lock(&mailbox->lock);
    *link_to(mailbox, NULL) = request;
    pthread_mutex_unlock(&mailbox->lock);
    bell_ring(mailbox->loader_bell);
}

void mailbox_free_request(Mailbox *mailbox, LoadRequest *request)
{
    pthread_mutex_lock(&mailbox->lock);
    *link_to(mailbox, request) = request->next;
    pthread_mutex_unlock(&mailbox->lock);
    json_decref(request->report);
    arena_free(&request->arena);
    free(request);
}

LoadRequest *mailbox_take_request(Mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    LoadRequest *request = mailbox->requests;
    while (request && request->taken)
        request = request->next;
    if (request)
        request->taken = true;
    pthread_mutex_unlock(&mailbox->lock);
    return request;
}

Census *mailbox_take_census(Mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    Census *census = mailbox->census;
    mailbox->census = NULL;
    pthread_mutex_unlock(&mailbox->lock);
    return census;
}
