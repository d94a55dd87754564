// {"options":"-cl-std=CL3.0","oracle":"Target","range":{"dimensions":1,"offset":[0,0,0],"global":[7,1,1],"local":[7,1,1]},"arguments":[{"Buffer":[28,"Noise"]},{"Buffer":[96,"Noise"]},{"Buffer":[7,"Noise"]},{"Int":40},{"Int":1},{"Int":12},{"Int":7},{"Buffer":[224,"Noise"]},{"Alias":7},{"Buffer":[84,"Noise"]},{"Buffer":[84,"Noise"]},{"Int":0},{"Int":8},{"Int":36},{"Int":4},{"Int":3}],"suspect":{"Driver":{"Gen":"Chv"}}}
#pragma OPENCL FP_CONTRACT OFF
kernel void test(global uint * b0, const constant long * b1, const global char * b2, int n6, int n8, int n9, int n11, global long * b12, global long * b13, global uint * b14, global uint * b15, int n18, int n19, int n20, int n21, int n22) {
    const uint gx = get_global_id(0);
    const uint g = gx;
    uint h = 1;
    uint v10 = (uint)1;
    uint *p17[] = {&b15[g * 3 + 0]};
    if (((g / 1) >= 2)) {
        if ((convert_uint_sat(b12[0 * n11 + (6 - g)]) > (uint)1)) { b0[g] = h; return; }
        p17[0] = &v10;
    }
    { uint t = as_uint((*p17[0])); h = h * 33 + (uint)t; }
    b0[g] = h;
}
