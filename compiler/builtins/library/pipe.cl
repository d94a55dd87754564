// Pipes. Clang turns their builtins into calls of these unmangled names, with the packet type's size and alignment.
// Built for each pointer width.
#include "handles.h"

// The layout of `cruller_program::pipe::Header`.
typedef struct {
    int available;    // the packets that this end may still reserve
    uint next;        // where its next reservation starts, modulo the capacity
    uint open;        // its reservations that are not committed
    uint unpublished; // the packets that it has reserved, and that the other end has not been told of
} End;

typedef struct {
    uint packet_size, capacity;
    End ends[2];
} __attribute__((aligned(128))) Pipe;

typedef enum { READER, WRITER } Side;

// A reservation is the index of its first packet. No work-item ever waits for another.
HELPER bool take(global int *available, uint count) {
    // The lanes of a vector would make each other repeat a compare-and-swap.
    if (count == 1) return take_one(available);
    int seen = LOAD(*available);
    while (seen >= (int)count)
        if (replace(available, &seen, seen - count)) return true;
    return false;
}

HELPER Handle reserve(global Pipe *p, Side side, uint count) {
    global End *end = &p->ends[side];
    uint capacity = p->capacity;
    if (count - 1 >= capacity || !take(&end->available, count)) return NO_HANDLE;
    UPDATE(fetch_add, end->open, 1);
    uint first = UPDATE(fetch_add, end->next, count) % capacity;
    if (first + count >= capacity) UPDATE(fetch_sub, end->next, capacity);
    UPDATE(fetch_add, end->unpublished, count);
    return first;
}

// Commits come in any order, so the other end hears of packets only at a moment when no reservation is open.
HELPER void commit(global Pipe *p, Side side, Handle id) {
    global End *end = &p->ends[side];
    if (id == NO_HANDLE || UPDATE(fetch_sub, end->open, 1) != 1) return;
    do {
        uint count = UPDATE(exchange_n, end->unpublished, 0);
        if (LOAD(end->open) == 0) {
            UPDATE(fetch_add, p->ends[!side].available, count);
            return;
        }
        // Whoever has opened one meanwhile publishes these too, unless it has closed again already.
        UPDATE(fetch_add, end->unpublished, count);
    } while (LOAD(end->open) == 0);
}

// Clang takes a copy's alignment from the types of its pointers.
HELPER void copy(generic void *to, const generic void *from, uint size, uint align) {
    if (align % 4 == 0)
        __builtin_memcpy((generic uint *)to, (const generic uint *)from, size);
    else
        __builtin_memcpy(to, from, size);
}

HELPER int transfer(global Pipe *p, Side side, Handle id, uint index, generic void *own, uint size, uint align) {
    uint capacity = p->capacity, place = (uint)id + index;
    if (id >= capacity || index >= capacity || size > p->packet_size) return -1;
    global char *packet = (global char *)(p + 1) + (size_t)(place < capacity ? place : place - capacity) * size;
    if (side == READER)
        copy(own, packet, size, align);
    else
        copy(packet, own, size, align);
    return 0;
}

HELPER CONVERGENT void wait_for_work_group(void) {
    __cruller_device_fence(CLK_GLOBAL_MEM_FENCE);
    __cruller_barrier(CLK_GLOBAL_MEM_FENCE);
}

HELPER CONVERGENT void wait_for_sub_group(void) {
    __cruller_device_fence(CLK_GLOBAL_MEM_FENCE);
    __cruller_sub_group_barrier();
}

// The first work-item acts for all.
#define TOGETHER(group, place, verb, side) \
    CONVERGENT Handle __##group##_reserve_##verb##_pipe(global Pipe *p, uint count, uint, uint) { \
        int first = place == 0 ? reserve(p, side, count) : 0; \
        return group##_broadcast(first, 0); \
    } \
    CONVERGENT void __##group##_commit_##verb##_pipe(global Pipe *p, Handle id, uint, uint) { \
        wait_for_##group(); \
        if (place == 0) commit(p, side, id); \
    }

#define FUNCTIONS(verb, access, side) \
    Handle __reserve_##verb##_pipe(global Pipe *p, uint count, uint, uint) { return reserve(p, side, count); } \
    void __commit_##verb##_pipe(global Pipe *p, Handle id, uint, uint) { commit(p, side, id); } \
    int __##verb##_pipe_4(global Pipe *p, Handle id, uint index, generic void *own, uint size, uint align) { \
        return transfer(p, side, id, index, own, size, align); \
    } \
    int __##verb##_pipe_2(global Pipe *p, generic void *own, uint size, uint align) { \
        Handle id = reserve(p, side, size <= p->packet_size); \
        int outcome = transfer(p, side, id, 0, own, size, align); \
        commit(p, side, id); \
        return outcome; \
    } \
    uint __get_pipe_num_packets_##access(global Pipe *p, uint, uint) { \
        return __builtin_elementwise_max(LOAD(p->ends[READER].available), 0); \
    } \
    uint __get_pipe_max_packets_##access(global Pipe *p, uint, uint) { return p->capacity; } \
    TOGETHER(work_group, __group_place(), verb, side) \
    TOGETHER(sub_group, __cruller_lane(), verb, side)

FUNCTIONS(read, ro, READER)
FUNCTIONS(write, wo, WRITER)

MANGLED(bool, is_reserved, "_Z19is_valid_reserve_id13ocl_reserveid", Handle id) { return id != NO_HANDLE; }

Handle __null_reserve_id(void) { return NO_HANDLE; }
