// {"options":"-cl-std=CL3.0","oracle":"Language","range":{"dimensions":1,"offset":[0,0,0],"global":[38,1,1],"local":[64,1,1]},"arguments":[{"Buffer":[152,"Noise"]},{"Buffer":[304,"Noise"]},{"Buffer":[200,"Noise"]},{"Buffer":[200,"Noise"]},{"Buffer":[64,"Noise"]},{"Buffer":[64,"Noise"]},{"Int":2},{"Int":8},{"Int":38},{"Buffer":[304,"Noise"]},{"Buffer":[304,"Noise"]},{"Noise":8},{"Buffer":[40,"Noise"]},{"Int":24},{"Int":5},{"Int":6},{"Int":1},{"Int":4},{"Int":19},{"Int":3},{"Int":37}],"suspect":{"Driver":{"Gen":"Skl"}}}
#pragma OPENCL FP_CONTRACT OFF
typedef struct { long f0[1]; } Record;
kernel void test(global uint * b0, const constant long * b1, global uint * b2, global uint * b3, global uint * b4, global uint * b5, int n7, int n9, int n10, global long * b11, global long * b12, Record r13, global Record * b14, int n18, int n19, int n20, int n22, int n23, int n26, int n27, int n28) {
    const int gx = get_global_id(0);
    const int g = gx;
    uint h = 1;
    {
        int tangle17 = 5;
        tangle17_0:;
        if ((gx >= 27)) goto tangle17_2;
        tangle17_1:;
        tangle17_2:;
        { global long *t = b11; b11 = b12; b12 = t; }
        if (1 && tangle17-- > 0) goto tangle17_1;
        tangle17_3:;
        b12[((g + 11) % n10) * 1 + 0] ^= (long)1;
        tangle17_4: h = h * 3 + tangle17;
    }
    b0[g] = h;
}
