// The modes of gcz. Each goes on after a bad file, and returns true only if every file succeeded.
// The pipeline's threads may still be running afterwards, so the process must end with _exit().
#pragma once

#include "cmd/options/options.h"

bool code_files(const options *given);       // -z, -d and -t
bool list_files(const options *given);       // -l
bool analyze_files(const options *given);    // --analyze
bool count_words(const options *given);      // --count-words
bool benchmark_files(const options *chosen); // -b
void list_devices(const options *given);     // --list-devices
