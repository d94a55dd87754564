// {"options":"-cl-std=CL3.0","oracle":"Language","range":{"dimensions":2,"offset":[0,4294967287,0],"global":[3,3,1],"local":[4,4,1]},"arguments":[{"Buffer":[36,"Noise"]},{"Buffer":[12,"Noise"]},{"Buffer":[41,"Noise"]},{"Buffer":[32,"Noise"]},{"Buffer":[64,"Noise"]},{"Buffer":[64,"Noise"]},{"Int":1},{"Int":41},{"Buffer":[34,"Noise"]},{"Buffer":[102,"Noise"]},{"Noise":4},{"Buffer":[20,"Noise"]},{"Int":16},{"Int":3},{"Int":2},{"Int":33}],"suspect":{"Cpu":{"simd":"Avx512","effort":"Full","told":63,"tiling":null,"aligned":false}}}
#pragma OPENCL FP_CONTRACT OFF
typedef struct { uchar f0[1]; uchar f1[3]; } Record;
kernel void test(global uint * b0, const constant int * b1, const global uchar * b2, const constant int * b3, global uint * b5, global uint * b6, int n9, int n10, global uchar * b12, global uchar * b13, Record r14, global Record * b15, int n16, int n17, int n18, int n19) {
    const long gy = get_global_id(1) - 4294967287UL;
    const long gx = get_global_id(0);
    const long g = (gy * 3 + gx);
    uint h = 1;
    { uint k = 0, b = convert_uint(b2[0]), a = atomic_sub(&b5[k], (uint)b); }
    { uchar t = as_uchar(b13[(2 * g - (g & 3)) * 6 + 0]); h = h * 33 + (uint)t; }
    b0[g] = h;
}
