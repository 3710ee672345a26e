// A thread that does slow work beside the tick, and hands each result to the world as a task.
//
//     rehull run sdk/examples/thread
//     rehull ctl get singletons ticker:load
#include <rehull/plugin.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

RH_PLUGIN("ticker", "1.0.0");
RH_COMPONENT(Load, "ticker:load", (double, average), (uint32_t, readings));

static void record(rh_world *world, const double *average)
{
    Load *load = rh_singleton_mut(world, Load);
    load->average = *average;
    load->readings++;
}
RH_TASK(record, double);

static pthread_t thread;
static sem_t stopping;

static bool is_told_to_stop(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    return sem_timedwait(&stopping, &until) == 0;
}

static void *measure(void *world)
{
    do {
        double average;
        if (getloadavg(&average, 1) == 1)
            rh_post((rh_world *)world, record, &average);
    } while (!is_told_to_stop());
    return NULL;
}

static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    sem_init(&stopping, 0, 0);
    return pthread_create(&thread, NULL, measure, world) == 0;
}
RH_ON_LOAD(start);

static void stop(rh_world *world)
{
    (void)world;
    sem_post(&stopping);
    pthread_join(thread, NULL);
}
RH_ON_UNLOAD(stop);
