// {"options":"-cl-std=CL1.2","oracle":"Target","range":{"dimensions":3,"offset":[16,5,16],"global":[1,8,2],"local":[1,4,2]},"arguments":[{"Int":8},{"Int":1},{"Buffer":[16,{"Same":3}]},{"Buffer":[64,"Noise"]},{"Buffer":[8,"Noise"]},{"Int":2},{"Int":4},{"Int":5},{"Int":3},{"Buffer":[1024,"Noise"]},{"Noise":24},{"Buffer":[120,"Noise"]},{"Int":9},{"Int":0},{"Int":136}],"suspect":{"Cpu":{"simd":"Avx2","effort":"Quick","told":47,"tiling":null,"aligned":false}}}
#pragma OPENCL FP_CONTRACT OFF
float tame_float(float x) { return fabs(x) > (float)0x1p-10f && fabs(x) < (float)0x1p14f ? x : (float)1.5f; }
typedef struct { ulong f0[1]; uchar f1[1]; ulong f2[1]; } Record;
kernel void test(int n0, int n1, global uchar * same2, global uint * b3, const constant ulong * b4, int n9, int n10, int n12, int n14, global ulong * b15, Record r17, global Record * b18, int n19, int n20, int n21) {
    const int gz = get_global_id(2) - get_global_offset(2);
    const int gy = get_global_id(1) - get_global_offset(1);
    const int gx = get_global_id(0) - get_global_offset(0);
    const int g = ((gz * n0 + gy) * 1 + gx);
    const int lz = get_local_id(2);
    const int ly = get_local_id(1);
    const int lx = get_local_id(0);
    const int l = ((lz * 4 + ly) * n1 + lx);
    uint h = 1;
    local float s6[32];
    s6[0 * n0 + l] = tame_float((float)1);
    s6[1 * n0 + l] = tame_float((float)1);
    s6[2 * n0 + l] = tame_float((float)1);
    s6[3 * n0 + l] = tame_float((float)1);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint v11 = convert_uint_sat((float)((uint)(g + 17) < 32 ? s6[(int)(g + 17)] : (float)9.37f));
    { uint t = as_uint(v11); h = h * 33 + (uint)t; }
    b3[g] = h;
}
