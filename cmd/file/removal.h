// What removal.c shares with the rest of the module.
#pragma once

#include <stdbool.h>

// False, after a message, if the file may be the only copy of something that the call was given.
bool removal_allows_replacing(const char *path);
