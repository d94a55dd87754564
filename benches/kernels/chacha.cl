// Encrypts 64 bytes for each work-item with twenty rounds of ChaCha, on rows as vectors.
void mix_rows(uint4 *a, uint4 *b, uint4 *c, uint4 *d) {
    *a += *b, *d = rotate(*d ^ *a, (uint4)16);
    *c += *d, *b = rotate(*b ^ *c, (uint4)12);
    *a += *b, *d = rotate(*d ^ *a, (uint4)8);
    *c += *d, *b = rotate(*b ^ *c, (uint4)7);
}

kernel void chacha(global uint16 *out, global const uint16 *in, constant uint *key) {
    uint16 start = vload16(0, key);
    start.sc = get_global_id(0);
    uint4 a = start.lo.lo, b = start.lo.hi, c = start.hi.lo, d = start.hi.hi;
    for (int round = 0; round < 10; round++) {
        mix_rows(&a, &b, &c, &d);
        b = b.yzwx, c = c.zwxy, d = d.wxyz;
        mix_rows(&a, &b, &c, &d);
        b = b.wxyz, c = c.zwxy, d = d.yzwx;
    }
    out[get_global_id(0)] = in[get_global_id(0)] ^ (start + (uint16)(a, b, c, d));
}
