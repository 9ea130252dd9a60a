// Adds, removes and recognises the suffixes of archives.
#include "cmd/file/suffix.h"

#include <string.h>
#include <strings.h>

#include "cmd/messages/message.h"

static bool ends_in(const char *name, const char *suffix) {
    const char *base = basename(name);
    size_t length = strlen(base), suffix_length = strlen(suffix);
    return length > suffix_length && strcasecmp(base + length - suffix_length, suffix) == 0;
}

// Returns NULL if the name has none of the format's suffixes.
static const format_suffix *find_suffix(const char *name, format_id id) {
    const format_suffix *suffixes = formats[id].suffixes;
    for (size_t i = 0; i < SUFFIXES_MAX && suffixes[i].text; i++)
        if (ends_in(name, suffixes[i].text))
            return &suffixes[i];
    return NULL;
}

static format_hint hint_in_name(const char *name) {
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        if (find_suffix(name, id))
            return (format_hint){id, HINT_SUFFIX};
    return (format_hint){0};
}

bool suffix_matches(const char *name, const options *given) {
    return ends_in(name, given->suffix) || hint_in_name(name).origin != HINT_NONE;
}

bool suffix_marks_archive(const char *name, const options *given) {
    format_hint named = hint_in_name(name);
    bool is_asked_for = given->format_given && given->pipeline.format == named.format;
    return ends_in(name, given->suffix) ||
           (named.origin != HINT_NONE && (is_asked_for || !formats[named.format].is_opt_in));
}

bool suffix_selects(const char *name, const options *given) {
    if (!given->format_given)
        return suffix_marks_archive(name, given);
    return ends_in(name, given->suffix) || find_suffix(name, given->pipeline.format);
}

format_hint suffix_hint(const char *name, const options *given) {
    return given->format_given ? (format_hint){given->pipeline.format, HINT_OPTION}
                               : hint_in_name(name);
}

static char *replace_end(const char *name, const char *old_end, const char *new_end) {
    char *changed;
    if (asprintf(&changed, "%.*s%s", (int)(strlen(name) - strlen(old_end)), name, new_end) >= 0)
        return changed;
    message_errno(name);
    return NULL;
}

char *suffix_add(const char *name, const options *given) {
    return replace_end(name, "", given->suffix);
}

char *suffix_remove(const char *name, const options *given) {
    if (ends_in(name, given->suffix))
        return replace_end(name, given->suffix, "");
    format_hint named = hint_in_name(name);
    if (named.origin == HINT_NONE) {
        message_error(name, "unknown suffix, expected %s; name the output with -c or -o",
                      given->suffix);
        return NULL;
    }
    const format_suffix *suffix = find_suffix(name, named.format);
    return replace_end(name, suffix->text, suffix->restored);
}
