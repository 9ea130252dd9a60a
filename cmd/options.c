// Turns the arguments and the environment into options.
#include "cmd/options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/message.h"
#include "cmd/option_values.h"
#include "codecs/filters/format.h"
#include "util/cpu.h"

enum {
    OPERAND = 1,
    OPTION_ANALYZE = UCHAR_MAX + 1,
    OPTION_CODEC,
    OPTION_COLUMNS,
    OPTION_COUNT_WORDS,
    OPTION_DELTA,
    OPTION_DEVICE,
    OPTION_FOLD,
    OPTION_FORMAT,
    OPTION_HELP,
    OPTION_JSON,
    OPTION_LIST_DEVICES,
    OPTION_MEMORY,
    OPTION_NO_PROGRESS,
    OPTION_PROGRESS,
    OPTION_RANGE,
    OPTION_RECOVER,
    OPTION_REMOVE,
    OPTION_STATS,
    OPTION_SYNC,
    OPTION_TYPE,
    OPTION_VERIFY,
};

// The leading '-' keeps the words in order, so that each option can be traced to its word.
static const char short_options[] = "-:0123456789bB:cdfhklo:qrS:tT:vVz";

static const struct option long_options[] = {
    {"analyze", no_argument, NULL, OPTION_ANALYZE},
    {"benchmark", no_argument, NULL, 'b'},
    {"best", no_argument, NULL, '0' + LEVEL_MAX},
    {"block-size", required_argument, NULL, 'B'},
    {"codec", required_argument, NULL, OPTION_CODEC},
    {"columns", required_argument, NULL, OPTION_COLUMNS},
    {"compress", no_argument, NULL, 'z'},
    {"count-words", required_argument, NULL, OPTION_COUNT_WORDS},
    {"decompress", no_argument, NULL, 'd'},
    {"delta", required_argument, NULL, OPTION_DELTA},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"fast", no_argument, NULL, '0' + LEVEL_MIN},
    {"fold", no_argument, NULL, OPTION_FOLD},
    {"force", no_argument, NULL, 'f'},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"help", no_argument, NULL, OPTION_HELP},
    {"json", no_argument, NULL, OPTION_JSON},
    {"keep", no_argument, NULL, 'k'},
    {"list", no_argument, NULL, 'l'},
    {"list-devices", no_argument, NULL, OPTION_LIST_DEVICES},
    {"memory", required_argument, NULL, OPTION_MEMORY},
    {"no-progress", no_argument, NULL, OPTION_NO_PROGRESS},
    {"output", required_argument, NULL, 'o'},
    {"progress", no_argument, NULL, OPTION_PROGRESS},
    {"quiet", no_argument, NULL, 'q'},
    {"range", required_argument, NULL, OPTION_RANGE},
    {"recover", no_argument, NULL, OPTION_RECOVER},
    {"recursive", no_argument, NULL, 'r'},
    {"rm", no_argument, NULL, OPTION_REMOVE},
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
    {0},
};

typedef struct {
    options *parsed;
    const char *word;       // the argument that holds the current option
    const char *level_word; // the same, if the option before was a level
    const char *device;     // the value of --device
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

// To getopt, zstd's -19 is -1 -9.
static bool set_level(parser *state, int level) {
    if (level < LEVEL_MIN || state->level_word == state->word)
        return message_error(state->word, "no such level; use -%d to -%d", LEVEL_MIN, LEVEL_MAX);
    state->parsed->pipeline.what.params.level = level;
    return true;
}

static bool reject_option(const char *word) {
    bool is_long = word[1] == '-';
    if (is_long && optopt)
        return message_error(word, "takes no value; see gcz --help");
    if (is_long)
        return message_error(word, "unknown or ambiguous option; see gcz --help");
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
    case OPTION_TYPE:
        return option_set_type(parsed, optarg);
    case OPTION_COLUMNS:
        return option_set_columns(parsed, optarg);
    case OPTION_DELTA:
        return option_set_delta(parsed, optarg);
    case OPTION_DEVICE:
        state->device = optarg;
        return true;
    case ':':
        return message_error(state->word, "needs a value; see gcz --help");
    case '?':
        return reject_option(state->word);
    default:
        return set_level(state, option - '0');
    }
}

static bool asks_about_gcz(run_mode mode) {
    return mode == MODE_SHORT_HELP || mode == MODE_LONG_HELP || mode == MODE_VERSION;
}

// Gathers the files at the front of argv, over words that getopt has passed.
static bool read_words(parser *state, int argc, char **argv) {
    options *parsed = state->parsed;
    while (!asks_about_gcz(parsed->mode)) {
        state->word = argv[optind];
        int option = getopt_long(argc, argv, short_options, long_options, NULL);
        if (option == -1)
            break;
        if (option == OPERAND)
            argv[++parsed->file_count] = optarg;
        else if (!apply_option(state, option))
            return false;
        state->level_word = option <= UCHAR_MAX && isdigit(option) ? state->word : NULL;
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

static bool codes_files(run_mode mode) {
    return mode == MODE_COMPRESS || mode == MODE_DECOMPRESS || mode == MODE_TEST;
}

static bool check_json(const options *parsed) {
    bool has_report = parsed->stats || !codes_files(parsed->mode);
    return !parsed->json || has_report ||
           message_error(
               "--json",
               "needs a report: add -l, -b, --analyze, --count-words, --stats or --list-devices");
}

static bool check_range(const options *parsed) {
    return !parsed->has_range || codes_files(parsed->mode) ||
           message_error("--range", "works only with -z, -d or -t");
}

static bool check_output(const options *parsed) {
    return !parsed->output || codes_files(parsed->mode) ||
           message_error("-o", "a report goes to standard output; redirect it with >");
}

// Were the last mode to win, a -d that is meant as "look inside" would write files.
static bool check_counting(const options *parsed) {
    if (!parsed->keyword_list)
        return !parsed->fold || message_error("--fold", "works only with --count-words");
    return parsed->mode == MODE_COUNT_WORDS || parsed->mode == MODE_BENCHMARK ||
           message_error("--count-words", "reads archives by itself; leave out the mode after it");
}

static bool check_record_size(const options *parsed) {
    const encode_params *params = &parsed->pipeline.what.params;
    bool is_ignored = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST;
    return is_ignored || params->columns * params->value_size <= FILTER_MAX_STRIDE ||
           message_error("--columns", "a record has at most %d bytes, so %u columns of this type",
                         FILTER_MAX_STRIDE, FILTER_MAX_STRIDE / params->value_size);
}

// The first option that only gcz's own format could follow, or NULL.
static const char *beyond_format(const options *parsed, const file_format *format) {
    const encode_params *params = &parsed->pipeline.what.params;
    if (parsed->recover)
        return "--recover";
    if (parsed->mode != MODE_COMPRESS && parsed->mode != MODE_BENCHMARK)
        return NULL;
    if (parsed->codec_given && params->codec != format->users_codec)
        return "--codec";
    if (params->value_size)
        return "--type";
    if (params->columns)
        return "--columns";
    if (params->delta != DELTA_AUTO)
        return "--delta";
    return parsed->block_size_given ? "-B" : NULL;
}

static bool check_format(const options *parsed) {
    const file_format *format = &formats[parsed->pipeline.format];
    const char *option = format->block_size ? beyond_format(parsed, format) : NULL;
    return !option ||
           message_error(option, "--format=%s cannot honour it; leave it out, or use --format=gcz",
                         format->name);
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
        parsed->suffix = formats[parsed->pipeline.format].suffix;
    if (parsed->pipeline.threads == 0) {
        unsigned cores = cpu_usable_cores();
        parsed->pipeline.threads = MIN(cores, THREADS_MAX);
    }
    parsed->pipeline.what.decode = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST;
    parsed->recover &= parsed->pipeline.what.decode;
    parsed->pipeline.what.decode |= mode_looks_inside(parsed->mode);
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
    if (!read_words(&state, argc, argv))
        return false;
    if (!asks_about_gcz(parsed->mode) && !check_format(parsed))
        return false;
    fill_in_defaults(parsed);
    return asks_about_gcz(parsed->mode) ||
           (choose_device(&state) && check_json(parsed) && check_range(parsed) &&
            check_output(parsed) && check_counting(parsed) && check_record_size(parsed));
}
