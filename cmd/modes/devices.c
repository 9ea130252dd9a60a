// --list-devices: lists the CPU and the GPUs, and says why a GPU cannot be used.
#include "cmd/modes/modes.h"

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "util/cpu.h"
#include "util/size.h"

// `description` is NULL if the device could not be queried.
static void print_text(const char *device, const char *description, failure obstacle) {
    printf("%-7s%s", device, description ? description : "");
    if (obstacle.code != STATUS_OK)
        printf("%snot usable: %s", description ? "; " : "", message_cause(obstacle).text);
    putchar('\n');
}

static void print_json(const char *device, const char *description, failure obstacle) {
    json_object line = json_begin(stdout);
    json_text(&line, "device", device);
    json_bool(&line, "usable", obstacle.code == STATUS_OK);
    if (description)
        json_text(&line, "description", description);
    if (obstacle.code != STATUS_OK)
        json_text(&line, "reason", message_cause(obstacle).text);
    json_end(&line);
}

typedef void device_printer(const char *device, const char *description, failure obstacle);

static void list_cpu(device_printer *print) {
    char description[32];
    unsigned cores = cpu_usable_cores();
    snprintf(description, sizeof description, "%u core%s", cores, cores == 1 ? "" : "s");
    print("cpu", description, (failure){.code = STATUS_OK});
}

static void list_gpu(device_printer *print, int index) {
    gpu_info info;
    failure obstacle = gpu_describe(index, &info);
    if (obstacle.code != STATUS_OK) {
        print(options_gpu_name(index).text, NULL, obstacle);
        return;
    }
    char description[sizeof info.name + 64];
    snprintf(description, sizeof description, "%s, %s, compute capability %d.%d", info.name,
             size_format(info.memory).text, info.major, info.minor);
    obstacle.code = info.supported ? STATUS_OK : STATUS_GPU_UNSUPPORTED;
    print(options_gpu_name(index).text, description, obstacle);
}

void list_devices(const options *given) {
    device_printer *print = given->json ? print_json : print_text;
    list_cpu(print);
    int count = 0;
    failure obstacle = gpu_count(&count);
    if (obstacle.code != STATUS_OK)
        print("gpu", NULL, obstacle);
    else
        for (int index = 0; index < count; index++)
            list_gpu(print, index);
}
