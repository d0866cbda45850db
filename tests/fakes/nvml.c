/* A stand-in for libnvidia-ml.so.1. nvml.py builds it and writes its scenario.
 *
 * The scenario is the file named in NVML_STAND_IN_SCENARIO, read again at every init.
 * A line is "key value"; after a "gpu" line, keys describe that GPU. "error CALL CODE"
 * makes a call fail. -DOLD_DRIVER leaves out the symbols that a 470 driver lacks.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef unsigned long long u64;

enum {
    CRASH = -2,
    HANG = -1,
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
    VERSION_MISMATCH = 25,
};
enum { COMPUTE = 1, GRAPHICS = 2 };

typedef struct { u64 total, free, used; } Memory;
typedef struct { unsigned version; u64 total, reserved, free, used; } MemoryV2;
typedef struct { unsigned gpu, memory; } Utilization;
typedef struct { unsigned version, sensor; int celsius; } Temperature;
typedef struct { unsigned pid; u64 memory; unsigned gpu_instance, compute_instance; } Process;

/* A GPU, or the system: the scenario's lines that describe it. */
typedef struct { char **lines; unsigned count; } Section;

static Section *sections; /* the system, then each GPU */
static unsigned section_count;

#define SYSTEM (section_count ? sections : NULL)
#define CHECK(section, call) \
    do { int code = fault(section, call); if (code) return code; } while (0)

static const char *after(const char *line, const char *key) {
    size_t length = strlen(key);
    return !strncmp(line, key, length) && line[length] == ' ' ? line + length + 1 : NULL;
}

static const char *text(const Section *section, const char *key) {
    for (unsigned i = 0; i < section->count; i++) {
        const char *value = after(section->lines[i], key);
        if (value) return value;
    }
    return "";
}

static u64 number(const Section *section, const char *key) {
    return strtoull(text(section, key), NULL, 10);
}

static int fault(const Section *section, const char *call) {
    if (!section) return UNINITIALIZED;
    char key[64];
    snprintf(key, sizeof key, "error %s", call);
    int code = atoi(text(section, key));
    if (code == HANG) sleep(600); /* not for ever, in case a killed test leaves us behind */
    if (code == HANG || code == CRASH) raise(SIGKILL);
    return code;
}

static int copy_text(const Section *section, const char *key, char *buffer, unsigned size) {
    CHECK(section, key);
    if (strlen(text(section, key)) >= size) return INSUFFICIENT_SIZE;
    strcpy(buffer, text(section, key));
    return SUCCESS;
}

static void add_section(void) {
    sections = realloc(sections, (section_count + 1) * sizeof *sections);
    sections[section_count++] = (Section){NULL, 0};
}

int nvmlInitWithFlags(unsigned flags) {
    /* The last scenario is not freed: handles into it stay valid, as the real ones do. */
    sections = NULL;
    section_count = 0;
    const char *path = getenv("NVML_STAND_IN_SCENARIO");
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file) return DRIVER_NOT_LOADED;
    add_section();
    char line[1024];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (!strcmp(line, "gpu")) add_section();
        Section *last = &sections[section_count - 1];
        last->lines = realloc(last->lines, (last->count + 1) * sizeof *last->lines);
        last->lines[last->count++] = strdup(line);
    }
    fclose(file);
    int code = fault(SYSTEM, "init");
    if (code) section_count = 0;
    return code;
}

int nvmlInit_v2(void) { return nvmlInitWithFlags(0); }

int nvmlShutdown(void) { return SYSTEM ? SUCCESS : UNINITIALIZED; }

const char *nvmlErrorString(int code) { return "Stand-in error"; }

int nvmlSystemGetDriverVersion(char *buffer, unsigned size) {
    return copy_text(SYSTEM, "driver_version", buffer, size);
}

int nvmlSystemGetCudaDriverVersion(int *version) {
    CHECK(SYSTEM, "cuda_version");
    *version = number(SYSTEM, "cuda_version");
    return SUCCESS;
}

int nvmlSystemGetCudaDriverVersion_v2(int *version) {
    return nvmlSystemGetCudaDriverVersion(version);
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    CHECK(SYSTEM, "count");
    *count = section_count - 1;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Section **gpu) {
    if (!SYSTEM) return UNINITIALIZED;
    if (index >= section_count - 1) return INVALID_ARGUMENT;
    CHECK(&sections[index + 1], "handle");
    *gpu = &sections[index + 1];
    return SUCCESS;
}

int nvmlDeviceGetName(Section *gpu, char *buffer, unsigned size) {
    return copy_text(gpu, "name", buffer, size);
}

int nvmlDeviceGetUUID(Section *gpu, char *buffer, unsigned size) {
    return copy_text(gpu, "uuid", buffer, size);
}

int nvmlDeviceGetCudaComputeCapability(Section *gpu, int *major, int *minor) {
    CHECK(gpu, "compute_capability");
    sscanf(text(gpu, "compute_capability"), "%d.%d", major, minor);
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(Section *gpu, Memory *memory) {
    CHECK(gpu, "memory");
    memory->total = number(gpu, "memory_total");
    memory->used = number(gpu, "memory_used") + number(gpu, "memory_reserved");
    memory->free = memory->total - memory->used;
    return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(Section *gpu, Utilization *rates) {
    CHECK(gpu, "utilization");
    *rates = (Utilization){number(gpu, "utilization"), 0};
    return SUCCESS;
}

int nvmlDeviceGetTemperature(Section *gpu, unsigned sensor, unsigned *celsius) {
    CHECK(gpu, "temperature");
    CHECK(gpu, "temperature_old");
    *celsius = number(gpu, "temperature");
    return SUCCESS;
}

int nvmlDeviceGetPowerUsage(Section *gpu, unsigned *milliwatts) {
    CHECK(gpu, "power");
    *milliwatts = number(gpu, "power");
    return SUCCESS;
}

static int list_processes(Section *gpu, unsigned wanted, unsigned *count, Process *processes) {
    CHECK(gpu, "processes");
    CHECK(gpu, wanted == COMPUTE ? "compute_processes" : "graphics_processes");
    unsigned room = processes ? *count : 0;
    *count = 0;
    for (unsigned i = 0; i < gpu->count; i++) {
        Process process = {0, 0, -1, -1}; /* all ones: not in a MIG instance */
        unsigned kinds;
        if (sscanf(gpu->lines[i], "process %u %u %llu", &kinds, &process.pid, &process.memory) != 3)
            continue;
        if (!(kinds & wanted)) continue;
        if (*count < room) processes[*count] = process;
        ++*count;
    }
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(Section *gpu, unsigned *count, Process *processes) {
    return list_processes(gpu, COMPUTE, count, processes);
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(Section *gpu, unsigned *count, Process *processes) {
    return list_processes(gpu, GRAPHICS, count, processes);
}

#ifndef OLD_DRIVER

/* How NVML numbers the versions of a struct. */
#define VERSION_OF(type, version) (sizeof(type) | (version) << 24)

int nvmlDeviceGetMemoryInfo_v2(Section *gpu, MemoryV2 *memory) {
    CHECK(gpu, "memory");
    CHECK(gpu, "memory_v2");
    if (memory->version != VERSION_OF(MemoryV2, 2)) return VERSION_MISMATCH;
    memory->total = number(gpu, "memory_total");
    memory->reserved = number(gpu, "memory_reserved");
    memory->used = number(gpu, "memory_used");
    memory->free = memory->total - memory->reserved - memory->used;
    return SUCCESS;
}

int nvmlDeviceGetTemperatureV(Section *gpu, Temperature *temperature) {
    CHECK(gpu, "temperature");
    if (temperature->version != VERSION_OF(Temperature, 1)) return VERSION_MISMATCH;
    temperature->celsius = number(gpu, "temperature");
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(Section *gpu, unsigned *count, Process *processes) {
    return list_processes(gpu, COMPUTE, count, processes);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(Section *gpu, unsigned *count, Process *processes) {
    return list_processes(gpu, GRAPHICS, count, processes);
}

#endif
