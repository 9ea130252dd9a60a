// What removal.c shares with the rest of the module.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// False, after a message, if the file may be the only copy of something that the call was given.
bool removal_allows_replacing(const char *path);
