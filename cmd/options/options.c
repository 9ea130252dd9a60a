// Turns the arguments and the environment into options.
#include "cmd/options/options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/messages/message.h"
#include "cmd/options/checks.h"
#include "util/cpu.h"

enum {
    OPERAND = 1,
    OPTION_ANALYZE = UCHAR_MAX + 1,
    OPTION_CODEC,
    OPTION_COLUMNS,
    OPTION_COUNT_WORDS,
    OPTION_DELTA,
    OPTION_DEVICE,
    OPTION_FLUSH_TIMEOUT,
    OPTION_FOLD,
    OPTION_FORMAT,
    OPTION_HELP,
    OPTION_JSON,
    OPTION_LIST_DEVICES,
    OPTION_MEMORY,
    OPTION_NO_PROGRESS,
    OPTION_NO_SEEKABLE,
    OPTION_PROGRESS,
    OPTION_RANGE,
    OPTION_RECOVER,
    OPTION_REMOVE,
    OPTION_ROW_LENGTH,
    OPTION_SEEKABLE,
    OPTION_STATS,
    OPTION_SYNC,
    OPTION_TYPE,
    OPTION_VERIFY,
};

// The leading '-' stops getopt from reordering argv, so that a message can quote the argument that
// an option came from.
static const char short_options[] = "-:0123456789bB:cdfhklno:qrS:tT:vVz";

// An abbreviation that a release accepted, and that a later option would make ambiguous.
#define KEPT_ABBREVIATION(text, option)                                                            \
    { text, no_argument, NULL, option }

static const struct option long_options[] = {
    {"analyze", no_argument, NULL, OPTION_ANALYZE},
    {"benchmark", no_argument, NULL, 'b'},
    {"best", no_argument, NULL, '0' + LEVEL_FAST_MAX},
    {"block-size", required_argument, NULL, 'B'},
    {"codec", required_argument, NULL, OPTION_CODEC},
    {"columns", required_argument, NULL, OPTION_COLUMNS},
    {"compress", no_argument, NULL, 'z'},
    {"count-words", required_argument, NULL, OPTION_COUNT_WORDS},
    {"decompress", no_argument, NULL, 'd'},
    {"delta", required_argument, NULL, OPTION_DELTA},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"fast", no_argument, NULL, '0' + LEVEL_MIN},
    {"flush-timeout", required_argument, NULL, OPTION_FLUSH_TIMEOUT},
    {"fold", no_argument, NULL, OPTION_FOLD},
    {"force", no_argument, NULL, 'f'},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"help", no_argument, NULL, OPTION_HELP},
    {"json", no_argument, NULL, OPTION_JSON},
    {"keep", no_argument, NULL, 'k'},
    {"list", no_argument, NULL, 'l'},
    {"list-devices", no_argument, NULL, OPTION_LIST_DEVICES},
    {"memory", required_argument, NULL, OPTION_MEMORY},
    {"no-name", no_argument, NULL, 'n'},
    {"no-progress", no_argument, NULL, OPTION_NO_PROGRESS},
    {"no-seekable", no_argument, NULL, OPTION_NO_SEEKABLE},
    {"output", required_argument, NULL, 'o'},
    {"progress", no_argument, NULL, OPTION_PROGRESS},
    {"quiet", no_argument, NULL, 'q'},
    {"range", required_argument, NULL, OPTION_RANGE},
    {"recover", no_argument, NULL, OPTION_RECOVER},
    {"recursive", no_argument, NULL, 'r'},
    {"rm", no_argument, NULL, OPTION_REMOVE},
    {"row-length", required_argument, NULL, OPTION_ROW_LENGTH},
    {"seekable", no_argument, NULL, OPTION_SEEKABLE},
    {"stats", no_argument, NULL, OPTION_STATS},
    {"stdout", no_argument, NULL, 'c'},
    {"suffix", required_argument, NULL, 'S'},
    {"sync", no_argument, NULL, OPTION_SYNC},
    {"test", no_argument, NULL, 't'},
    {"threads", required_argument, NULL, 'T'},
    {"to-stdout", no_argument, NULL, 'c'},
    {"type", required_argument, NULL, OPTION_TYPE},
    {"uncompress", no_argument, NULL, 'd'},
    {"verbose", no_argument, NULL, 'v'},
    {"verify", no_argument, NULL, OPTION_VERIFY},
    {"version", no_argument, NULL, 'V'},
    KEPT_ABBREVIATION("n", OPTION_NO_PROGRESS),
    KEPT_ABBREVIATION("no", OPTION_NO_PROGRESS),
    KEPT_ABBREVIATION("no-", OPTION_NO_PROGRESS),
    {0},
};

typedef struct {
    options *parsed;
    const char *argument;       // the argument that holds the current option
    const char *level_argument; // the argument of the previous option if that was a level, or NULL
    const char *device;         // the value of --device
} parser;

static bool set_mode(options *parsed, run_mode mode) {
    parsed->mode = mode;
    return true;
}

static bool set_flag(bool *flag, bool value) {
    *flag = value;
    return true;
}

static bool set_progress(options *parsed, progress_choice choice) {
    parsed->progress = choice;
    return true;
}

static bool set_verbosity(options *parsed, int step) {
    parsed->verbosity += step;
    return true;
}

// getopt reads -19 as -1 -9, so a digit that follows another in the same argument extends it.
static bool add_level_digit(parser *state, int digit) {
    int *level = &state->parsed->pipeline.what.params.level;
    *level = state->level_argument == state->argument ? 10 * *level + digit : digit;
    if (*level < LEVEL_MIN || *level > LEVEL_MAX)
        return message_error(state->argument, "no such level; use -%d to -%d", LEVEL_MIN,
                             LEVEL_MAX);
    return true;
}

static bool reject_option(const char *argument) {
    bool is_long = argument[1] == '-';
    if (is_long && optopt)
        return message_error(argument, "takes no value; see gcz --help");
    if (is_long)
        return message_error(argument, "unknown or ambiguous option; see gcz --help");
    return message_error((char[]){'-', (char)optopt, '\0'}, "unknown option; see gcz --help");
}

static bool apply_option(parser *state, int option) {
    options *parsed = state->parsed;
    switch (option) {
    case 'z':
        return set_mode(parsed, MODE_COMPRESS);
    case 'd':
        return set_mode(parsed, MODE_DECOMPRESS);
    case 't':
        return set_mode(parsed, MODE_TEST);
    case 'l':
        return set_mode(parsed, MODE_LIST);
    case 'b':
        return set_mode(parsed, MODE_BENCHMARK);
    case OPTION_ANALYZE:
        return set_mode(parsed, MODE_ANALYZE);
    case OPTION_COUNT_WORDS:
        parsed->keyword_list = optarg;
        return parsed->mode == MODE_BENCHMARK || set_mode(parsed, MODE_COUNT_WORDS);
    case OPTION_FOLD:
        return set_flag(&parsed->fold, true);
    case OPTION_LIST_DEVICES:
        return set_mode(parsed, MODE_LIST_DEVICES);
    case 'h':
        return set_mode(parsed, MODE_SHORT_HELP);
    case OPTION_HELP:
        return set_mode(parsed, MODE_LONG_HELP);
    case 'V':
        return set_mode(parsed, MODE_VERSION);
    case 'c':
        return option_set_output(parsed, "-");
    case 'o':
        return option_set_output(parsed, optarg);
    case 'S':
        return option_set_suffix(parsed, optarg);
    case 'k':
    case OPTION_REMOVE:
        return set_flag(&parsed->remove, option == OPTION_REMOVE);
    case 'r':
        return set_flag(&parsed->recursive, true);
    case OPTION_SYNC:
        return set_flag(&parsed->sync, true);
    case OPTION_VERIFY:
        return set_flag(&parsed->pipeline.verify, true);
    case OPTION_RECOVER:
        return set_flag(&parsed->recover, true);
    case OPTION_RANGE:
        return option_set_range(parsed, optarg);
    case OPTION_PROGRESS:
        return set_progress(parsed, PROGRESS_ALWAYS);
    case OPTION_NO_PROGRESS:
        return set_progress(parsed, PROGRESS_NEVER);
    case 'f':
        return set_flag(&parsed->force, true);
    case OPTION_STATS:
        return set_flag(&parsed->stats, true);
    case OPTION_JSON:
        return set_flag(&parsed->json, true);
    case 'q':
        return set_verbosity(parsed, -1);
    case 'v':
        return set_verbosity(parsed, +1);
    case 'T':
        return option_set_threads(parsed, optarg);
    case 'B':
        return option_set_block_size(parsed, optarg);
    case OPTION_MEMORY:
        return option_set_memory(parsed, optarg);
    case OPTION_CODEC:
        return option_set_codec(parsed, optarg);
    case OPTION_FORMAT:
        return option_set_format(parsed, optarg);
    case OPTION_SEEKABLE:
    case OPTION_NO_SEEKABLE:
        parsed->pipeline.seekable = option == OPTION_SEEKABLE ? SEEKABLE_YES : SEEKABLE_NO;
        return true;
    case OPTION_FLUSH_TIMEOUT:
        return option_set_flush_timeout(parsed, optarg);
    case 'n': // gcz never stores a name or a time
        return true;
    case OPTION_TYPE:
        return option_set_type(parsed, optarg);
    case OPTION_COLUMNS:
        return option_set_columns(parsed, optarg);
    case OPTION_ROW_LENGTH:
        return option_set_row_length(parsed, optarg);
    case OPTION_DELTA:
        return option_set_delta(parsed, optarg);
    case OPTION_DEVICE:
        state->device = optarg;
        return true;
    case ':':
        return message_error(state->argument, "needs a value; see gcz --help");
    case '?':
        return reject_option(state->argument);
    default:
        return add_level_digit(state, option - '0');
    }
}

static bool asks_about_gcz(run_mode mode) {
    return mode == MODE_SHORT_HELP || mode == MODE_LONG_HELP || mode == MODE_VERSION;
}

// Moves the file names to the front of argv, over arguments that getopt has finished with.
static bool read_arguments(parser *state, int argc, char **argv) {
    options *parsed = state->parsed;
    while (!asks_about_gcz(parsed->mode)) {
        state->argument = argv[optind];
        int option = getopt_long(argc, argv, short_options, long_options, NULL);
        if (option == -1)
            break;
        if (option == OPERAND)
            argv[++parsed->file_count] = optarg;
        else if (!apply_option(state, option))
            return false;
        state->level_argument = option <= UCHAR_MAX && isdigit(option) ? state->argument : NULL;
    }
    while (optind < argc)
        argv[++parsed->file_count] = argv[optind++];
    parsed->files = argv + 1;
    return true;
}

static bool choose_device(const parser *state) {
    if (state->device)
        return option_set_device(state->parsed, "--device", state->device);
    const char *name = getenv("GCZ_DEVICE");
    return !name || !*name || option_set_device(state->parsed, "GCZ_DEVICE", name);
}

static void take_program_name(options *parsed, const char *path) {
    const char *name = basename(path);
    parsed->to_stdout = strcmp(name, "gczcat") == 0;
    if (parsed->to_stdout || strcmp(name, "ungcz") == 0)
        parsed->mode = MODE_DECOMPRESS;
}

static void fill_in_defaults(options *parsed) {
    static char *const only_stdin[] = {"-"};
    if (parsed->file_count == 0) {
        parsed->files = only_stdin;
        parsed->file_count = 1;
    }
    if (!parsed->suffix)
        parsed->suffix = formats[parsed->pipeline.format].suffixes[0].text;
    if (!parsed->block_size_given && formats[parsed->pipeline.format].form->takes_any_codec)
        parsed->pipeline.what.block_size = default_block_size(&parsed->pipeline.what.params);
    if (parsed->pipeline.threads == 0) {
        unsigned cores = cpu_usable_cores();
        parsed->pipeline.threads = MIN(cores, THREADS_MAX);
    }
    parsed->pipeline.what.decode = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST ||
                                   mode_looks_inside(parsed->mode);
    parsed->pipeline.what.params.automatic = !parsed->codec_given;
    parsed->pipeline.verify |= parsed->remove;
    parsed->sync |= parsed->remove;
}

bool options_parse(options *parsed, int argc, char **argv) {
    *parsed =
        (options){.pipeline.what = {.params = {.codec = CODEC_DEFAULT, .level = LEVEL_DEFAULT},
                                    .block_size = BLOCK_SIZE_DEFAULT}};
    take_program_name(parsed, argv[0]);
    parser state = {.parsed = parsed};
    if (!read_arguments(&state, argc, argv))
        return false;
    if (!asks_about_gcz(parsed->mode) && !options_suit_format(parsed))
        return false;
    fill_in_defaults(parsed);
    return asks_about_gcz(parsed->mode) || (choose_device(&state) && options_suit_mode(parsed));
}
