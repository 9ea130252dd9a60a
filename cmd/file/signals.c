// Cleans up when a signal ends the process.
#include "cmd/file/signals.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "util/portable.h"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXCPU};

static void (*clean_up_hook)(void);
static atomic_flag held = ATOMIC_FLAG_INIT; // a handler may not take a mutex
static sigset_t holder_mask;

static void take_hold(void) {
    while (atomic_flag_test_and_set(&held))
        sched_yield();
}

void signals_hold(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    take_hold();
    holder_mask = before;
}

void signals_release(void) {
    sigset_t before = holder_mask;
    atomic_flag_clear(&held);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// It keeps the hold, so that no thread makes anything new to clean up.
static void clean_up_and_die(int number) {
    take_hold();
    clean_up_hook();
    sigset_t only_this;
    sigemptyset(&only_this);
    sigaddset(&only_this, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only_this, NULL);
    raise(number);
    _exit(128 + number); // the first process of a container survives its own signal
}

void signals_catch(void (*clean_up)(void)) {
    clean_up_hook = clean_up;
    struct sigaction action = {.sa_handler = clean_up_and_die}, inherited;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) // as under nohup
            sigaction(fatal_signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);
}
