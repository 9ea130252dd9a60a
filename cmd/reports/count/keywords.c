// Reads the file of keywords, and reports what is wrong with it.
#include "cmd/reports/count/keywords.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/messages/message.h"
#include "lib/private.h"
#include "util/size.h"

// This holds the largest number of keywords, each of the greatest length.
#define LIST_SIZE_MAX MIB(32)

static bool accept(list_verdict verdict, const char *path) {
    size_t line = verdict.line;
    int shown = (int)MIN(verdict.word_size, 60);
    const char *word = (const char *)verdict.word;
    switch (verdict.fault) {
    case LIST_OK:
        break;
    case LIST_NO_MEMORY:
        return message_error(path, "out of memory");
    case LIST_EMPTY:
        return message_error(path, "has no keywords; put one on each line");
    case LIST_UTF16:
        return message_error(path, "is UTF-16; save it as UTF-8");
    case LIST_UTF32:
        return message_error(path, "is UTF-32; save it as UTF-8");
    case LIST_TOO_MANY:
        return message_error(path, "has more than %d keywords; split the list", KEYWORDS_MAX);
    case LIST_NOT_TEXT:
        return message_error(path, "line %zu has a zero byte; the list must be text", line);
    case LIST_LONG_KEYWORD:
        return message_error(path, "line %zu: a keyword has at most %d bytes", line,
                             KEYWORD_SIZE_MAX);
    case LIST_SPACE_IN_KEYWORD:
        return message_error(path, "line %zu: '%.*s' has a space; put one word on each line", line,
                             shown, word);
    case LIST_NOT_LETTERS:
        return message_error(path, "line %zu: '%.*s' cannot match, as --fold keeps only a to z",
                             line, shown, word);
    }
    return true;
}

static bool read_list(const char *path, uint8_t *text, size_t *size) {
    if (!*path)
        return message_error("--count-words", "needs the name of a file of keywords");
    int fd = open(path, O_RDONLY | O_NOCTTY);
    if (fd < 0)
        return message_errno(path);
    source from = source_from_fd(fd);
    failure result = source_read(&from, text, LIST_SIZE_MAX + 1, size);
    close(fd);
    if (result.code)
        return message_failure(path, message_cause(result).text, NULL);
    return *size <= LIST_SIZE_MAX ||
           message_error(path, "a list of keywords has at most %s; split it",
                         size_format(LIST_SIZE_MAX).text);
}

bool keywords_load(word_list *list, const char *path, bool fold) {
    uint8_t *text = malloc(LIST_SIZE_MAX + 1);
    if (!text)
        return message_errno(path);
    size_t size = 0;
    bool loaded =
        read_list(path, text, &size) && accept(word_list_parse(list, text, size, fold), path);
    free(text);
    return loaded;
}
