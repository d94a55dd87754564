// Ten rounds of a block cipher in the manner of AES, with its tables copied to local memory.
#define COLUMN(a, b, c, d) (t[a >> 24] ^ t[256 + (b >> 16 & 255)] ^ t[512 + (c >> 8 & 255)] ^ t[768 + (d & 255)])

kernel void table_cipher(global uint4 *out, global const uint4 *in, global const uint *tables, constant uint4 *keys) {
    local uint t[1024];
    for (uint i = get_local_id(0); i < 1024; i += get_local_size(0))
        t[i] = tables[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 s = in[get_global_id(0)] ^ keys[0];
    for (int round = 1; round <= 10; round++)
        s = keys[round] ^ (uint4)(COLUMN(s.x, s.y, s.z, s.w), COLUMN(s.y, s.z, s.w, s.x), COLUMN(s.z, s.w, s.x, s.y),
                                  COLUMN(s.w, s.x, s.y, s.z));
    out[get_global_id(0)] = s;
}
