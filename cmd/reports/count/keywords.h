// Loads the list of --count-words.
#pragma once

#include "lib/private.h"

// Returns false after a message.
bool keywords_load(word_list *list, const char *path, bool fold);
