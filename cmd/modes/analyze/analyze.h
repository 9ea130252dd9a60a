// --analyze: says what each file holds, and which codec suits it.
#pragma once

#include "cmd/options/options.h"

bool analyze_files(const options *given);
