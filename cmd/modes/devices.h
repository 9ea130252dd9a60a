// --list-devices: what can do the work here, or why not.
#pragma once

#include "cmd/options/options.h"

typedef struct {
    char text[16];
} gpu_name;

// As --device takes it: "gpu:0".
gpu_name devices_gpu_name(int index);

void devices_list(const options *given);
