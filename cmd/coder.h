// -z, -d and -t.
#pragma once

#include "cmd/options/options.h"

// Goes on after a bad file, and returns true only if every file succeeded. The library's threads
// may still be running afterwards, so the process must end with _exit().
bool code_files(const options *given);
