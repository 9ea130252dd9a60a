// Writes JSON objects, one to a line.
#include "cmd/messages/json.h"

#include <inttypes.h>
#include <math.h>

#include "cmd/messages/utf8.h"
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

static void separate(json_object *object) {
    if (object->has_members)
        fputc(',', object->to);
    object->has_members = true;
}

static void put_key(json_object *object, const char *key) {
    separate(object);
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

json_object json_begin_list(json_object *object, const char *key) {
    put_key(object, key);
    fputc('[', object->to);
    return (json_object){.to = object->to};
}

void json_end_list(json_object *list) {
    fputc(']', list->to);
}

json_object json_begin_item(json_object *list) {
    separate(list);
    return json_begin(list->to);
}

void json_end_item(json_object *item) {
    fputc('}', item->to);
}

void json_text(json_object *object, const char *key, const char *value) {
    put_key(object, key);
    put_string(object->to, value);
}

void json_texts(json_object *object, const char *key, const char *const *values, size_t count) {
    json_object list = json_begin_list(object, key);
    for (size_t i = 0; i < count; i++) {
        separate(&list);
        put_string(list.to, values[i]);
    }
    json_end_list(&list);
}

void json_integer(json_object *object, const char *key, uint64_t value) {
    put_key(object, key);
    fprintf(object->to, "%" PRIu64, value);
}

void json_integers(json_object *object, const char *key, const uint64_t *values, size_t count) {
    json_object list = json_begin_list(object, key);
    for (size_t i = 0; i < count; i++) {
        separate(&list);
        fprintf(list.to, "%" PRIu64, values[i]);
    }
    json_end_list(&list);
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
