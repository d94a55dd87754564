// {"options":"-cl-std=CL3.0","oracle":"Variant","range":{"dimensions":3,"offset":[0,0,0],"global":[8,2,6],"local":[8,2,3]},"arguments":[{"Int":2},{"Buffer":[384,"Noise"]},{"Buffer":[768,"Noise"]},{"Buffer":[32,"Noise"]},{"Int":192},{"Int":8},{"Buffer":[200,"Noise"]},{"Buffer":[200,"Noise"]},{"Buffer":[200,"Noise"]},{"Buffer":[768,"Noise"]},{"Int":3},{"Int":1},{"Int":16},{"Int":33},{"Int":168},{"Int":4}],"suspect":{"Cpu":{"simd":"Avx512","effort":"Quick","told":1,"tiling":null,"aligned":false}}}
#pragma OPENCL FP_CONTRACT OFF
kernel void test(int n0, global uint * b1, const global uint * b2, const constant uint * b3, int n6, int n7, global int * b9, global uint * b10, global uint * b12, global ulong * b16, int n19, int n20, int n21, int n22, int n23, int n24) {
    const long gz = get_global_id(2);
    const long gy = get_global_id(1);
    const long gx = get_global_id(0);
    const long g = ((gz * n0 + gy) * 8 + gx);
    const long lz = get_local_id(2);
    const long ly = get_local_id(1);
    const long lx = get_local_id(0);
    const long l = ((lz * 2 + ly) * 8 + lx);
    uint h = 1;
    local ulong s8[48];
    s8[0 * 48 + (47 - l)] = (ulong)1;
    barrier(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    s8[0 * 48 + (47 - l)] ^= (ulong)1;
    barrier(CLK_LOCAL_MEM_FENCE);
    { ulong t = as_ulong((ulong)((uint)((long)n20 * n21) < 48 ? s8[(int)((long)n20 * n21)] : (ulong)1)); h = h * 33 + (uint)t + (uint)(t >> 32) * 7; }
    { uint t = as_uint(sub_group_scan_exclusive_add((uint)1)); h = h * 33 + (uint)t; }
    b1[g] = h;
}
