// Each part of the language that the back end writes in a way of its own.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

global int counter = 3;
constant short squares[] = {0, 1, 4, 9, 16};
typedef struct __attribute__((packed)) { char tag; long value; } Packed;

kernel void nothing() {}

kernel void maths(global float *f, global double *d, global half *h, global long *l, global char16 *c) {
    size_t i = get_global_id(0);
    f[i] = native_sin(f[i]) + native_cos(f[i]) / native_exp2(f[i]) + native_log2(f[i]) * native_recip(f[i]) +
           rsqrt(f[i]) + sqrt(f[i]) + tan(f[i]) + rint(f[i]) + fmin(f[i], 2) + convert_float_rtz(l[i]);
    d[i] = pow(d[i], 0.3) + sqrt(d[i]) + floor(d[i]) + copysign(d[i], (double)f[i]) + (half)d[i];
    h[i] = fma(h[i], h[i], 2) / sqrt(h[i]) + fmax(h[i], 1) + ceil(h[i]) + (long)h[i] + fabs(h[i]);
    l[i] = mul_hi(l[i], l[i + 1]) + clz(l[i]) + rotate(l[i], l[i + 2]) % l[i + 3] + add_sat(l[i], 5L) + ctz(l[i]);
    c[i] = sub_sat(c[i], c[i + 1]) / c[i + 2] + popcount(c[i]) + rotate(c[i], c[i + 3]);
}

kernel void spaces(global int *out, global Packed *packed, Packed passed, local int *shared) {
    int own[4] = {0}, i = get_local_id(0);
    int *any = i & 1 ? (int *)out : i & 2 ? (int *)shared : (int *)own;
    any[i & 3] = squares[i % 5] + packed[i].value + passed.value + counter++;
    out[i] = own[out[1] & 3] + (to_local(any) != 0) + (to_private(any) != 0) + get_work_dim() + get_global_offset(2);
    printf("%d\n", out[i]);
}

kernel void atomics(global atomic_int *a, global atomic_ulong *b, global atomic_float *c) {
    local atomic_uint mine;
    atomic_store(&mine, atomic_load(a));
    atomic_fetch_min_explicit(b, atomic_fetch_sub(&mine, 2), memory_order_relaxed);
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(c, work_group_reduce_add(atomic_exchange(c, 1.0f)));
}

kernel void images(read_only image2d_t in, write_only image3d_t out, sampler_t sampler) {
    write_imagef(out, (int4)get_global_id(0), read_imagef(in, sampler, (float2)(0.3f, get_image_width(in))));
}

kernel void inline_ptx(global uint *out, global float *real) {
    uint lane, low, high, sum = out[0];
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"((ulong)out));
    asm("{ .reg .u32 t; add.u32 t, %1, %2; add.u32 %0, %0, t; }" : "+r"(sum) : "r"(low), "n"(42));
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(real[lane]) : "f"(real[0]), "r"(high));
    ulong time = 1;
    asm volatile("add.u64 %0, %0, %1;" : "+l"(time) : "l"((ulong)lane));
    out[1] = time >> 7;
    asm volatile("st.global.u32 [%0], %1;" : : "l"(out), "r"(sum) : "memory");
}
