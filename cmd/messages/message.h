// Lines for the user on standard error: "gcz: NAME: cause". Any thread may print one.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define STDIN_NAME "(stdin)"
#define STDOUT_NAME "(stdout)"

void message_set_verbosity(int verbosity);

// `name` may be NULL. Control characters are escaped, in the name and in the text.
// It returns false, for the caller of message_error() to pass on.
PRINTF_LIKE(3) bool message_print(int least_verbosity, const char *name, const char *format, ...);

// -q hides warnings, and a second -q errors too. Notes need -v.
#define message_error(...) message_print(-1, __VA_ARGS__)
#define message_warning(...) message_print(0, __VA_ARGS__)
#define message_note(...) message_print(1, __VA_ARGS__)

// Shows a line that the next one, or a message, overwrites. An empty text erases it.
void message_status(const char *text);

// An error that gives errno's text.
bool message_errno(const char *name);

// The same, for a write that failed.
bool message_write_failed(const char *name);

// An error that gives the cause, and the remedy unless that is NULL.
bool message_failure(const char *name, const char *cause, const char *remedy);

// Writes `text` with its control characters escaped, for names in tables.
void message_put_escaped(FILE *to, const char *text);
