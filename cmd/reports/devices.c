// --list-devices: lists the CPU and the GPUs, and says why a GPU cannot be used.
#include "cmd/reports/internal.h"

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "util/cpu.h"
#include "util/size.h"

// `description` is NULL if the device could not be queried.
static void print_device(const char *device, const char *description, failure obstacle, bool json) {
    if (!json) {
        printf("%-7s%s", device, description ? description : "");
        if (obstacle.code)
            printf("%snot usable: %s", description ? "; " : "", message_cause(obstacle).text);
        putchar('\n');
        return;
    }
    json_object line = json_begin(stdout);
    json_text(&line, "device", device);
    json_bool(&line, "usable", !obstacle.code);
    if (description)
        json_text(&line, "description", description);
    if (obstacle.code)
        json_text(&line, "reason", message_cause(obstacle).text);
    json_end(&line);
}

static void list_gpu(int index, bool json) {
    gpu_info info;
    failure obstacle = gpu_describe(index, &info);
    if (obstacle.code) {
        print_device(options_gpu_name(index).text, NULL, obstacle, json);
        return;
    }
    char description[sizeof info.name + 64];
    snprintf(description, sizeof description, "%s, %s, compute capability %d.%d", info.name,
             size_format(info.memory).text, info.major, info.minor);
    obstacle.code = info.supported ? STATUS_OK : STATUS_GPU_UNSUPPORTED;
    print_device(options_gpu_name(index).text, description, obstacle, json);
}

void list_devices(const options *given) {
    char description[32];
    unsigned cores = cpu_usable_cores();
    snprintf(description, sizeof description, "%u core%s", cores, cores == 1 ? "" : "s");
    print_device("cpu", description, (failure){0}, given->json);
    int count = 0;
    failure obstacle = gpu_count(&count);
    if (obstacle.code)
        print_device("gpu", NULL, obstacle, given->json);
    for (int index = 0; index < count && !obstacle.code; index++)
        list_gpu(index, given->json);
}
