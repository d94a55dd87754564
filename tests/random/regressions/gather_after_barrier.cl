// {"options":"-cl-std=CL1.2 -cl-fast-relaxed-math","oracle":"Hardware","range":{"dimensions":3,"offset":[0,0,0],"global":[3,1,2],"local":[1,1,2]},"arguments":[{"Buffer":[6,{"Same":1}]},{"Buffer":[24,"Noise"]},{"Buffer":[12,"Noise"]},{"Buffer":[16,"Noise"]},{"Int":1},{"Int":5},{"Int":33},{"Int":19},{"Int":2},{"Buffer":[24,"Noise"]},{"Buffer":[72,"Floats"]},{"Noise":48},{"Buffer":[240,"Noise"]},{"Int":3},{"Int":0},{"Int":16}],"suspect":{"Cpu":{"simd":"Avx512","effort":"Full","told":31,"tiling":[2,8],"aligned":false}}}
float tame_float(float x) { return fabs(x) > (float)0x1p-10f && fabs(x) < (float)0x1p14f ? x : (float)1.5f; }
typedef struct { int f0[3]; long f1[3]; int f2[1]; } Record;
kernel void test(global uchar * same0, global uint * b1, const global ushort * b2, const constant int * b3, int n7, int n8, int n10, int n11, int n13, global int * b14, global float * b15, Record r16, global Record * b17, int n18, int n19, int n20) {
    const int gz = get_global_id(2);
    const int gy = get_global_id(1);
    const int gx = get_global_id(0);
    const int g = ((gz * 1 + gy) * 3 + gx);
    const int lz = get_local_id(2);
    const int ly = get_local_id(1);
    const int lx = get_local_id(0);
    const int l = ((lz * 1 + ly) * 1 + lx);
    uint h = 1;
    local float s5[16];
    for (uint i = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); i < 16; i += get_local_size(0) * get_local_size(1) * get_local_size(2)) s5[i] = (convert_float(((i + 7) * 0x9e3779b1)) * (float)0x1p-19f + (float)0.25f);
    barrier(CLK_LOCAL_MEM_FENCE);
    r16.f2[(0 + 0)] = b14[((gx * 2 + gz) * n7 + gy) * 1 + (0 + 0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    s5[((lx * 2 + lz) * 1 + ly) * 8 + 0] = tame_float((convert_float(r16.f2[0]) * (float)0x1p-19f + (float)0.25f));
    barrier(CLK_LOCAL_MEM_FENCE);
    switch (0) {
        default:;
        b15[g * 3 + (convert_uint(b14[((gx * 2 + gz) * n7 + gy) * 1 + 0]) % 3)] = tame_float((float)1);
    }
    b1[g] = h;
}
