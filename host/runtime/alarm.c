#include "runtime/alarm.h"

#include "os/clock.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

static bool listen_to(const Alarm *alarm, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(alarm->descriptor, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

bool alarm_open(Alarm *alarm, const int *descriptors, size_t count, Diag *diag)
{
    *alarm = (Alarm){.is_open = true, .timer = -1, .deadline = NEVER};
    alarm->descriptor = epoll_create1(EPOLL_CLOEXEC);
    if (alarm->descriptor >= 0)
        alarm->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    bool done = alarm->timer >= 0 && listen_to(alarm, alarm->timer);
    for (size_t i = 0; done && i < count; i++)
        done = listen_to(alarm, descriptors[i]);
    return done || diag_errno(diag, "cannot make the host's descriptor");
}

void alarm_close(Alarm *alarm)
{
    if (alarm->is_open && alarm->timer >= 0)
        close(alarm->timer);
    if (alarm->is_open && alarm->descriptor >= 0)
        close(alarm->descriptor);
    *alarm = (Alarm){0};
}

void alarm_set(Alarm *alarm, int64_t deadline)
{
    if (deadline == alarm->deadline)
        return;
    // Setting a timer also forgets that it had expired. A time of zero would disarm it.
    struct itimerspec setting = {0};
    if (deadline != NEVER)
        setting.it_value = clock_timespec(deadline > 0 ? deadline : 1);
    if (timerfd_settime(alarm->timer, TFD_TIMER_ABSTIME, &setting, NULL) == 0)
        alarm->deadline = deadline;
}

void alarm_wait(const Alarm *alarm)
{
    // Bounded, so that a timer that could not be set costs a delay and not a hang.
    enum {
        LONGEST_MS = 1000
    };
    poll(&(struct pollfd){.fd = alarm->descriptor, .events = POLLIN}, 1, LONGEST_MS);
}
