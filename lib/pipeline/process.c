// The library's only state that belongs to no context.
#include "lib/pipeline/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_uint generation;
static bool follows_forks;

static pthread_rwlock_t cuda_lock = PTHREAD_RWLOCK_INITIALIZER; // its readers are inside CUDA
static atomic_bool has_entered, is_lost_in_fork, is_exiting;

static void note_fork(void) {
    generation++;
    is_lost_in_fork = has_entered;
}

static void add_fork_handler(void) {
    follows_forks = pthread_atfork(NULL, NULL, note_fork) == 0;
}

bool process_follow_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handler);
    return follows_forks;
}

unsigned process_generation(void) {
    return generation;
}

static void wait_for_cuda(void) {
    is_exiting = true;
    if (is_lost_in_fork)
        return;
    pthread_rwlock_wrlock(&cuda_lock);
    pthread_rwlock_unlock(&cuda_lock);
}

failure process_enter_cuda(void) {
    if (is_lost_in_fork)
        return (failure){.code = STATUS_GPU_FAILED, .detail = "CUDA does not survive fork()"};
    if (!atomic_exchange(&has_entered, true))
        atexit(wait_for_cuda);
    pthread_rwlock_rdlock(&cuda_lock);
    if (!is_exiting)
        return (failure){0};
    pthread_rwlock_unlock(&cuda_lock);
    return (failure){.code = STATUS_GPU_FAILED, .detail = "the process is ending"};
}

void process_leave_cuda(void) {
    pthread_rwlock_unlock(&cuda_lock);
}

void process_precede_cuda(void) {
    static atomic_bool is_done;
    if (!atomic_exchange(&is_done, true))
        atexit(wait_for_cuda);
}
