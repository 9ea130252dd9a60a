// The checks that options.c makes. Each returns false after a message.
#pragma once

#include "cmd/options/options.h"

// values.c: each of these parses the value of one option, and stores it.
bool option_set_block_size(options *parsed, const char *text);
bool option_set_codec(options *parsed, const char *name);
bool option_set_columns(options *parsed, const char *text);
bool option_set_row_length(options *parsed, const char *text);
bool option_set_delta(options *parsed, const char *name);
bool option_set_device(options *parsed, const char *origin, const char *name);
bool option_set_flush_timeout(options *parsed, const char *text);
bool option_set_format(options *parsed, const char *name);
bool option_set_memory(options *parsed, const char *text);
bool option_set_output(options *parsed, const char *name);
bool option_set_range(options *parsed, const char *text);
bool option_set_suffix(options *parsed, const char *suffix);
bool option_set_threads(options *parsed, const char *text);
bool option_set_type(options *parsed, const char *name);

// conflicts.c: these check that the options go together.
bool options_suit_mode(const options *parsed);
bool options_suit_format(const options *parsed);
