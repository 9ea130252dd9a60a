// Turns the arguments and the environment into options.
#include "cmd/options/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/messages/message.h"
#include "cmd/options/internal.h"

enum {
    OPERAND = 1,
};

typedef struct {
    options *parsed;
    const char *argument;       // the argument that holds the current option
    const char *level_argument; // the argument of the previous option if that was a level, or NULL
    int level;
    char short_options[3 * OPTION_ROWS_MAX];
    struct option long_options[OPTION_ROWS_MAX + 1];
} parser;

// What getopt returns for the option in this row.
static int code_of(const option_row *row) {
    return row->letter ? row->letter : UCHAR_MAX + 1 + (int)(row - option_rows);
}

// The leading '-' stops getopt from reordering argv, so that a message can quote the argument that
// an option came from.
static void prepare_getopt(parser *state) {
    char *next_short = stpcpy(state->short_options, "-:0123456789");
    struct option *next_long = state->long_options;
    for (const option_row *row = option_rows; row < option_rows + OPTION_ROWS_MAX; row++) {
        bool takes_value = (row->parse || row->passed_as) && !row->implied;
        if (row->letter)
            next_short = stpcpy(next_short, (char[]){row->letter, takes_value ? ':' : '\0', '\0'});
        int argument = takes_value ? required_argument : no_argument;
        argument = row->if_omitted ? optional_argument : argument;
        if (row->name)
            *next_long++ = (struct option){row->name, argument, NULL, code_of(row)};
    }
}

static bool pass_to_library(const options *parsed, const char *name, const char *value) {
    gcz_status result = gcz_set(parsed->context, name, value);
    return !result || options_report(parsed, result);
}

// getopt reads -19 as -1 -9, so a digit that follows another in the same argument extends it.
static bool add_level_digit(parser *state, int digit) {
    int *level = &state->level;
    *level = state->level_argument == state->argument ? 10 * *level + digit : digit;
    if (*level < 1 || *level > GCZ_LEVEL_MAX)
        return message_error(state->argument, "no such level; use -1 to -%d", GCZ_LEVEL_MAX);
    char text[16];
    snprintf(text, sizeof text, "%d", *level);
    return pass_to_library(state->parsed, "level", text);
}

static bool reject_option(const char *argument) {
    bool is_long = argument[1] == '-';
    if (is_long && optopt)
        return message_error(argument, "takes no value; see gcz --help");
    if (is_long)
        return message_error(argument, "unknown or ambiguous option; see gcz --help");
    return message_error((char[]){'-', (char)optopt, '\0'}, "unknown option; see gcz --help");
}

static bool is_level(int option) {
    return option >= '0' && option <= '9';
}

static bool apply_option(parser *state, int option) {
    if (option == ':')
        return message_error(state->argument, "needs a value; see gcz --help");
    if (option == '?')
        return reject_option(state->argument);
    if (is_level(option))
        return add_level_digit(state, option - '0');
    const option_row *row = option_rows;
    while (code_of(row) != option)
        row++;
    const char *value = row->implied ? row->implied : optarg ? optarg : row->if_omitted;
    char *field = (char *)state->parsed + row->field_offset;
    if (row->passed_as) {
        memcpy(field, (const void *)&value, row->field_size);
        return pass_to_library(state->parsed, row->passed_as, value);
    }
    if (row->parse)
        return row->parse(state->parsed, value);
    // The field is a bool or an enum. gcz is little-endian, so either takes the first bytes.
    memcpy(field, &row->setting, row->field_size);
    state->parsed->verbosity += row->verbosity;
    return true;
}

static bool asks_about_gcz(run_mode mode) {
    return mode == MODE_SHORT_HELP || mode == MODE_LONG_HELP || mode == MODE_VERSION;
}

// Moves the file names to the front of argv, over arguments that getopt has finished with.
static bool read_arguments(options *parsed, int argc, char **argv) {
    parser *state = &(parser){.parsed = parsed};
    prepare_getopt(state);
    while (!asks_about_gcz(parsed->mode)) {
        state->argument = argv[optind];
        int option = getopt_long(argc, argv, state->short_options, state->long_options, NULL);
        if (option == -1)
            break;
        if (option == OPERAND)
            argv[++parsed->file_count] = optarg;
        else if (!apply_option(state, option))
            return false;
        state->level_argument = is_level(option) ? state->argument : NULL;
    }
    while (optind < argc)
        argv[++parsed->file_count] = argv[optind++];
    parsed->files = argv + 1;
    return true;
}

static bool choose_device(const options *parsed) {
    if (parsed->device)
        return pass_to_library(parsed, "device", parsed->device);
    const char *name = getenv("GCZ_DEVICE");
    return !name || !*name || pass_to_library(parsed, "device", name);
}

static void take_program_name(options *parsed, const char *path) {
    const char *name = basename(path);
    parsed->to_stdout = strcmp(name, "gczcat") == 0;
    if (parsed->to_stdout || strcmp(name, "ungcz") == 0)
        parsed->mode = MODE_DECOMPRESS;
}

static const char *first_suffix_of(const char *format) {
    const char *suffix, *owner;
    for (size_t i = 0; (suffix = gcz_suffix(i, &owner)) && strcmp(owner, format) != 0; i++)
        continue;
    return suffix;
}

static void fill_in_defaults(options *parsed) {
    static char *const only_stdin[] = {"-"};
    if (parsed->file_count == 0) {
        parsed->files = only_stdin;
        parsed->file_count = 1;
    }
    if (!parsed->suffix)
        parsed->suffix = first_suffix_of(parsed->format ? parsed->format : "gcz");
    parsed->sync |= parsed->remove;
}

static bool settle_options(const options *parsed) {
    return choose_device(parsed) && options_suit_mode(parsed) &&
           (!parsed->remove || pass_to_library(parsed, "verify", "yes"));
}

bool options_parse(options *parsed, int argc, char **argv) {
    *parsed = (options){.context = gcz_create()};
    if (!parsed->context)
        return message_error(NULL, "%s", gcz_status_text(GCZ_NO_MEMORY));
    take_program_name(parsed, argv[0]);
    if (!read_arguments(parsed, argc, argv) ||
        !(asks_about_gcz(parsed->mode) || settle_options(parsed)))
        return false;
    fill_in_defaults(parsed);
    return true;
}
