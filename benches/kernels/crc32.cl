kernel void crc32(global uint *sums, global const uchar *data, constant uint *table, int length) {
    global const uchar *mine = data + get_global_id(0) * length;
    uint crc = ~0u;
    for (int i = 0; i < length; i++) crc = table[(crc ^ mine[i]) & 255] ^ crc >> 8;
    sums[get_global_id(0)] = ~crc;
}
