// What gcz says about itself: -h, --help and -V.
#pragma once

#define GCZ_VERSION "1.0.0"

void help_print_short(void);
void help_print_long(void);
void help_print_version(void);

// The values of --codec, as "auto, snappy".
const char *help_codec_names(void);
