// Newton's method on z^3 = 1. A pixel's hue says which root it reaches, and its shade how soon.
// The host passes MAX_STEPS, CLOSE_ENOUGH and VIEW_HEIGHT.

kernel void newton(global uchar4 *pixels) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float2 z = ((float2)(x, y) + 0.5f - 0.5f * (float2)(width, height)) * (VIEW_HEIGHT / height);

    int steps = 0;
    for (; steps < MAX_STEPS; steps++) {
        float2 square = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y);
        float2 next = (2 * z + (float2)(square.x, -square.y) / dot(square, square)) / 3;
        float2 moved = next - z;
        z = next;
        if (dot(moved, moved) < CLOSE_ENOUGH)
            break;
    }

    int3 hue = z.x > 0 ? (int3)(255, 176, 59) : z.y > 0 ? (int3)(64, 196, 208) : (int3)(222, 84, 138);
    pixels[y * width + x] = (uchar4)(convert_uchar3(hue * (MAX_STEPS - steps) / MAX_STEPS), 255);
}
