// Kernels for groups of 8 by 4. Each work-item owns a few words of `out`, and may read any of `in`.
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, int n, local uint *passed)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define WIDTH ((int)get_global_size(0))
#define HERE (Y * WIDTH + X)
#define ME ((int)(get_local_id(1) * 8 + get_local_id(0)))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(guarded) {
    if (HERE % 97 < 90) out[HERE] = in[HERE] * 3 + in[HERE + 1];
}

KERNEL(product) {
    uint sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; k++) sum += in[Y * n + k] * in[k * 4 + X];
    out[HERE] = sum;
}

KERNEL(tiled_product) {
    local uint rows[4][8], columns[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    uint sum = 0;
    for (int t = 0; t < n; t += 8) {
        rows[y][x] = in[Y * n + t + x];
        for (int half_ = 0; half_ < 8; half_ += 4) columns[y + half_][x] = in[(t + y + half_) * WIDTH + X];
        WAIT;
        for (int k = 0; k < 8; k++) sum += rows[y][k] * columns[k][x];
        WAIT;
    }
    out[HERE] = sum;
}

KERNEL(stencil) {
    if (X == 0 || Y == 0 || X == WIDTH - 1) {
        out[HERE] = in[HERE];
        return;
    }
    out[HERE] = in[HERE - 1] + 2 * in[HERE] + 3 * in[HERE + 1] + 5 * in[HERE - WIDTH] + 7 * in[HERE + WIDTH];
}

KERNEL(reduction) {
    passed[ME] = in[HERE];
    for (int step = 16; step > 0; step /= 2) {
        WAIT;
        if (ME < step) passed[ME] += passed[ME + step];
    }
    if (ME == 0) out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = passed[0];
}

KERNEL(ragged_loops) {
    uint sum = 0;
    for (uint k = in[HERE] % 5; k < in[X] % 19; k++) sum = sum * 31 + in[k + Y];
    for (int k = X; k < n * 3; k += 5) out[HERE] += sum ^= in[k];
}

KERNEL(histogram) {
    passed[ME] = 0;
    WAIT;
    atomic_inc(&passed[in[HERE] % 32]);
    WAIT;
    atomic_add(&out[ME], passed[ME] * (ME + 1));
    atomic_inc(&out[40]);
}

// The values are the same in all groups, but whether they are written is not.
KERNEL(conditional_table) {
    local uint table[32];
    table[ME] = in[ME];
    if (in[get_group_id(0)] & 1) table[ME] += 1;
    WAIT;
    out[HERE] = table[31 - ME];
}

// Each access is more strictly aligned than it is long.
KERNEL(padded_table) {
    local struct __attribute__((aligned(16))) {
        uint key;
    } table[32];
    table[ME].key = in[HERE];
    WAIT;
    uint sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; k++) sum = 3 * sum + table[k].key * ME + table[k + 1].key;
    out[HERE] = sum;
}

KERNEL(private_table) {
    uint table[5] = {1, 2, 3, 4, 5};
    table[in[X] % 5] += in[ME];
    out[HERE] = table[in[Y] % 5];
}

KERNEL(chosen_array) {
    local uint first[32], second[32];
    first[ME] = second[ME] = 7;
    local uint *either = in[ME] & 1 ? first : second;
    either[ME] = in[HERE];
    WAIT;
    out[HERE] = first[ME ^ 1] - 3 * second[ME ^ 2];
}

KERNEL(sub_groups) {
    uint mine = in[HERE];
    for (uint turn = 0; turn < in[X] % 3; turn++)
        if (mine & 4) mine += sub_group_non_uniform_reduce_add(mine) + sub_group_ballot(mine & 8).x;
    out[HERE] = mine + sub_group_scan_inclusive_add(mine) + get_sub_group_id() + get_sub_group_local_id();
}

KERNEL(bytes) {
    global const uchar *from = (global const uchar *)in;
    vstore3(vload3(HERE, from + 1) + (uchar)n, HERE, (global uchar *)out);
}

KERNEL(barriers_by_row) {
    uint sum = 0;
    for (int turn = 0; turn <= get_group_id(1); turn++) {
        passed[ME] = in[HERE + turn];
        WAIT;
        sum += passed[31 - ME];
        WAIT;
    }
    out[HERE] = sum;
}

KERNEL(polling) {
    while (atomic_inc(&out[0]) < 1000) {}
}
