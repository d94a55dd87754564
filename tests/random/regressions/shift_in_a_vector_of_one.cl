// {"options":"-cl-std=CL1.2","oracle":"Language","range":{"dimensions":2,"offset":[0,0,0],"global":[4,6,1],"local":[4,3,1]},"arguments":[{"Int":4},{"Buffer":[96,"Noise"]},{"Buffer":[72,"Noise"]},{"Buffer":[1344,"Noise"]},{"Int":1},{"Int":72},{"Int":0},{"Int":2},{"Buffer":[256,"Noise"]},{"Buffer":[256,"Noise"]},{"Int":6},{"Buffer":[24,"Noise"]},{"Alias":11},{"Noise":24},{"Buffer":[120,"Noise"]},{"Int":33}],"suspect":{"Cpu":{"simd":"Avx2","effort":"Quick","told":63,"tiling":[2,2],"lanes":1,"aligned":false}}}
#pragma OPENCL FP_CONTRACT OFF
constant int table4[] = {(int)-2, (int)-3, (int)6, (int)0xfafbb153UL, (int)2, (int)0x4a3ca296UL, (int)3, (int)0x331ccd13UL, (int)3, (int)2, (int)0xa888853fUL, (int)5, (int)9, (int)0x4a22b77aUL, (int)8, (int)0xbd21b3e8UL, (int)18, (int)1, (int)0xdb51e69aUL};
typedef struct { long f0[1]; long f1[1]; int f2[1]; } Record;
kernel void test(int n0, global uint * b1, const global char * b2, const global long * b3, int n6, int n7, int n11, int n12, global long * b13, global long * b14, int n15, global char * b16, global char * b17, Record r18, global Record * b19, int n21) {
    const int gy = get_global_id(1);
    const int gx = get_global_id(0);
    const int g = (gy * n0 + gx);
    uint h = 1;
    Record pair[2] = {r18, b19[g % 5]};
    pair[g & 1].f1[0] = convert_long_sat(table4[(g & 15)]);
    for (int start = 0 * 23, i = 0; i < 23; i++) {
        { uchar t = as_uchar(b2[(start + i)]); h = h * 33 + (uint)t; }
    }
    { ulong t = as_ulong(pair[g & 1].f1[0]); h = h * 33 + (uint)t + (uint)(t >> 32) * 7; }
    b1[g] = h;
}
