// Parses and formats counts and sizes.
#include "util/size.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char units[] = "KMGTPE";

// Returns what follows the number, or NULL. strtoull() alone would accept blanks and a sign.
static const char *parse_digits(const char *text, uint64_t *value) {
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *value = strtoull(text, &rest, 10);
    return errno ? NULL : rest;
}

bool count_parse(const char *text, uint64_t *count) {
    const char *rest = parse_digits(text, count);
    return rest && !*rest;
}

bool size_parse(const char *text, uint64_t *size) {
    const char *rest = parse_digits(text, size);
    if (!rest)
        return false;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        if (__builtin_mul_overflow(*size, UINT64_C(1024) << 10 * (unit - units), size))
            return false;
        rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
    }
    return !*rest || strcasecmp(rest, "B") == 0;
}

size_text size_format(uint64_t size) {
    size_text formatted;
    if (size < 1024) {
        snprintf(formatted.text, sizeof formatted.text, "%u B", (unsigned)size);
        return formatted;
    }
    int power = (63 - __builtin_clzll(size)) / 10;
    uint64_t unit = UINT64_C(1) << 10 * power;
    snprintf(formatted.text, sizeof formatted.text, "%.*f %ciB", size % unit ? 1 : 0,
             (double)size / (double)unit, units[power - 1]);
    return formatted;
}
