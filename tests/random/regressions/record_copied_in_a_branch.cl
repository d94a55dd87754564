// {"options":"-cl-std=CL1.2","oracle":"Language","range":{"dimensions":2,"offset":[0,0,0],"global":[8,8,1],"local":[2,4,1]},"arguments":[{"Buffer":[256,"Noise"]},{"Buffer":[52,"Noise"]},{"Buffer":[32,"Noise"]},{"Int":2},{"Buffer":[1024,"Noise"]},{"Buffer":[1264,"Noise"]},{"Noise":16},{"Buffer":[80,"Noise"]},{"Int":5},{"Int":0},{"Int":44},{"Int":16},{"Int":1},{"Int":4}],"suspect":{"Driver":{"Gen":"Skl"}}}
#pragma OPENCL FP_CONTRACT OFF
typedef struct { long f0[1]; int f1[1]; char f2[1]; } Record;
kernel void test(global uint * b0, const constant int * b1, const constant int * b2, int n4, global long * b8, global char * b9, Record r10, global Record * b11, int n13, int n16, int n17, int n18, int n19, int n20) {
    const int gy = get_global_id(1);
    const int gx = get_global_id(0);
    const int g = (gy * 8 + gx);
    uint h = 1;
    Record pair[2] = {r10, b11[g % 5]};
    if ((convert_long(r10.f2[0]) > (long)1)) {
        pair[convert_uint_sat(r10.f2[0]) & 1] = b11[(uint)1 % 5];
    }
    { uint t = as_uint(r10.f1[0]); h = h * 33 + (uint)t; }
    { uint t = as_uint(pair[g & 1].f1[0]); h = h * 33 + (uint)t; }
    b0[g] = h;
}
