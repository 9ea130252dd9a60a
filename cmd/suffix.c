// The name of a file's archive, and back.
#include "cmd/suffix.h"

#include <string.h>
#include <strings.h>

#include "cmd/message.h"

static const char suffix[] = ".gcz";
enum {
    SUFFIX_LENGTH = sizeof suffix - 1
};

bool suffix_matches(const char *name) {
    const char *base = basename(name);
    size_t length = strlen(base);
    return length > SUFFIX_LENGTH && strcasecmp(base + length - SUFFIX_LENGTH, suffix) == 0;
}

char *suffix_add(const char *name) {
    char *longer;
    if (asprintf(&longer, "%s%s", name, suffix) >= 0)
        return longer;
    message_errno(name);
    return NULL;
}

char *suffix_remove(const char *name) {
    if (!suffix_matches(name)) {
        message_error(name, "unknown suffix, expected %s; name the output with -c or -o", suffix);
        return NULL;
    }
    char *stem = strndup(name, strlen(name) - SUFFIX_LENGTH);
    if (!stem)
        message_errno(name);
    return stem;
}
