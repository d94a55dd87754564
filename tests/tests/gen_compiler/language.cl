// Kernels that give the same bits on every device. Each work-item has 8 words of `out`, and `in` has 4096 words.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define KERNEL(name) kernel void name(global uint *out, global const uint *in)
#define ID ((uint)(get_global_id(0) - get_global_offset(0)))
#define OUT(n) out[8 * ID + (n)]
#define IN(n) in[(ID * 7 + (n) * 131) % 4096]
#define LONG(n) upsample(IN(n), IN(n + 1))
#define PUT(n, value) ((global ulong *)out)[4 * ID + (n)] = (value)

KERNEL(integers) {
    uint a = IN(0), b = IN(1) | 1;
    OUT(0) = a * b + mul_hi(a, b) - mul_hi((int)a, (int)b);
    OUT(1) = a / (b >> 9 | 1) + (int)a % (int)(b >> 20 | 1) + a / 7 + (int)a / -10;
    OUT(2) = clz(a >> b) + 64 * popcount(a) + rotate(a, b) + abs((int)a);
    OUT(3) = add_sat(a, b) ^ sub_sat(a, b) ^ add_sat((int)a, (int)b) ^ sub_sat((int)a, (int)b);
    OUT(4) = min(a, b) + max((int)a, (int)b) + (a & 0xff) * (b >> 16) + ((int)a >> 24) + (a & ~b);
    OUT(5) = (a < b && (int)a > 0) || (a & 4) == 0 ? a : 9;
    OUT(6) = in[0] * in[1] + mul_hi(in[2], in[3]) + in[4] / (in[5] >> 8 | 1);
}

KERNEL(short_integers) {
    uchar4 a = as_uchar4(IN(0));
    char4 b = as_char4(IN(1));
    short2 c = as_short2(IN(2));
    OUT(0) = as_uint(a * a.yzwx + (a >> a.wzyx));
    OUT(1) = as_uint(add_sat(b, b.yzwx) / (b.zwxy & (char)63 | (char)1));
    OUT(2) = as_uint(mul_hi(c, c.yx) + max(c, c.yx) + clz(c));
    global uchar *bytes = (global uchar *)&OUT(3);
    bytes[ID % 4] = ((global const char *)in)[ID * 3];
    vstore3(a.xyz, 0, bytes + 5);
    ((global short *)&OUT(6))[1] = ((global const ushort *)in)[ID + 1];
    OUT(7) = as_uint(vload4(0, (global const uchar *)in + ID));
}

KERNEL(long_integers) {
    ulong a = LONG(0), b = LONG(2) >> IN(4) | 1;
    PUT(0, a * b + mul_hi(a, b) - mul_hi((long)a, (long)b));
    PUT(1, a / b + (long)a % (long)b + a / 1000 + (long)a / -7);
    PUT(2, (a << IN(5)) ^ ((long)a >> IN(6)) ^ rotate(a, b) ^ clz(b));
    PUT(3, (long)a < (long)b ? add_sat(a, b) : min(a, b));
}

KERNEL(byte_swaps) {
    OUT(0) = __builtin_bswap32(IN(0) | 0x80000080);
    OUT(1) = (short)__builtin_bswap16(IN(1) | 0x8080);
    PUT(1, __builtin_bswap64(LONG(2) | 0x8000000000000080));
    OUT(4) = __builtin_bswap32(in[0] | 0x80000080);
}

KERNEL(floats) {
    float a = (int)IN(0) * 0x1p-20f, b = IN(1) * 0x1p-24f;
    OUT(0) = as_uint(fma(-a, fabs(b), 0.25f));
    OUT(1) = as_uint(floor(a) - rint(b) + fmin(a, b));
    OUT(2) = (int)a + (uint)b + (a < b) + 2 * !(a >= -b);
    OUT(3) = as_uint((float)(long)LONG(2));
    PUT(2, (long)(a * 0x1p30f));
    vstore_half(a, 0, (global half *)&OUT(6));
    OUT(7) = as_uint(vload_half(0, (global half *)&OUT(6)) + fma((float)in[0], 0.5f, (float)in[1]));
}

KERNEL(doubles) {
    double a = (long)LONG(0) * 0x1p-50, b = IN(2) + 0.5, wild = as_double(LONG(3) & ~(1ul << 52));
    PUT(0, as_ulong(fma(a, b, 3.0) / b));
    PUT(1, as_ulong(sqrt(fabs(wild))) ^ as_ulong(wild / a));
    PUT(2, as_ulong(a < 0 ? floor(a) : (float)b) + (int)a + (ulong)b);
    PUT(3, as_ulong(fma((double)in[0], (double)in[1], 0.1)) + as_uint((float)a));
}

KERNEL(branches) {
    uint a = IN(0), b = IN(1), steps = 0;
    for (uint i = 0; i < a % 13; i++) {
        if (in[i] & 1) {
            uint t = a;
            a = b, b = t;
            continue;
        }
        do {
            b = b * 3 + in[i + 1];
            if (b % 23 == 0) goto done;
        } while (++steps & b & 3);
        if (steps > 20) break;
        switch (b & 3) {
        case 0: OUT(3) = i; break;
        case 1: OUT(4) = steps;
        default: b ^= in[i];
        }
    }
    OUT(0) = a;
done:
    OUT(1) = b;
    OUT(2) = steps;
}

KERNEL(counted_loops) {
    uint sum = 0;
    for (uint i = 0; i < in[0] % 8 + 29; i++) sum = sum * 3 + in[ID * 5 + i] * in[i];
    for (size_t i = ID % 7; i <= IN(1) % 40; i += 1 + in[2] % 3) sum = sum * 5 + in[i];
    OUT(0) = sum;
    // Lanes that differ by a constant agree on this, though they compute it from values on which they do not.
    if (IN(2) & 1) OUT(1) = in[(get_local_id(0) + in[3] % 8 * 64) / 32];
}

KERNEL(local_memory) {
    local uint words[64];
    local uchar bytes[64];
    local uint total;
    uint me = get_local_id(0);
    words[me] = IN(0), bytes[me] = IN(1), total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 23; i++) OUT(0) += words[i + get_group_id(0)] * i;
    OUT(1) = words[63 - me] + bytes[me ^ 5];
    atomic_add(&total, me), atomic_max(&out[7], IN(2));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    OUT(2) = total + atomic_cmpxchg(&OUT(3), 0, me) + atomic_inc(&words[me]);
}

#ifdef GEN8
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

KERNEL(halves) {
    half2 a = as_half2(IN(0) & 0xbfffbfff), same = as_half2(in[0] & 0xbfffbfff);
    OUT(0) = as_ushort(a.x * a.y);
    OUT(1) = as_ushort(fma(a.x, -a.y, same.x));
    OUT(2) = a.x < fabs(a.y) ? as_ushort(-a.x) : 7;
    OUT(3) = (int)(a.x * (half)100) + as_ushort((half)(IN(1) >> 18));
    OUT(4) = as_ushort(fma(same.x, same.y, (half)1) - same.y);
    OUT(5) = as_ushort(fmax(floor(a.x), a.y) + (half)1);
}

KERNEL(long_atomics) {
    local ulong totals[2];
    ((volatile local ulong *)totals)[ID & 1] = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&totals[ID & 1], LONG(0));
    atom_max((global long *)out + 3, (long)LONG(2));
    barrier(CLK_LOCAL_MEM_FENCE);
    PUT(0, totals[0] ^ totals[1]);
    PUT(1, LONG(4));
    PUT(2, atom_cmpxchg((global ulong *)&OUT(2), LONG(4) + (ID & 1), LONG(6)));
}
#endif

constant short table[] = {3, -1, 4, -1, 5, -9, 2, 6};

KERNEL(private_arrays) {
    uint words[40];
    uchar bytes[21];
    ulong longs[5];
    for (int i = 0; i < 40; i++) words[i] = IN(i), bytes[i % 21] = i, longs[i % 5] = LONG(i);
    words[IN(0) % 40] = 1, bytes[IN(1) % 21] = 99, longs[IN(2) % 5] += 1;
    OUT(0) = words[IN(3) % 40] + bytes[IN(4) % 21] + table[IN(5) % 8] + words[in[0] % 40];
    PUT(1, longs[IN(6) % 5]);
}

KERNEL(arrays_in_registers) {
    uint recent[12] = {0};
    for (uint i = 0; i < 20 + in[0] % 4; i++) {
        if (IN(i) & 1) recent[i % 12] += recent[IN(i) % 12] + IN(i);
        else recent[5] = IN(i + 1);
        recent[3] ^= recent[in[i] % 12];
    }
    for (int i = 0; i < 8; i++) OUT(i) = recent[i + 4];
}

typedef struct {
    char tag;
    uint3 place;
    short pair[3][2];
    ulong last;
} Padded;

constant Padded padded[2] = {{1, (uint3)(2, 3, 4), {{5, 6}, {7, 8}, {9, 10}}, 11}, {12, (uint3)(13), {{14}}, 15}};

KERNEL(addresses) {
    global const Padded *middle = (global const Padded *)in + 100;
    int back = -(int)(ID % 90);
    OUT(0) = middle[back].place.z + middle[back + 1].pair[ID % 3][1] + middle[-3].tag;
    PUT(1, (&middle[back].last)[-6] + padded[1].last + padded[ID & 1].pair[2][ID >> 1 & 1]);
    global const uint *either = IN(0) & 1 ? in + ID : &OUT(0);
    OUT(4) = either[0] + (either == in + ID);
    global uint *chosen = IN(1) & 1 ? &OUT(5) : (global uint *)((size_t)&OUT(6) ^ (in[0] & 0));
    vstore2(vload2(ID, in), 0, chosen);
    global const uint *a = in, *b = &OUT(0);
    for (uint i = 0; i < IN(2) % 5; i++) {
        global const uint *t = a;
        a = b, b = t;
    }
    OUT(1) = a[IN(3) & 4];
}

KERNEL(generic_pointers) {
    local uint shared[64];
    uint own[3] = {1, 2, 3}, me = get_local_id(0);
    shared[me] = 4;
    uint *anywhere = ID % 3 == 0 ? (uint *)&own[IN(0) % 3] : ID % 3 == 1 ? (uint *)&shared[me] : (uint *)&OUT(0);
    *anywhere += IN(1);
    OUT(1) = own[0] + own[1] * 3 + own[2] * 5 + shared[me];
    OUT(2) = (to_local(anywhere) != 0) + 2 * (to_private(anywhere) != 0) + 4 * (to_global(anywhere) != 0);
}

KERNEL(many_values) {
    uint16 a = vload16(ID, in), b = vload16(ID + 1, in), c = a * b, d = a ^ b, e = a + b;
    for (uint i = 0; i < IN(0) % 4; i++) {
        a += b.s123456789abcdef0 * c, b ^= d + e;
        if (a.s3 & 1) c += a, d -= b, e += c;
    }
    a += b + c + d + e;
    vstore8(a.lo ^ a.hi, ID, out);
}
