// Condition variables whose deadlines are in clock_seconds().
#pragma once

#include <math.h>
#include <pthread.h>
#include <time.h>

static inline void condition_init(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

// The deadline may be infinite.
static inline void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                  double deadline) {
    if (isinf(deadline)) {
        pthread_cond_wait(condition, lock);
        return;
    }
    time_t whole = (time_t)deadline;
    struct timespec time = {whole, (long)((deadline - (double)whole) * 1e9)};
    pthread_cond_timedwait(condition, lock, &time);
}
