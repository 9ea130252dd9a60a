// Writes flat JSON objects, one to a line.
#include "cmd/json.h"

#include <inttypes.h>
#include <math.h>

#include "cmd/utf8.h"
#include "util/portable.h"

static void put_string(FILE *to, const char *text) {
    fputc('"', to);
    while (*text) {
        size_t length = utf8_length(text);
        unsigned char first = (unsigned char)*text;
        if (length == 0)
            fputs("\\ufffd", to);
        else if (first == '"' || first == '\\')
            fprintf(to, "\\%c", first);
        else if (first < ' ' || first == 0x7F)
            fprintf(to, "\\u%04x", first);
        else
            fwrite(text, 1, length, to);
        text += MAX(length, 1);
    }
    fputc('"', to);
}

static void put_key(json_object *object, const char *key) {
    if (object->has_members)
        fputc(',', object->to);
    object->has_members = true;
    put_string(object->to, key);
    fputc(':', object->to);
}

json_object json_begin(FILE *to) {
    fputc('{', to);
    return (json_object){.to = to};
}

void json_end(json_object *object) {
    fputs("}\n", object->to);
}

void json_text(json_object *object, const char *key, const char *value) {
    put_key(object, key);
    put_string(object->to, value);
}

void json_texts(json_object *object, const char *key, const char *const *values, size_t count) {
    put_key(object, key);
    fputc('[', object->to);
    for (size_t i = 0; i < count; i++) {
        if (i)
            fputc(',', object->to);
        put_string(object->to, values[i]);
    }
    fputc(']', object->to);
}

void json_integer(json_object *object, const char *key, uint64_t value) {
    put_key(object, key);
    fprintf(object->to, "%" PRIu64, value);
}

void json_number(json_object *object, const char *key, double value) {
    put_key(object, key);
    if (isfinite(value))
        fprintf(object->to, "%.6g", value);
    else
        fputs("null", object->to);
}

void json_bool(json_object *object, const char *key, bool value) {
    put_key(object, key);
    fputs(value ? "true" : "false", object->to);
}
