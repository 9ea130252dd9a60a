// The options of a context: their names and values, and which of them go together.
#pragma once

#include "lib/api/explain.h"
#include "lib/pipeline/config.h"

typedef struct {
    pipeline_config pipeline; // as the options give it, without the defaults that depend on others
    bool codec_given;         // "auto" does not count
    bool auto_given;          // the codec was given as "auto"
    bool has_default_window;  // "long" was given as "yes"
    bool format_given, block_size_given;
} settings;

static inline bool settings_want_window(const settings *given) {
    return given->has_default_window || given->pipeline.what.window;
}

// Why options were refused. A function here that returns false has filled it in.
typedef struct {
    const char *option; // static text; NULL if no option has the name
    char text[512];
} refusal;

enum {
    SETTINGS_MAX = 32, // room for one value of each option
};

// Finds the option's place in a list of values.
bool settings_find(const char *name, size_t *index, refusal *why);

// NULL stands for an option's default. The result may point into the values.
bool settings_parse(settings *parsed, char *const values[SETTINGS_MAX], refusal *why);

// These check the options that only compressing uses.
bool settings_suit_format(const settings *given, refusal *why);
bool settings_suit_codec(const settings *given, refusal *why);

// The configuration with all defaults filled in.
pipeline_config settings_complete(const settings *given, bool decodes);

adjustable_options settings_adjustable(const settings *given, bool compresses);

typedef struct {
    char text[256];
} choice_list;

// The values of the option "codec", separated by commas.
choice_list settings_codec_names(void);
