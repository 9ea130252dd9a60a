// Adds, removes and recognises the suffixes of archives.
#include "cmd/file/suffix.h"

#include <string.h>

#include "cmd/messages/message.h"
#include "util/name.h"

typedef struct {
    const char *text; // NULL if none was found
    const char *format;
} known_suffix;

// With a `format`, the suffixes of the others do not count.
static known_suffix find_suffix(const char *name, const char *format) {
    known_suffix found;
    for (size_t i = 0; (found.text = gcz_suffix(i, &found.format)); i++)
        if (name_ends_in(name, found.text) && (!format || strcmp(format, found.format) == 0))
            break;
    return found;
}

const char *suffix_format(const char *name) {
    known_suffix found = find_suffix(name, NULL);
    return found.text ? found.format : NULL;
}

bool suffix_matches(const char *name, const options *given) {
    return name_ends_in(name, given->suffix) || find_suffix(name, NULL).text;
}

bool suffix_marks_archive(const char *name, const options *given) {
    known_suffix found = find_suffix(name, NULL);
    bool wants_zstd = given->format && strcmp(given->format, "zstd") == 0;
    return name_ends_in(name, given->suffix) ||
           (found.text && (wants_zstd || strcmp(found.format, "zstd") != 0));
}

bool suffix_selects(const char *name, const options *given) {
    if (!given->format)
        return suffix_marks_archive(name, given);
    return name_ends_in(name, given->suffix) || find_suffix(name, given->format).text;
}

void suffix_check_output(const options *given) {
    if (given->mode != MODE_COMPRESS || !given->output || given->format ||
        name_ends_in(given->output, given->suffix))
        return;
    known_suffix found = find_suffix(given->output, NULL);
    if (found.text && strcmp(found.format, "gcz") != 0)
        message_warning(given->output, "written in the gcz format; for %s, use --format=%s",
                        found.text, found.format);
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
    const char *suffix = find_suffix(name, NULL).text;
    if (!suffix) {
        message_error(name, "unknown suffix, expected %s; name the output with -c or -o",
                      given->suffix);
        return NULL;
    }
    bool stands_for_tar = strcmp(suffix, ".tgz") == 0 || strcmp(suffix, ".tzst") == 0;
    return replace_end(name, suffix, stands_for_tar ? ".tar" : "");
}
