// The kernels of device_enqueue.rs.

#define QUEUE get_default_queue()
#define LATER CLK_ENQUEUE_FLAGS_WAIT_KERNEL
#define ONE ndrange_1D(1)

// A quicksort in which each part is a kernel.
void sort_part(global int *p, int count) {
    int below = 0;
    for (int i = 0; i < count; i++) {
        int own = p[i];
        if (own > p[count - 1]) continue;
        p[i] = p[below];
        p[below++] = own;
    }
    if (below > 2) enqueue_kernel(QUEUE, LATER, ONE, ^{ sort_part(p, below - 1); });
    if (count - below > 1) enqueue_kernel(QUEUE, LATER, ONE, ^{ sort_part(p + below, count - below); });
}

kernel void sort(global int *p, int count) { sort_part(p, count); }

typedef struct {
    char tag;
    global int *hidden;
} Nested;

global int variable[2];

// Each element of `out` takes another way to the child.
kernel void captures(global int *out, global int *hidden, constant int *table, read_only image1d_t image, queue_t queue) {
    Nested nested = {'x', hidden};
    float3 vector = (float3)(1, 2, 3);
    global int *inner = variable + 1, *end = hidden + 2, *null = NULL;
    sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    variable[1] = 55;
    out[0] = queue != QUEUE && queue != CLK_NULL_QUEUE;
    size_t offset[] = {5, 6}, size[] = {3, 5}, group[] = {2, 2};
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP, ndrange_2D(offset, size, group), ^(local void *a, local void *b) {
        local int *first = a, *second = b;
        first[get_local_linear_id()] = 1;
        second[get_local_linear_id()] = 10;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&out[1], first[0] + second[0]);
        if (get_global_id(0) != 7 || get_global_id(1) != 10) return;
        out[2] = nested.tag + nested.hidden[0];
        out[3] = vector.z + table[1];
        out[4] = null ? 0 : *inner + end[-1];
        enqueue_kernel(queue, LATER, ONE, ^{ out[5] = read_imagei(image, sampler, 9).x; });
    }, 16u, 16u);
}

void note(global int *log, int number) { log[atomic_inc(log) + 1] = number; }

// The commands are enqueued against the order that their events give them.
kernel void order(global int *log, global ulong *times) {
    clk_event_t gate = create_user_event(), first, marker;
    enqueue_kernel(QUEUE, CLK_ENQUEUE_FLAGS_NO_WAIT, ONE, 1, &gate, &first, ^{
        note(log, 2);
        enqueue_kernel(QUEUE, LATER, ONE, ^{
            note(log, 3);
            enqueue_kernel(QUEUE, LATER, ONE, ^{ note(log, 4); });
        });
    });
    capture_event_profiling_info(first, CLK_PROFILING_COMMAND_EXEC_TIME, times);
    enqueue_marker(QUEUE, 1, &first, &marker);
    enqueue_kernel(QUEUE, LATER, ONE, 1, &marker, NULL, ^{
        note(log, times[0] > 0 && times[1] > times[0] ? 5 : -1);
        printf("last\n");
    });
    enqueue_kernel(QUEUE, LATER, ONE, ^{
        note(log, 1);
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    release_event(first);
    release_event(marker);
    printf("first\n");
}

// The child waits for an event that gets this status, unless it is positive.
kernel void gated(global int *ran, int status) {
    clk_event_t gate = create_user_event();
    enqueue_kernel(QUEUE, LATER, ONE, 1, &gate, NULL, ^{ *ran = 1; });
    if (status <= 0) set_user_event_status(gate, status);
    release_event(gate);
}

kernel void refusals(global int *out) {
    void (^plain)(void) = ^{ out[0]++; };
    void (^with_local)(local void *) = ^(local void *p) { out[0]++; };
    clk_event_t none = CLK_NULL_EVENT;
    out[1] = enqueue_kernel(CLK_NULL_QUEUE, LATER, ONE, plain);
    out[2] = enqueue_kernel(QUEUE, LATER, ndrange_1D(1 << 20, get_kernel_work_group_size(plain) + 1), plain);
    out[3] = enqueue_kernel(QUEUE, LATER, ONE, 1, &none, NULL, plain);
    out[4] = enqueue_kernel(QUEUE, LATER, ONE, with_local, 0u);
    out[5] = enqueue_kernel(QUEUE, LATER, ONE, with_local, 1u << 30);
    out[6] = enqueue_kernel(QUEUE, LATER, ndrange_1D(0), plain);
    out[7] = is_valid_event(none) || none != CLK_NULL_EVENT;
}

// Counts the children that ran, those that were accepted, and the events that could not be made.
kernel void flood(global int *counts) {
    if (enqueue_kernel(QUEUE, LATER, ONE, ^{ atomic_inc(&counts[0]); }) == CLK_SUCCESS) atomic_inc(&counts[1]);
    clk_event_t event = create_user_event();
    if (!is_valid_event(event)) atomic_inc(&counts[2]);
    release_event(event);
}
