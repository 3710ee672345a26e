#include "checkpoints/rig.h"

#include "checkpoints/checkpoint.h"

static bool send_checkpoint(Rig *rig, CheckpointRequest request, uint64_t *id, Diag *diag)
{
    Snapshot snapshot = {0};
    bool done = store_client_begin(&rig->client, rig->stage->state, false, &snapshot, diag) &&
                store_client_send(&rig->client, &snapshot, &request, id, &rig->copied, diag);
    snapshot_free(&snapshot);
    return done;
}

static bool take_for_saver(void *user, CheckpointReason reason, CheckpointInfo *info, Diag *diag)
{
    Rig *rig = user;
    info->tick = rig->stage->state->tick;
    return send_checkpoint(rig, (CheckpointRequest){.reason = reason}, &info->id, diag);
}

uint64_t rig_try_take(Rig *rig, CheckpointRequest request)
{
    uint64_t id;
    Diag *diag = &rig->stage->diag;
    return send_checkpoint(rig, request, &id, diag) && store_client_confirm(&rig->client, diag) ? id
                                                                                                : 0;
}

Rig *rig_try_start(Stage *stage, StoreOptions options, int64_t autosave)
{
    Diag *diag = &stage->diag;
    Rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        return NULL;
    rig->stage = stage;
    rig->server = store_server_create(options, diag);
    int socket = rig->server ? store_server_connect(rig->server, diag) : -1;
    if (socket >= 0 &&
        store_client_open(&rig->client, socket, (RecordedSettings){0}, &stage->log, diag))
        rig->saver = saver_create(&rig->client, (SaverOptions){autosave, take_for_saver, rig});
    if (rig->saver && saver_open(rig->saver, stage->state, options.save_file, diag))
        return rig;
    rig_free(rig);
    return NULL;
}

Rig *rig_start(Stage *stage, StoreOptions options, int64_t autosave)
{
    Rig *rig = rig_try_start(stage, options, autosave);
    cr_assert(rig, "%s", stage->diag.message);
    return rig;
}

void rig_free(Rig *rig)
{
    if (!rig)
        return;
    saver_free(rig->saver);
    store_client_close(&rig->client);
    store_server_destroy(rig->server);
    free(rig);
}

void rig_stop(Rig *rig)
{
    Stage *stage = rig->stage;
    rig_free(rig);
    stage_free(stage);
}

Stage *rig_open(Rig *rig, uint64_t id)
{
    Stage *opened = stage_empty();
    CheckpointList list = {0};
    cr_assert(store_client_list(&rig->client, &list, NULL, &opened->diag));
    uint32_t at = 0;
    while (at < list.count && list.items[at].id != id)
        at++;
    cr_assert_lt(at, list.count, "checkpoint %d is gone", (int)id);
    Bytes flat;
    cr_assert(store_client_fetch(&rig->client, &list.items[at], &flat, &opened->diag));
    array_free(&list);
    state_destroy(opened->state);
    opened->state = checkpoint_open_flat(flat, false, NULL, &opened->diag);
    cr_assert(opened->state, "%s", opened->diag.message);
    opened->ecs = &opened->state->ecs;
    return opened;
}
