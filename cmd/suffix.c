// The name of a file's archive, and back.
#include "cmd/suffix.h"

#include <string.h>
#include <strings.h>

#include "cmd/message.h"

static bool ends_in(const char *name, const char *suffix) {
    const char *base = basename(name);
    size_t length = strlen(base), suffix_length = strlen(suffix);
    return length > suffix_length && strcasecmp(base + length - suffix_length, suffix) == 0;
}

bool suffix_matches(const char *name, const char *suffix) {
    return ends_in(name, suffix) || ends_in(name, SUFFIX_DEFAULT);
}

char *suffix_add(const char *name, const char *suffix) {
    char *longer;
    if (asprintf(&longer, "%s%s", name, suffix) >= 0)
        return longer;
    message_errno(name);
    return NULL;
}

char *suffix_remove(const char *name, const char *suffix) {
    if (!suffix_matches(name, suffix)) {
        message_error(name, "unknown suffix, expected %s; name the output with -c or -o", suffix);
        return NULL;
    }
    const char *found = ends_in(name, suffix) ? suffix : SUFFIX_DEFAULT;
    char *stem = strndup(name, strlen(name) - strlen(found));
    if (!stem)
        message_errno(name);
    return stem;
}
