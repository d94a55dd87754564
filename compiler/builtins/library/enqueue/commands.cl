// Device-side enqueue: all that reaches the driver. `cruller_program::enqueue` describes the memory and the types.
// Built for each pointer width.
#include "handles.h"

#define MAX_EVENTS (1 << 16)
#define MARKER UINT_MAX

typedef struct {
    int references, status;
    ulong capture, times[2];
} Event;

typedef struct {
    ulong offset[3], global_size[3];
    uint local_size[3], dimensions, block, event, arguments_size, wait_count;
} Record;

typedef struct {
    uint used, limit, next_event;
    int spare_events;
    uint signalled, local_memory_size;
    ulong default_queue;
    Event events[MAX_EVENTS];
} Mailbox;

// It starts where the capacity of the print buffer ends.
HELPER global Mailbox *mailbox(void) {
    global uint *buffer = __cruller_print_buffer();
    return (global Mailbox *)((global char *)buffer + buffer[1]);
}

HELPER bool is_event(Handle event) { return event - 1 < MAX_EVENTS; }
HELPER global Event *state_of(Handle event) { return &mailbox()->events[(uint)event - 1]; }

HELPER Handle new_event(int references, int status) {
    global Mailbox *box = mailbox();
    if (!take_one(&box->spare_events)) return NO_HANDLE;
    uint index;
    int free;
    do {
        index = UPDATE(fetch_add, box->next_event, 1) % MAX_EVENTS;
        free = 0;
    } while (!replace(&box->events[index].references, &free, references));
    box->events[index].status = status;
    box->events[index].capture = 0;
    return index + 1;
}

HELPER void retain(Handle event) { UPDATE(fetch_add, state_of(event)->references, 1); }

HELPER void release(Handle event, int count) {
    if (UPDATE(fetch_sub, state_of(event)->references, count) == count) UPDATE(fetch_add, mailbox()->spare_events, 1);
}

// Room for a record, or null.
HELPER global Record *claim(uint size) {
    global Mailbox *box = mailbox();
    uint start = UPDATE(fetch_add, box->used, size);
    if (start + size <= LOAD(box->limit)) return (global Record *)((global char *)(box + 1) + start);
    UPDATE(fetch_min, box->limit, start);
    // Otherwise enough failures would carry the count round to the start.
    UPDATE(fetch_min, box->used, start);
    return NULL;
}

// Writes all of a command but its range and its arguments. Gives null if it cannot be enqueued.
HELPER global Record *post(Handle queue, uint block, uint arguments_size, uint wait_count, const generic Handle *waits,
                           generic Handle *result) {
    if (queue == 0 || (wait_count == 0) != (waits == NULL) || wait_count > MAX_EVENTS) return NULL;
    for (uint i = 0; i < wait_count; i++)
        if (!is_event(waits[i])) return NULL;
    // The program has one reference, and the command the other.
    Handle event = result ? new_event(2, CL_QUEUED) : 0;
    if (event == NO_HANDLE) return NULL;
    global Record *record = claim((sizeof(Record) + arguments_size + 4 * wait_count + 7) & -8);
    if (!record) {
        if (result) release(event, 2);
        return NULL;
    }
    record->block = block;
    record->event = event;
    record->arguments_size = arguments_size;
    record->wait_count = wait_count;
    for (uint i = 0; i < wait_count; i++) {
        retain(waits[i]);
        ((global uint *)(record + 1))[arguments_size / 4 + i] = waits[i];
    }
    if (result) *result = event;
    return record;
}

HELPER bool is_range(const private ndrange_t *range, bool uniform) {
    size_t most = __cruller_max_group_size(), items = 1;
    bool valid = range->workDimension - 1 < 3, chosen = range->localWorkSize[0] != 0;
#pragma unroll
    for (uint d = 0; d < 3; d++) {
        size_t size = range->globalWorkSize[d], group = range->localWorkSize[d];
        if (d >= range->workDimension) continue;
        valid &= range->globalWorkOffset[d] <= (size_t)-1 - size;
        if (!chosen) continue;
        valid &= group - 1 < most && !(uniform && size % group);
        items *= group;
    }
    return valid && items <= most;
}

HELPER bool fits_local_memory(uint count, const private size_t *sizes) {
    size_t room = mailbox()->local_memory_size;
    for (uint i = 0; i < count; i++) {
        if (sizes[i] - 1 >= room) return false;
        // Each starts at a multiple of the largest alignment.
        room = (room - sizes[i]) & -128;
    }
    return true;
}

// What the front end's `blocks` pass makes of enqueue_kernel. A child starts after its parent's end, which suits all
// flags.
int __enqueue_block(Handle queue, const private ndrange_t *range, uint wait_count, const generic Handle *waits,
                    generic Handle *result, uint local_count, const private size_t *local_sizes,
                    const private uint *arguments, uint arguments_size, uint uniform, const generic void *block) {
    if (!is_range(range, uniform) || !fits_local_memory(local_count, local_sizes)) return CLK_ENQUEUE_FAILURE;
    global Record *record = post(queue, (uintptr_t)block, arguments_size, wait_count, waits, result);
    if (!record) return CLK_ENQUEUE_FAILURE;
    record->dimensions = range->workDimension;
#pragma unroll
    for (uint d = 0; d < 3; d++) {
        bool used = d < range->workDimension;
        record->offset[d] = used ? range->globalWorkOffset[d] : 0;
        record->global_size[d] = used ? range->globalWorkSize[d] : 1;
        record->local_size[d] = used ? range->localWorkSize[d] : 1;
    }
    __builtin_memcpy((global uint *)(record + 1), arguments, arguments_size);
    return CLK_SUCCESS;
}

MANGLED(int, marker, "_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_", Handle queue, uint wait_count,
        const generic Handle *waits, generic Handle *result) {
    return wait_count > 0 && post(queue, MARKER, 0, wait_count, waits, result) ? CLK_SUCCESS : CLK_ENQUEUE_FAILURE;
}

MANGLED(Handle, default_queue, "_Z17get_default_queuev", void) { return mailbox()->default_queue; }

MANGLED(Handle, create_user, "_Z17create_user_eventv", void) { return new_event(1, CL_SUBMITTED); }

MANGLED(bool, is_live, "_Z14is_valid_event12ocl_clkevent", Handle event) {
    return is_event(event) && LOAD(state_of(event)->references) > 0;
}

MANGLED(void, retain_one, "_Z12retain_event12ocl_clkevent", Handle event) {
    if (is_event(event)) retain(event);
}

MANGLED(void, release_one, "_Z13release_event12ocl_clkevent", Handle event) {
    if (is_event(event)) release(event, 1);
}

MANGLED(void, set_status, "_Z21set_user_event_status12ocl_clkeventi", Handle event, int status) {
    if (!is_event(event)) return;
    state_of(event)->status = status;
    __atomic_store_n(&mailbox()->signalled, 1, __ATOMIC_RELAXED);
}

MANGLED(void, capture, "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v", Handle event, int,
        global ulong *times) {
    if (!is_event(event)) return;
    global Event *state = state_of(event);
    if (state->status > CL_COMPLETE) {
        state->capture = (uintptr_t)times;
    } else {
        times[0] = state->times[0];
        times[1] = state->times[1];
    }
}
