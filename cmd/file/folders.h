// -r: finds the files in folders.
#pragma once

#include "cmd/options/options.h"

// Replaces each folder among the files with what the mode can use from it, at any depth. The new
// list lasts as long as the process. Returns false, after a message, if it is not complete.
bool folders_expand(options *given);
