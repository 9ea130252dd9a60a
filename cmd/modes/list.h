// -l: what archives hold, from their headers alone wherever those tell.
#pragma once

#include "cmd/options/options.h"

// True if every file could be listed.
bool list_files(const options *given);
