// Five octaves of gradient noise, hashed by a table.
float slope(constant uchar *table, int2 corner, float2 offset) {
    int hash = table[(table[corner.x & 255] + corner.y) & 255];
    switch (hash & 3) {
    case 0: return offset.x + offset.y;
    case 1: return offset.y - offset.x;
    case 2: return offset.x - offset.y;
    default: return -offset.x - offset.y;
    }
}

kernel void clouds(global float *out, constant uchar *table, float scale) {
    float2 p = scale * (float2)(get_global_id(0), get_global_id(1));
    float sum = 0;
    for (float weight = 1; weight > 0.05f; weight /= 2, p *= 2) {
        float2 f = p - floor(p), ease = f * f * f * (f * (f * 6 - 15) + 10);
        int2 c = convert_int2_rtn(p);
        float top = mix(slope(table, c, f), slope(table, c + (int2)(1, 0), f - (float2)(1, 0)), ease.x);
        float bottom = mix(slope(table, c + (int2)(0, 1), f - (float2)(0, 1)), slope(table, c + 1, f - 1), ease.x);
        sum += weight * mix(top, bottom, ease.y);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
