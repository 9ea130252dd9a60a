// Shows how much of the input is done, how fast, and how long the rest will take.
#include "cmd/messages/progress.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/messages/message.h"
#include "util/clock.h"
#include "util/portable.h"
#include "util/size.h"

enum {
    TICK_NANOSECONDS = 250000000,
    SECOND_NANOSECONDS = 1000000000,
};
static const double quiet_seconds = 1; // the meter stays hidden for this long

static struct {
    gcz_context *context; // NULL while there is no meter
    bool asked_for;
    uint64_t total; // 0 if it is not known
    double started;
    pthread_t thread;
    sem_t stop;
} meter;

static uint64_t total_size(const options *given) {
    if (given->has_range && given->mode != MODE_COMPRESS)
        return 0;
    uint64_t total = 0;
    for (size_t i = 0; i < given->file_count; i++) {
        const char *path = given->files[i];
        struct stat info;
        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &info) : stat(path, &info)) != 0)
            continue;
        if (!S_ISREG(info.st_mode))
            return 0;
        uint64_t size = (uint64_t)info.st_size;
        total +=
            given->has_range ? MIN(size, given->range_end) - MIN(size, given->range_start) : size;
    }
    return total;
}

static uint64_t bytes_done(void) {
    gcz_stats totals;
    gcz_get_stats(meter.context, &totals);
    return totals.progress;
}

static void show(uint64_t done) {
    double rate = (double)done / (clock_seconds() - meter.started);
    char text[80];
    if (done == 0 || done > meter.total) {
        snprintf(text, sizeof text, "%s, %.1f MB/s", size_format(done).text, rate / 1e6);
    } else {
        unsigned long left = (unsigned long)((double)(meter.total - done) / rate + 0.5);
        snprintf(text, sizeof text, "%s of %s (%d%%), %.1f MB/s, %lu:%02lu left",
                 size_format(done).text, size_format(meter.total).text,
                 (int)(100 * (double)done / (double)meter.total), rate / 1e6, left / 60, left % 60);
    }
    message_status(text);
}

// Before glibc 2.30 only the wall clock can time a wait. Setting it back merely delays a reading.
static bool stopped_within_tick(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
    until.tv_nsec %= SECOND_NANOSECONDS;
    return sem_timedwait(&meter.stop, &until) == 0;
}

// A job in the background must not write over the shell's prompt.
static bool is_due(void) {
    return meter.asked_for || (clock_seconds() - meter.started >= quiet_seconds &&
                               tcgetpgrp(STDERR_FILENO) == getpgrp());
}

static void *meter_main(void *unused) {
    while (!stopped_within_tick())
        if (is_due())
            show(bytes_done());
    return unused;
}

// Data for the terminal, or for a pager on it, would be mixed up with the meter.
static bool suits_terminal(const options *given) {
    bool uses_stdout = given->to_stdout || (!given->output && given->file_count > 0 &&
                                            strcmp(given->files[0], "-") == 0);
    struct stat output;
    bool may_be_shown = given->mode == MODE_DECOMPRESS && uses_stdout &&
                        fstat(STDOUT_FILENO, &output) == 0 &&
                        (S_ISFIFO(output.st_mode) || isatty(STDOUT_FILENO));
    return given->verbosity >= 0 && !may_be_shown && isatty(STDERR_FILENO);
}

void progress_start(const options *given) {
    meter.asked_for = given->progress == PROGRESS_ALWAYS;
    if (given->progress == PROGRESS_NEVER || !(meter.asked_for || suits_terminal(given)))
        return;
    meter.context = given->context;
    meter.total = total_size(given);
    meter.started = clock_seconds();
    sem_init(&meter.stop, 0, 0);
    if (pthread_create(&meter.thread, NULL, meter_main, NULL) != 0)
        meter.context = NULL;
}

// A meter that was asked for leaves its last reading.
void progress_stop(void) {
    if (!meter.context)
        return;
    sem_post(&meter.stop);
    pthread_join(meter.thread, NULL);
    message_status("");
    if (meter.asked_for) {
        uint64_t done = bytes_done();
        double seconds = clock_seconds() - meter.started;
        fprintf(stderr, "%s in %.1f s, %.1f MB/s\n", size_format(done).text, seconds,
                (double)done / seconds / 1e6);
    }
}
