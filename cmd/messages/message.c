// Prints errors, warnings, notes and the status line on standard error.
#include "cmd/messages/message.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "cmd/messages/utf8.h"
#include "util/descriptor.h"

static int current_verbosity;
// The width of the status line that is showing. The lock of stderr guards it, but it is atomic too,
// because ThreadSanitizer cannot see that lock.
static _Atomic int status_width;

void message_set_verbosity(int verbosity) {
    current_verbosity = verbosity;
}

// Terminals also obey the C1 controls, U+0080 to U+009F.
static bool is_control(const unsigned char *character) {
    return character[0] < ' ' || character[0] == 0x7F ||
           (character[0] == 0xC2 && character[1] < 0xA0);
}

void message_put_escaped(FILE *to, const char *text) {
    while (*text) {
        size_t length = utf8_length(text);
        if (length && !is_control((const unsigned char *)text)) {
            fwrite(text, 1, length, to);
            text += length;
        } else if (*text == '\n' || *text == '\t') {
            fputs(*text++ == '\n' ? "\\n" : "\\t", to);
        } else {
            fprintf(to, "\\x%02x", (unsigned char)*text++);
        }
    }
}

// The old line is overwritten with blanks, which works on any terminal, unlike an escape sequence.
void message_status(const char *text) {
    flockfile(stderr);
    if (*text)
        fprintf(stderr, "\r%-*s", status_width, text);
    else if (status_width)
        fprintf(stderr, "\r%*s\r", status_width, "");
    status_width = (int)strlen(text);
    fflush(stderr);
    funlockfile(stderr);
}

bool message_print(int least_verbosity, const char *name, const char *format, ...) {
    if (current_verbosity < least_verbosity)
        return false;
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    message_status("");
    fputs("gcz: ", stderr);
    if (name) {
        message_put_escaped(stderr, name);
        fputs(": ", stderr);
    }
    message_put_escaped(stderr, text);
    fputc('\n', stderr);
    funlockfile(stderr);
    return false;
}

bool message_errno(const char *name) {
    return message_error(name, "%s", strerror(errno));
}

bool message_write_failed(const char *name) {
    const char *remedy = descriptor_write_remedy(errno);
    return message_error(name, "cannot write: %s%s%s", strerror(errno), remedy ? "; " : "",
                         remedy ? remedy : "");
}

bool message_failure(const char *name, const char *cause, const char *remedy) {
    return remedy ? message_error(name, "%s; %s", cause, remedy) : message_error(name, "%s", cause);
}
