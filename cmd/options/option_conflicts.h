// Whether the options go together. Each returns false after a message.
#pragma once

#include "cmd/options/options.h"

bool options_suit_mode(const options *parsed);
bool options_suit_format(const options *parsed);
