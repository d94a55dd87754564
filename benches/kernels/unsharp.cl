// Sharpens an image by its difference from a blur of nine samples.
constant sampler_t NEAREST = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void unsharp(global float4 *out, read_only image2d_t picture, float amount) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 blur = 0, own = read_imagef(picture, NEAREST, at);
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            blur += read_imagef(picture, NEAREST, at + (int2)(dx, dy)) / (4 << abs(dx) << abs(dy));
    out[at.y * get_image_width(picture) + at.x] = own + amount * (own - blur);
}
