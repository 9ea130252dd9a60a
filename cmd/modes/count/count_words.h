// --count-words.
#pragma once

#include "cmd/options/options.h"

bool count_words(const options *given);
