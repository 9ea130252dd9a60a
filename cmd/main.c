// gcz's entry point: runs the mode that the command line asks for.
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/file/file.h"
#include "cmd/messages/message.h"
#include "cmd/modes/modes.h"
#include "cmd/options/help.h"
#include "util/usable.h"

static bool run_mode_on_files(const options *given) {
    switch (given->mode) {
    case MODE_COMPRESS:
    case MODE_DECOMPRESS:
    case MODE_TEST:
        return code_files(given);
    case MODE_LIST:
        return list_files(given);
    case MODE_ANALYZE:
        return analyze_files(given);
    case MODE_COUNT_WORDS:
        return count_words(given);
    case MODE_BENCHMARK:
        return benchmark_files(given);
    case MODE_LIST_DEVICES:
        list_devices(given);
        break;
    case MODE_SHORT_HELP:
        help_print_short();
        break;
    case MODE_LONG_HELP:
        help_print_long();
        break;
    case MODE_VERSION:
        help_print_version();
        break;
    }
    return true;
}

// Even the smallest blocks are coded in batches, which need room for their input and their output.
static adjustable_options adjustable_in(const options *given) {
    const pipeline_config *config = &given->pipeline;
    bool cap_suffices = !config->memory || config->memory > 2 * batch_capacity(BLOCK_SIZE_MIN);
    bool chooses_size =
        given->mode == MODE_COMPRESS && !format_form(config->format, config->seekable)->block_size;
    return (adjustable_options){.threads = config->threads > 1,
                                .block_size = chooses_size && cap_suffices &&
                                              config->what.block_size > BLOCK_SIZE_MIN};
}

static bool run(options *given) {
    message_set_verbosity(given->verbosity);
    message_set_adjustable(adjustable_in(given));
    bool takes_files = given->mode <= MODE_BENCHMARK;
    bool found_all = !given->recursive || !takes_files || folders_expand(given);
    return run_mode_on_files(given) && found_all;
}

static bool flush_report(void) {
    errno = EIO; // stands in if an earlier write failed, since that errno is gone
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    return message_failure(STDOUT_NAME, (failure){STATUS_WRITE_FAILED, .error_number = errno});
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
