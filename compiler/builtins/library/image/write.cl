// The software sampler's writes.
#include "format.h"

// From red, green, blue and alpha to the order of memory.
HELPER uint4 arrange(Format format, uint4 c) {
    switch (format.order) {
    case CLK_A: return c.wwww;
    case CLK_RA: return c.xwww;
    case CLK_BGRA: return c.zyxw;
    case CLK_ARGB: return c.wxyz;
    case CLK_ABGR: return c.wzyx;
    default: return c;
    }
}

HELPER uint4 encode_floats(Format format, float4 c) {
    if (holds_words(format)) return as_uint4(c);
    if (format.type == CLK_HALF_FLOAT)
        return __builtin_convertvector(as_ushort4(__builtin_convertvector(c, half4)), uint4);
    float4 high = __builtin_convertvector(greatest(format), float4), low = format.is_signed ? -high - 1 : 0;
    c *= high;
    if (format.is_signed) c = c == c ? c : 0; // For an unsigned format, the lower limit turns a NaN to zero.
    c = c > low ? c : low;
    c = c < high ? c : high;
    return as_uint4(__builtin_convertvector(__builtin_elementwise_roundeven(c), int4));
}

HELPER uint4 encode_integers(Format format, uint4 c) {
    if (!format.is_signed) return __builtin_elementwise_min(c, format.mask);
    int4 high = as_int4(greatest(format));
    return as_uint4(__builtin_elementwise_min(__builtin_elementwise_max(as_int4(c), ~high), high));
}

HELPER void store_channels(Format format, global void *pixels, int index, uint4 c) {
    c = (c & format.mask) << format.offset;
    if (format.channel_shift < 2) c.xy = c.xz | c.yw;
    if (format.channel_shift < 1) c.x |= c.y;
    switch (format.size_shift) {
    case 0: ((global uchar *)pixels)[index] = c.x; break;
    case 1: ((global ushort *)pixels)[index] = c.x; break;
    case 2: ((global uint *)pixels)[index] = c.x; break;
    case 3: ((global Words2 *)pixels)[index] = c.xy; break;
    default: ((global Words4 *)pixels)[index] = c;
    }
}

// A write outside the image is undefined. GPUs drop it, and programs count on that.
BUILTIN void __image_store(image_handle image, Shape shape, Kind kind, int3 at, uint4 pixel) {
    int3 inside = as_uint3(at) < as_uint3(size_of(image));
    if (!(inside.x & (AXES(shape) >= PLANE ? inside.y : -1) & (shape >= VOLUME ? inside.z : -1))) return;
    Format format = format_of(image);
    Grid grid = grid_of(image, format);
    uint4 c = arrange(format, pixel);
    c = kind == FLOATS ? encode_floats(format, as_float4(c)) : encode_integers(format, c);
    store_channels(format, grid.pixels, index_of(grid, at), c);
}
