// Prints the texts of -h, --help and -V.
#pragma once

#define GCZ_VERSION "1.0.0"

void help_print_short(void);
void help_print_long(void);
void help_print_version(void);

// Returns the values of --codec, separated by commas.
const char *help_codec_names(void);
