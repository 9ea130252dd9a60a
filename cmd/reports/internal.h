// What the reports share. A function that returns false has printed a message.
#pragma once

#include "cmd/file/file.h"
#include "lib/private.h"

bool list_files(const options *given);       // -l
bool analyze_files(const options *given);    // --analyze
bool count_words(const options *given);      // --count-words
bool benchmark_files(const options *chosen); // -b
void list_devices(const options *given);     // --list-devices
void help_print_short(void);
void help_print_long(void);
void help_print_version(void);

// reports.c

// The library's options, with the defaults filled in.
pipeline_config reports_config(const options *given);

bool reports_fail(const options *given, const char *name, failure what);

// Call source_release() before the input is closed.
source reports_source(const input_file *input);

// Sends what a file holds, whether plain or compressed, where `work` says: to its sink, or to its
// inspector. The rest of the job is filled in here. It returns when that is done.
bool reports_read(pipeline *engine, const char *path, const options *given, job work);
