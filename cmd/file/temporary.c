// Holds unfinished outputs in files without a name, or else under temporary names that are removed
// when a signal ends the process.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "cmd/file/internal.h"

#define DESCRIPTOR_FOLDER "/proc/self/fd"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXCPU};

static bool can_link_descriptors;

// The list of outputs that have a temporary name. A signal handler reads it, and a handler may not
// take a mutex, so a spin lock guards it.
static output_file *temporaries;
static atomic_flag list_lock = ATOMIC_FLAG_INIT;

static void spin_for_lock(void) {
    while (atomic_flag_test_and_set(&list_lock))
        sched_yield();
}

// Signals are blocked, or a handler on this thread would wait for the lock for ever.
// Returns the signal mask to restore.
static sigset_t lock_list(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    spin_for_lock();
    return before;
}

static void unlock_list(const sigset_t *before) {
    atomic_flag_clear(&list_lock);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

// The handler keeps the lock, so that no other thread creates a name after the clean-up.
static void clean_up_and_die(int number) {
    spin_for_lock();
    for (const output_file *output = temporaries; output; output = output->next_temporary)
        unlink(output->temporary_name);
    sigset_t only_this;
    sigemptyset(&only_this);
    sigaddset(&only_this, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only_this, NULL);
    raise(number);
    _exit(128 + number); // the first process of a container survives its own signal
}

void temporary_prepare(void) {
    can_link_descriptors = access(DESCRIPTOR_FOLDER, X_OK) == 0;
    struct sigaction action = {.sa_handler = clean_up_and_die}, inherited;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) // nohup, for one, wants SIGHUP to stay ignored
            sigaction(fatal_signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); // a write past the file size limit then fails, and gets a message
}

folder_path folder_of(const char *path) {
    folder_path folder;
    snprintf(folder.path, sizeof folder.path, "%.*s.", (int)(basename(path) - path), path);
    return folder;
}

// AT_EMPTY_PATH is quicker than the way through /proc, but needs Linux 6.10 or privileges.
bool temporary_link(output_file *output, const char *path) {
    int result = linkat(output->fd, "", AT_FDCWD, path, AT_EMPTY_PATH);
    if (result == 0 || errno != ENOENT)
        return result == 0;
    char descriptor[sizeof DESCRIPTOR_FOLDER "/2147483647" + 1];
    snprintf(descriptor, sizeof descriptor, DESCRIPTOR_FOLDER "/%d", output->fd);
    return linkat(AT_FDCWD, descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_named(output_file *output, const char *path) {
    output->fd = open(path, O_RDWR | O_CREAT | O_EXCL, PRIVATE_MODE);
    return output->fd >= 0;
}

// The name is ".gcz-" and a random number. It leaves out the final name, which may already be as
// long as the file system allows.
static bool add_name(output_file *output, bool (*make)(output_file *, const char *)) {
    uint64_t tag;
    char *path;
    if (getrandom(&tag, sizeof tag, 0) < 0 ||
        asprintf(&path, "%sgcz-%016" PRIx64, folder_of(output->name).path, tag) < 0)
        return false;
    sigset_t mask = lock_list();
    bool made = make(output, path);
    if (made) {
        output->kind = OUTPUT_TEMPORARY;
        output->temporary_name = path;
        output->next_temporary = temporaries;
        temporaries = output;
    }
    unlock_list(&mask);
    if (!made)
        free(path);
    return made;
}

bool temporary_create(output_file *output) {
    output->kind = OUTPUT_UNNAMED;
    output->fd = can_link_descriptors
                     ? open(folder_of(output->name).path, O_RDWR | O_TMPFILE, PRIVATE_MODE)
                     : -1;
    return output->fd >= 0 || add_name(output, create_named);
}

bool temporary_take_name(output_file *output) {
    return add_name(output, temporary_link);
}

// If the file has been renamed, unlink() finds nothing, which does no harm.
void temporary_drop_name(output_file *output) {
    unlink(output->temporary_name);
    sigset_t mask = lock_list();
    output_file **link = &temporaries;
    while (*link != output)
        link = &(*link)->next_temporary;
    *link = output->next_temporary;
    unlock_list(&mask);
    free(output->temporary_name);
}

// Many containers lack O_TMPFILE. The lock holds off the signal handler while the name exists.
int temporary_scratch_file(const char *folder) {
    char *path;
    if (asprintf(&path, "%s/.gcz-XXXXXX", folder) < 0)
        return -1;
    sigset_t mask = lock_list();
    int fd = mkstemp(path);
    if (fd >= 0)
        unlink(path);
    unlock_list(&mask);
    free(path);
    return fd;
}
