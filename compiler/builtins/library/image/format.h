// How pixels lie in memory. All of this is the same for every lane, and constant once launch facts give the format.
#pragma once

#include "image.h"

typedef struct {
    uint order, type;
    uint size_shift;    // the logarithm of a pixel's size in bytes
    uint channel_shift; // the same for a channel, or zero if the channels are packed
    uint4 offset, mask; // where each channel lies in its word
    bool is_signed;
} Format;

// A set of orders or of types, as one bit for each.
#define ORDER(name) (1u << (CLK_##name - CLK_R))
#define TYPE(name) (1u << (CLK_##name - CLK_SNORM_INT8))
HELPER bool order_in(uint order, uint set) { return set >> (order - CLK_R) & 1; }
HELPER bool type_in(uint type, uint set) { return set >> (type - CLK_SNORM_INT8) & 1; }

HELPER uint count_shift_of(uint order) {
    uint single = ORDER(R) | ORDER(A) | ORDER(INTENSITY) | ORDER(LUMINANCE) | ORDER(DEPTH);
    return order_in(order, single) ? 0 : order_in(order, ORDER(RG) | ORDER(RA)) ? 1 : 2;
}

HELPER uint channel_shift_of(uint type) {
    uint shorts = TYPE(SNORM_INT16) | TYPE(UNORM_INT16) | TYPE(SIGNED_INT16) | TYPE(UNSIGNED_INT16) | TYPE(HALF_FLOAT);
    return type_in(type, TYPE(SIGNED_INT32) | TYPE(UNSIGNED_INT32) | TYPE(FLOAT)) ? 2 : type_in(type, shorts) ? 1 : 0;
}

HELPER Format packed(Format format, uint size_shift, uint4 offset, uint4 mask) {
    format.size_shift = size_shift, format.offset = offset, format.mask = mask;
    return format;
}

HELPER Format format_of(image_handle image) {
    Format format = {.order = __cruller_image_order(image), .type = __cruller_image_data_type(image)};
    format.channel_shift = channel_shift_of(format.type);
    format.size_shift = format.channel_shift + count_shift_of(format.order);
    uint bits = 8 << format.channel_shift;
    format.offset = (uint4)(0, 1, 2, 3) * bits % 32;
    format.mask = UINT_MAX >> (32 - bits);
    format.is_signed = type_in(format.type, TYPE(SNORM_INT8) | TYPE(SNORM_INT16) | TYPE(SIGNED_INT8) |
                                                TYPE(SIGNED_INT16) | TYPE(SIGNED_INT32));
    switch (format.type) {
    case CLK_UNORM_SHORT_565: return packed(format, 1, (uint4)(11, 5, 0, 0), (uint4)(31, 63, 31, 0));
    case CLK_UNORM_SHORT_555: return packed(format, 1, (uint4)(10, 5, 0, 0), (uint4)(31, 31, 31, 0));
    case CLK_UNORM_INT_101010: return packed(format, 2, (uint4)(20, 10, 0, 0), (uint4)(1023, 1023, 1023, 0));
    case CLK_UNORM_INT_101010_2: return packed(format, 2, (uint4)(22, 12, 2, 0), (uint4)(1023, 1023, 1023, 3));
    default: return format;
    }
}

// Floats from an image of 32-bit integers are undefined. GPUs pass the bits through, and programs copy images so.
HELPER bool holds_words(Format format) { return format.channel_shift == 2; }

// The greatest value of each channel, which in a normalised format stands for 1.
HELPER uint4 greatest(Format format) { return format.mask >> (uint)format.is_signed; }

// Pixels are counted in 32 bits, which makes for the fastest gathers. The driver keeps images within that.
typedef struct {
    global void *pixels;
    int row, slice;
} Grid;

HELPER Grid grid_of(image_handle image, Format format) {
    const global Image *memory = described(image);
    return (Grid){(global void *)memory->pixels, memory->row_pitch >> format.size_shift,
                  memory->slice_pitch >> format.size_shift};
}

HELPER int index_of(Grid grid, int3 at) { return at.z * grid.slice + at.y * grid.row + at.x; }

// The program's own memory may hold an image, aligned to no more than a channel.
typedef uint2 __attribute__((aligned(2))) Words2;
typedef uint4 __attribute__((aligned(4))) Words4;
