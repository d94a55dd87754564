// Marches rays through a cube of bytes with trilinear samples, until they are opaque.
#define SIDE 64

float sample(global const uchar *cube, float3 p) {
    float3 whole, part = fract(p, &whole);
    int3 i = convert_int3(whole);
    global const uchar *c = cube + (i.z * SIDE + i.y) * SIDE + i.x;
    float4 low = (float4)(c[0], c[SIDE], c[SIDE * SIDE], c[SIDE * SIDE + SIDE]);
    float4 high = (float4)(c[1], c[SIDE + 1], c[SIDE * SIDE + 1], c[SIDE * SIDE + SIDE + 1]);
    float4 x = mix(low, high, part.x);
    float2 y = mix(x.even, x.odd, part.y);
    return mix(y.x, y.y, part.z) / 255;
}

kernel void volume(global float *picture, global const uchar *cube) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    float3 step = normalize((float3)((x + 0.5f) / n - 0.5f, (y + 0.5f) / n - 0.5f, 0.7f)), p = (float3)(31, 31, 0.5f);
    float light = 0, clear = 1;
    for (; all(p >= 0) && all(p < SIDE - 1) && clear > 0.05f; p += step) {
        float density = sample(cube, p), opacity = 0.25f * smoothstep(0.4f, 0.9f, density);
        light += clear * opacity * density, clear *= 1 - opacity;
    }
    picture[y * n + x] = light;
}
