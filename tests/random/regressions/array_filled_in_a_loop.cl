// {"options":"-cl-std=CL3.0 -cl-opt-disable","oracle":"Target","range":{"dimensions":1,"offset":[0,0,0],"global":[115,1,1],"local":[12,1,1]},"arguments":[{"Buffer":[115,{"Same":2}]},{"Buffer":[460,"Noise"]},{"Buffer":[460,"Floats"]},{"Buffer":[1840,"Floats"]},{"Buffer":[200,"Noise"]},{"Local":64},{"Buffer":[64,"Noise"]},{"Int":2},{"Int":115},{"Buffer":[3680,"Doubles"]},{"Alias":9},{"Buffer":[3680,"Noise"]},{"Alias":11},{"Int":4},{"Int":11},{"Int":33},{"Int":1},{"Int":8},{"Int":31},{"Int":460},{"Int":72},{"Int":5},{"Int":12},{"Int":459},{"Int":16},{"Int":3},{"Int":0}],"suspect":{"Driver":{"Gen":"Skl"}}}
#pragma OPENCL FP_CONTRACT OFF
kernel void test(global uchar * same0, global uint * b1, const global float * b2, const global float * b3, global uint * b8, local int *c9, global uint * b10, int n13, int n15, global double * b16, global double * b17, global uint * b18, global uint * b19, int n22, int n23, int n24, int n25, int n26, int n27, int n28, int n29, int n31, int n32, int n33, int n34, int n35, int n36) {
    const long gx = get_global_id(0);
    const long g = gx;
    const long lx = get_local_id(0);
    const long l = lx;
    uint h = 1;
    float a21[16];
    for (uint i = 0; i < 16; i += 1) a21[i] = (convert_float(((i + (uint)1) * 0x9e3779b1)) * (float)0x1p-19f + (float)0.25f);
    h = h * 5 + sub_group_ballot(((double)1 < convert_double(a21[0]))).x;
    b1[g] = h;
}
