// A stand-in for libcuda with two GPUs, whose memory is the host's. It aborts on a call that CUDA would refuse.
//
// It runs no PTX. The kernel `increment` adds one to an int for each thread, `fault` loses the context, and any other
// does nothing. What it assembles, and each texture, is noted on standard error.
#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GPUS = 2, MEMORY = 1 << 26, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, ILLEGAL_ADDRESS = 700 };
enum { HOST = 1, DEVICE = 2, MANAGED = 3 };

typedef struct {
    int error;
    size_t used;
} Context;

typedef struct Block {
    char *start;
    size_t size;
    int kind;
    Context *owner;
    struct Block *next;
} Block;

static Context contexts[GPUS];
static _Thread_local Context *stack[8];
static _Thread_local int depth;
static Block *blocks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Context *current(void) {
    assert(depth > 0);
    return stack[depth - 1];
}

// Each stream and module is the address of its context.
#define ENTER(object) \
    assert((Context *)(object) == current()); \
    if (current()->error) return current()->error

static Block *find(const char *address) {
    pthread_mutex_lock(&lock);
    Block *block = blocks;
    while (block && (size_t)(address - block->start) >= block->size) block = block->next;
    pthread_mutex_unlock(&lock);
    return block;
}

static char *reach(char *address, size_t size) {
    Block *block = find(address);
    assert(block && address + size <= block->start + block->size);
    assert(block->kind != DEVICE || block->owner == current());
    return address;
}

static int note(char *start, size_t size, int kind) {
    Block *block = malloc(sizeof *block);
    pthread_mutex_lock(&lock);
    *block = (Block){start, size, kind, current(), blocks};
    blocks = block;
    current()->used += size;
    pthread_mutex_unlock(&lock);
    return 0;
}

static int allocate(char **start, size_t size, int kind) {
    ENTER(current());
    if (current()->used + size > MEMORY) return OUT_OF_MEMORY;
    return note(*start = aligned_alloc(512, (size + 511) / 512 * 512), size, kind);
}

static int release(char *start) {
    Block *block = find(start);
    pthread_mutex_lock(&lock);
    block->owner->used -= block->size, block->size = 0;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuDeviceGetCount(int *count) { return *count = GPUS, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int) { return snprintf(name, size, "Mock"), 0; }
int cuDeviceTotalMem_v2(size_t *size, int) { return *size = MEMORY, 0; }
int cuMemGetInfo_v2(size_t *left, size_t *all) { return *all = MEMORY, *left = MEMORY - current()->used, 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { BUS = 33, MAJOR = 75, MINOR = 76 };
    return *value = attribute == BUS ? device : attribute == MAJOR ? 9 : attribute != MINOR, 0;
}

int cuDevicePrimaryCtxRetain(Context **context, int device) { return *context = &contexts[device], 0; }
int cuCtxPushCurrent_v2(Context *context) { return stack[depth++] = context, 0; }
int cuCtxPopCurrent_v2(void *) { return depth--, 0; }

int cuMemAlloc_v2(char **start, size_t size) { return allocate(start, size, DEVICE); }
int cuMemAllocManaged(char **start, size_t size, unsigned) { return allocate(start, size, MANAGED); }
int cuMemHostAlloc(char **start, size_t size, unsigned) { return allocate(start, size, HOST); }
int cuMemHostRegister_v2(char *start, size_t size, unsigned) { return note(start, size, HOST); }
int cuMemHostGetDevicePointer_v2(char **address, char *start, unsigned) { return *address = reach(start, 1), 0; }
int cuMemFree_v2(char *start) { return release(start); }
int cuMemFreeHost(char *start) { return release(start); }

int cuMemPrefetchAsync(char *start, size_t size, int, void *stream) {
    ENTER(stream);
    return find(reach(start, size))->kind == MANAGED ? 0 : INVALID_VALUE;
}

int cuMemAdvise(char *start, size_t size, int, int) {
    return find(reach(start, size))->kind == MANAGED ? 0 : INVALID_VALUE;
}

int cuMemsetD32Async(char *start, uint32_t word, size_t count, void *stream) {
    ENTER(stream);
    uint32_t *words = (uint32_t *)reach(start, count * sizeof word);
    while (count) words[--count] = word;
    return 0;
}

int cuPointerGetAttribute(uint64_t *value, int attribute, char *address) {
    enum { MEMORY_TYPE = 2, DEVICE_POINTER = 3 };
    Block *block = find(address);
    if (!block) return INVALID_VALUE;
    *value = attribute == MEMORY_TYPE ? block->kind : attribute == DEVICE_POINTER ? (uint64_t)address : (uint64_t)block;
    return 0;
}

int cuStreamCreate(void **stream, unsigned) { return *stream = current(), current()->error; }
int cuStreamDestroy_v2(void *) { return 0; }
int cuStreamQuery(Context *stream) { return stream->error; }

// Like a GPU, it takes the command and never gets to it after a fault.
int cuStreamWriteValue32_v2(Context *stream, char *word, uint32_t value, unsigned) {
    if (!stream->error) __atomic_store_n((uint32_t *)reach(word, sizeof value), value, __ATOMIC_RELEASE);
    return 0;
}

int cuMemcpyHtoDAsync_v2(char *to, char *from, size_t size, void *stream) {
    ENTER(stream);
    return memcpy(reach(to, size), from, size), 0;
}

int cuMemcpyDtoHAsync_v2(char *to, char *from, size_t size, void *stream) {
    ENTER(stream);
    return memcpy(to, reach(from, size), size), 0;
}

typedef struct {
    size_t x, y, z, level, kind;
    char *host, *device;
    void *array, *reserved;
    size_t pitch, height;
} Side;

static char *row_of(const Side *side, size_t row, size_t size) {
    return (int)side->kind == HOST ? side->host + row * side->pitch : reach(side->device + row * side->pitch, size);
}

int cuMemcpy3DAsync_v2(const Side *sides, void *stream) {
    ENTER(stream);
    const size_t *extent = (const size_t *)(sides + 2);
    assert(extent[2] == 1);
    for (size_t row = 0; row < extent[1]; row++)
        memcpy(row_of(sides + 1, row, extent[0]), row_of(sides, row, extent[0]), extent[0]);
    return 0;
}

typedef struct {
    uint64_t kind;
    char *pixels;
    unsigned format, channels;
    size_t width, height, pitch;
} Resource;

int cuTexObjectCreate(uint64_t *texture, const Resource *image, void *, void *) {
    reach(image->pixels, image->height * image->pitch);
    assert((uint64_t)image->pixels % 512 == 0 && image->pitch % 32 == 0);
    fprintf(stderr, "texture of %zu by %zu\n", image->width, image->height);
    return *texture = 1, 0;
}

int cuTexObjectDestroy(uint64_t) { return 0; }

int cuLinkCreate_v2(unsigned count, const int *options, const size_t *values, void **) {
    enum { LEVEL = 7 };
    for (unsigned index = 0; index < count; index++)
        if (options[index] == LEVEL) fprintf(stderr, "assembling at level %zu\n", values[index]);
    return current()->error;
}

int cuLinkAddData_v2(void *) { return 0; }
int cuLinkComplete(void *, const char **code, size_t *size) { return *code = "machine code", *size = 13, 0; }
int cuLinkDestroy(void *) { return 0; }

int cuModuleLoadData(void **module, const char *code) {
    assert(strcmp(code, "machine code") == 0);
    return *module = current(), current()->error;
}

int cuModuleUnload(void *) { return 0; }
int cuFuncGetAttribute(int *value, int, void *) { return *value = 42, 0; }

typedef struct {
    void *module;
    char *name;
} Function;

int cuModuleGetFunction(Function **function, void *module, const char *name) {
    *function = malloc(sizeof **function);
    return **function = (Function){module, strdup(name)}, 0;
}

int cuLaunchKernel(Function *function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned, void *stream, char ***parameters, void *) {
    assert(function->module == stream);
    ENTER(stream);
    if (strcmp(function->name, "cl_fault") == 0) current()->error = ILLEGAL_ADDRESS;
    for (size_t id = 0; strcmp(function->name, "cl_increment") == 0 && id < blocks * threads; id++)
        ++*(int *)reach(*parameters[1] + id * sizeof(int), sizeof(int));
    return 0;
}
