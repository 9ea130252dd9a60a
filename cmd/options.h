// What the command line asks for.
#pragma once

#include "cmd/stream/pipeline.h"

typedef enum {
    MODE_COMPRESS,
    MODE_DECOMPRESS,
    MODE_TEST,
    MODE_LIST,
    MODE_BENCHMARK,
    MODE_LIST_DEVICES,
    MODE_SHORT_HELP,
    MODE_LONG_HELP,
    MODE_VERSION,
} run_mode;

typedef struct {
    run_mode mode;
    pipeline_config pipeline; // complete, with the defaults filled in
    bool codec_given;         // --codec named one; "auto" does not count
    bool device_given;        // --device or GCZ_DEVICE named one; "auto" does not count
    bool to_stdout, force, stats, json;
    const char *output; // -o, or NULL
    int verbosity;      // 0, less one for each -q, plus one for each -v
    char *const *files; // at least one; "-" is standard input
    size_t file_count;
} options;

// Returns false after a message.
bool options_parse(options *parsed, int argc, char **argv);
