// Adds, removes and recognises the suffixes of archives.
#include "cmd/file/suffix.h"

#include <string.h>

#include "cmd/messages/message.h"

bool suffix_matches(const char *name, const options *given) {
    return name_ends_in(name, given->suffix) || format_hint_in_name(name).origin != HINT_NONE;
}

bool suffix_marks_archive(const char *name, const options *given) {
    format_hint named = format_hint_in_name(name);
    bool is_asked_for = given->format_given && given->pipeline.format == named.format;
    return name_ends_in(name, given->suffix) ||
           (named.origin != HINT_NONE && (is_asked_for || !formats[named.format].is_opt_in));
}

bool suffix_selects(const char *name, const options *given) {
    if (!given->format_given)
        return suffix_marks_archive(name, given);
    return name_ends_in(name, given->suffix) || format_find_suffix(name, given->pipeline.format);
}

format_hint suffix_hint(const char *name, const options *given) {
    return context_hint(given->context, name);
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
    if (name_ends_in(name, given->suffix))
        return replace_end(name, given->suffix, "");
    format_hint named = format_hint_in_name(name);
    if (named.origin == HINT_NONE) {
        message_error(name, "unknown suffix, expected %s; name the output with -c or -o",
                      given->suffix);
        return NULL;
    }
    const format_suffix *suffix = format_find_suffix(name, named.format);
    return replace_end(name, suffix->text, suffix->restored);
}
