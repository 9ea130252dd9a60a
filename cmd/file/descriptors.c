// Prepares the process for opening files, and says how many it can have open.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"

enum {
    DESCRIPTORS_EXPECTED = 1024
};

static unsigned open_at_start; // files_open_at_once(), before any was open

// /dev/null is opened in the wrong direction, so that using the descriptor still fails.
static bool fill_if_closed(int fd) {
    return fcntl(fd, F_GETFD) >= 0 ||
           open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) == fd ||
           message_errno("/dev/null");
}

// Linux doubles the table of descriptors as it fills. Once the process has threads, each doubling
// takes about 10 ms, so grow the table beforehand.
static void grow_descriptor_table(void) {
    int far = fcntl(STDERR_FILENO, F_DUPFD, DESCRIPTORS_EXPECTED - 1);
    if (far >= 0)
        close(far);
}

bool files_prepare(void) {
    grow_descriptor_table();
    attributes_prepare();
    temporary_prepare();
    open_at_start = files_open_at_once();
    return fill_if_closed(STDIN_FILENO) && fill_if_closed(STDOUT_FILENO) &&
           fill_if_closed(STDERR_FILENO);
}

// An input and its output take two descriptors. Half of the free ones are left for committing
// outputs and for CUDA.
unsigned files_open_at_once(void) {
    struct rlimit limit;
    int lowest_free = dup(STDIN_FILENO);
    if (lowest_free < 0 || close(lowest_free) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 1;
    return (unsigned)MAX((MIN(limit.rlim_cur, INT_MAX) - (rlim_t)lowest_free) / 4, 1);
}

// This takes a quarter of the descriptors that files_open_at_once() leaves.
size_t descriptors_group_limit(void) {
    return MIN(open_at_start / 2, GROUP_MAX);
}
