// Kernels for groups of any shape. Each work-item owns a few words of `out`, and may read any of `in`.
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, int n)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define HERE (Y * (int)get_global_size(0) + X)
#define ME ((int)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define SIZE ((int)(get_local_size(0) * get_local_size(1)))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(columns) { out[X * get_global_size(1) + Y] = 3 * in[X * get_global_size(1) + Y] + X; }

KERNEL(ids) { out[HERE] = ((get_group_id(0) * 37 + get_group_id(1)) * 37 + get_local_id(0)) * 37 + get_local_id(1); }

KERNEL(reduction) {
    local uint part[128];
    part[ME] = in[HERE];
    for (int step = SIZE / 2; step > 0; step /= 2) {
        WAIT;
        if (ME < step) part[ME] = 3 * part[ME] + part[ME + step];
    }
    if (ME == 0) out[HERE] = part[0];
}

KERNEL(butterfly) {
    local uint part[128];
    uint mine = in[HERE];
    for (int step = 1; 2 * step <= (SIZE & -SIZE); step *= 2) {
        part[ME] = mine;
        WAIT;
        mine = 5 * mine + part[ME ^ step] + part[0];
        WAIT;
    }
    out[HERE] = mine + part[in[HERE] % SIZE] * (SIZE % 2 == 0 ? 1 : 0);
}

KERNEL(both_arms) {
    local uint part[128];
    if (ME & 1)
        part[ME] = in[HERE];
    else
        part[ME] = in[ME] / 3;
    WAIT;
    out[HERE] = part[ME] + 7 * part[SIZE - 1 - ME];
}

KERNEL(punned) {
    local uint words[128];
    volatile local float reals[128];
    words[ME] = in[HERE];
    WAIT;
    uint mine = words[ME];
    reals[ME] = as_float(mine);
    WAIT;
    out[HERE] = mine * ((volatile local uint *)reals)[ME];
}

KERNEL(message) {
    local uint letter;
    local atomic_uint is_sent;
    out[HERE] = 1;
    if (ME == 0) atomic_init(&is_sent, 0);
    WAIT;
    if (ME == 0 && atomic_exchange(&is_sent, 0)) out[HERE] = letter;
    if (ME == SIZE - 1) {
        letter = in[HERE];
        atomic_exchange(&is_sent, 1);
    }
}

KERNEL(one_bank) {
    local uint table[32 * 128];
    for (int k = 0; k < 3; k++) table[32 * ME + 5 * k] = in[HERE + k];
    WAIT;
    out[HERE] = table[32 * (SIZE - 1 - ME) + 5] - table[32 * ME + 5 * (in[HERE] % 3)];
}

KERNEL(permutation) {
    uchar state[22];
    for (int k = 0; k < 22; k++) state[k] = k;
    for (int k = 0; k < 6; k++) state[in[HERE + k] % 22] += state[in[X + k] % 22];
    out[HERE] = vload4(0, state + in[HERE] % 18).z + 256 * state[21];
}

KERNEL(records) {
    uint mine = in[HERE];
    if (X < 32 || mine % 5 != 0)
        for (int k = 0; k < 7; k++) out[7 * HERE + k] = mine + k * in[k];
}

KERNEL(unaligned) {
    global const uchar *bytes = (global const uchar *)in;
    uchar8 a = vload8(0, bytes + in[HERE] % 999), b = vload8(HERE, bytes);
    ushort8 sums = convert_ushort8(abs_diff(a, b)) * (ushort)300 - convert_ushort8(max(a + b, a ^ b));
    ushort4 halves = vload4(0, (global const ushort *)in + in[X] % 999);
    vstore4(convert_uint4(sums.lo + sums.hi + halves), HERE, out);
}

KERNEL(recurrence) {
    global uint *row = out + 12 * HERE;
    row[0] = in[HERE];
#pragma unroll 1
    for (int k = 1; k < 12; k++) row[k] = 3 * row[k - 1] + row[in[k] % k];
#pragma unroll 1
    for (int k = 10; k >= 0; k--) row[k] ^= row[k + 1] >> 1;
}

KERNEL(choices) {
    uint sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; k++) switch (in[HERE + k] & 3) {
        case 0: sum = 3 * sum + k; break;
        case 1: sum ^= sum >> 3 | X; break;
        case 2: sum = (sum - Y) * 5; break;
        default: sum += 77;
        }
    out[HERE] = sum;
}
