// gcz's entry point: runs the mode that the command line asks for.
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/coder.h"
#include "cmd/file/file.h"
#include "cmd/messages/message.h"
#include "cmd/reports/reports.h"
#include "util/portable.h"
#include "util/usable.h"

static bool run(options *given) {
    message_set_verbosity(given->verbosity);
    bool takes_files = given->mode <= MODE_BENCHMARK;
    bool found_all = !given->recursive || !takes_files || folders_expand(given);
    bool codes = given->mode == MODE_COMPRESS || mode_restores(given->mode);
    return (codes ? code_files(given) : reports_run(given)) && found_all;
}

static bool flush_report(void) {
    errno = EIO; // stands in if an earlier write failed, since that errno is gone
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    return message_write_failed(STDOUT_NAME);
}

// These settings affect the whole process, so the library leaves them alone. No thread may be
// running yet.
static void tune_process(void) {
    // One work queue for each GPU worker. CUDA's default of eight takes 50 ms longer to set up.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", false);
    // By default a thread's stack follows ulimit -s, which may be too little for CUDA's driver, or
    // too much for ulimit -v. 2 MiB is what glibc itself chooses where ulimit -s is unlimited.
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, MIB(2));
        pthread_setattr_default_np(&attributes);
        pthread_attr_destroy(&attributes);
    }
#ifdef M_ARENA_MAX
    // ulimit -v and -d also count the 64 MiB that each thread's own heap would reserve.
    if (usable_addresses_are_limited())
        mallopt(M_ARENA_MAX, 1);
#endif
}

int main(int argc, char **argv) {
    setvbuf(stderr, NULL, _IOLBF, 0); // keeps lines whole when processes share a log
    tune_process();
    options given;
    bool succeeded = files_prepare() && options_parse(&given, argc, argv) && run(&given);
    succeeded &= flush_report();
    // exit() would run CUDA's handlers, which are slow, and can hang during its start-up.
    _exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}
