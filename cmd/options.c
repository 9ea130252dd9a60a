// Turns the arguments and the environment into options.
#include "cmd/options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/help.h"
#include "cmd/message.h"
#include "util/cpu.h"
#include "util/size.h"

enum {
    OPERAND = 1,
    OPTION_CODEC = UCHAR_MAX + 1,
    OPTION_DELTA,
    OPTION_DEVICE,
    OPTION_HELP,
    OPTION_JSON,
    OPTION_LIST_DEVICES,
    OPTION_MEMORY,
    OPTION_STATS,
    OPTION_TYPE,
};

// The leading '-' keeps the words in order, so that each option can be traced to its word.
static const char short_options[] = "-:0123456789bB:cdfhklo:qtT:vVz";

static const struct option long_options[] = {
    {"benchmark", no_argument, NULL, 'b'},
    {"best", no_argument, NULL, '0' + LEVEL_MAX},
    {"block-size", required_argument, NULL, 'B'},
    {"codec", required_argument, NULL, OPTION_CODEC},
    {"compress", no_argument, NULL, 'z'},
    {"decompress", no_argument, NULL, 'd'},
    {"delta", required_argument, NULL, OPTION_DELTA},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"fast", no_argument, NULL, '0' + LEVEL_MIN},
    {"force", no_argument, NULL, 'f'},
    {"help", no_argument, NULL, OPTION_HELP},
    {"json", no_argument, NULL, OPTION_JSON},
    {"keep", no_argument, NULL, 'k'},
    {"list", no_argument, NULL, 'l'},
    {"list-devices", no_argument, NULL, OPTION_LIST_DEVICES},
    {"memory", required_argument, NULL, OPTION_MEMORY},
    {"output", required_argument, NULL, 'o'},
    {"quiet", no_argument, NULL, 'q'},
    {"stats", no_argument, NULL, OPTION_STATS},
    {"stdout", no_argument, NULL, 'c'},
    {"test", no_argument, NULL, 't'},
    {"threads", required_argument, NULL, 'T'},
    {"to-stdout", no_argument, NULL, 'c'},
    {"type", required_argument, NULL, OPTION_TYPE},
    {"uncompress", no_argument, NULL, 'd'},
    {"verbose", no_argument, NULL, 'v'},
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

static bool set_flag(bool *flag) {
    *flag = true;
    return true;
}

static bool set_verbosity(options *parsed, int step) {
    parsed->verbosity += step;
    return true;
}

static bool set_output(options *parsed, const char *name) {
    if (!*name)
        return message_error("-o", "the name is empty");
    parsed->to_stdout = strcmp(name, "-") == 0;
    parsed->output = parsed->to_stdout ? NULL : name;
    return true;
}

// To getopt, zstd's -19 is -1 -9.
static bool set_level(parser *state, int level) {
    if (level < LEVEL_MIN || state->level_word == state->word)
        return message_error(state->word, "no such level; use -%d to -%d", LEVEL_MIN, LEVEL_MAX);
    state->parsed->pipeline.what.params.level = level;
    return true;
}

static bool choose_among(const char *const *names, size_t count, const char *option,
                         const char *name, size_t *index) {
    char list[128] = "";
    for (*index = 0; *index < count; ++*index) {
        if (strcmp(name, names[*index]) == 0)
            return true;
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s", length ? ", " : "", names[*index]);
    }
    return message_error(option, "'%s' is not one of %s", name, list);
}

static bool set_codec(options *parsed, const char *name) {
    codec_id *chosen = &parsed->pipeline.what.params.codec;
    *chosen = CODEC_DEFAULT;
    parsed->codec_given = strcmp(name, "auto") != 0;
    if (!parsed->codec_given)
        return true;
    for (*chosen = CODEC_STORED + 1; *chosen < CODEC_FILTERED; ++*chosen)
        if (strcmp(name, codecs[*chosen].name) == 0)
            return true;
    return message_error("--codec", "'%s' is not one of %s", name, help_codec_names());
}

// Codecs take values by their bits, so only the size in a type's name counts.
static bool set_type(options *parsed, const char *name) {
    static const char *const types[] = {"u8",  "i8",  "u16", "i16",  "u32", "i32",
                                        "u64", "i64", "f16", "bf16", "f32", "f64"};
    size_t index;
    if (!choose_among(types, COUNT_OF(types), "--type", name, &index))
        return false;
    unsigned long bits = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    parsed->pipeline.what.params.value_size = (unsigned)(bits / CHAR_BIT);
    return true;
}

static bool set_delta(options *parsed, const char *name) {
    static const char *const choices[] = {
        [DELTA_AUTO] = "auto", [DELTA_ON] = "on", [DELTA_OFF] = "off"};
    size_t index;
    if (!choose_among(choices, COUNT_OF(choices), "--delta", name, &index))
        return false;
    parsed->pipeline.what.params.delta = (delta_choice)index;
    return true;
}

static bool set_device(options *parsed, const char *origin, const char *name) {
    uint64_t index = 0;
    bool numbered = strncmp(name, "gpu:", 4) == 0 && count_parse(name + 4, &index);
    if (strcmp(name, "gpu") == 0 || (numbered && index <= INT_MAX))
        parsed->pipeline.device = DEVICE_GPU;
    else if (strcmp(name, "cpu") == 0)
        parsed->pipeline.device = DEVICE_CPU;
    else if (strcmp(name, "auto") != 0)
        return message_error(origin, "'%s' is not one of auto, cpu, gpu, gpu:N", name);
    parsed->pipeline.gpu_index = (int)index;
    parsed->device_given = parsed->pipeline.device != DEVICE_AUTO;
    return true;
}

static bool set_threads(options *parsed, const char *text) {
    uint64_t count;
    if (!count_parse(text, &count) || count > THREADS_MAX)
        return message_error("-T", "'%s' is not a number from 0 to %d", text, THREADS_MAX);
    parsed->pipeline.threads = (unsigned)count;
    return true;
}

static bool set_block_size(options *parsed, const char *text) {
    uint64_t size;
    if (!size_parse(text, &size) || size < BLOCK_SIZE_MIN || size > BLOCK_SIZE_MAX)
        return message_error("-B", "'%s' is not a size from %s to %s", text,
                             size_format(BLOCK_SIZE_MIN).text, size_format(BLOCK_SIZE_MAX).text);
    parsed->pipeline.what.block_size = size;
    return true;
}

static bool set_memory(options *parsed, const char *text) {
    uint64_t size;
    if (!size_parse(text, &size) || size == 0)
        return message_error("--memory", "'%s' is not a size such as 256M or 2G", text);
    parsed->pipeline.memory = size;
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
    case OPTION_LIST_DEVICES:
        return set_mode(parsed, MODE_LIST_DEVICES);
    case 'h':
        return set_mode(parsed, MODE_SHORT_HELP);
    case OPTION_HELP:
        return set_mode(parsed, MODE_LONG_HELP);
    case 'V':
        return set_mode(parsed, MODE_VERSION);
    case 'c':
        return set_output(parsed, "-");
    case 'o':
        return set_output(parsed, optarg);
    case 'k':
        return true;
    case 'f':
        return set_flag(&parsed->force);
    case OPTION_STATS:
        return set_flag(&parsed->stats);
    case OPTION_JSON:
        return set_flag(&parsed->json);
    case 'q':
        return set_verbosity(parsed, -1);
    case 'v':
        return set_verbosity(parsed, +1);
    case 'T':
        return set_threads(parsed, optarg);
    case 'B':
        return set_block_size(parsed, optarg);
    case OPTION_MEMORY:
        return set_memory(parsed, optarg);
    case OPTION_CODEC:
        return set_codec(parsed, optarg);
    case OPTION_TYPE:
        return set_type(parsed, optarg);
    case OPTION_DELTA:
        return set_delta(parsed, optarg);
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
        return set_device(state->parsed, "--device", state->device);
    const char *name = getenv("GCZ_DEVICE");
    return !name || !*name || set_device(state->parsed, "GCZ_DEVICE", name);
}

static bool check_json(const options *parsed) {
    bool has_report = parsed->stats || parsed->mode == MODE_LIST ||
                      parsed->mode == MODE_BENCHMARK || parsed->mode == MODE_LIST_DEVICES;
    return !parsed->json || has_report ||
           message_error("--json", "needs a report: add -l, -b, --stats or --list-devices");
}

static void fill_in_defaults(options *parsed) {
    static char *const only_stdin[] = {"-"};
    if (parsed->file_count == 0) {
        parsed->files = only_stdin;
        parsed->file_count = 1;
    }
    if (parsed->pipeline.threads == 0) {
        unsigned cores = cpu_usable_cores();
        parsed->pipeline.threads = MIN(cores, THREADS_MAX);
    }
    parsed->pipeline.what.decode = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST;
}

bool options_parse(options *parsed, int argc, char **argv) {
    *parsed =
        (options){.pipeline.what = {.params = {.codec = CODEC_DEFAULT, .level = LEVEL_DEFAULT},
                                    .block_size = BLOCK_SIZE_DEFAULT}};
    parser state = {.parsed = parsed};
    if (!read_words(&state, argc, argv))
        return false;
    fill_in_defaults(parsed);
    return asks_about_gcz(parsed->mode) || (choose_device(&state) && check_json(parsed));
}
