// The block reads and writes of cl_intel_subgroups and its char, short and long forms.
// Built for each T of: uchar ushort uint ulong
#include "../image/format.h"

#define V(n) VECTOR(T, n)

DECLARE_HANDLES(image2d_t)

// In a buffer, a lane's elements are a sub-group's size apart.
HELPER uint place(int element) { return element * __cruller_sub_group_size() + __cruller_lane(); }

// In an image they stand in a column, and x counts bytes.
typedef T __attribute__((aligned(1))) Loose;

HELPER int last_column(image_handle image) { return (size_of(image).x << format_of(image).size_shift) - sizeof(T); }

HELPER global Loose *element_at(image_handle image, int2 at) {
    return (global Loose *)((global uchar *)described(image)->pixels + at.y * described(image)->row_pitch + at.x);
}

HELPER int2 own(int2 corner, int row) { return corner + (int2)(__cruller_lane() * sizeof(T), row); }

// The hardware moves whole words. This gives up to four bytes from anywhere.
HELPER uint read_word(image_handle image, int2 at, uint size) {
    uint skipped = at.x % 4, word = __cruller_raw_image_load(image, at.x / 4, at.y, 0).x >> 8 * skipped;
    if (RARELY(skipped + size > 4)) word |= __cruller_raw_image_load(image, at.x / 4 + 1, at.y, 0).x << -8 * skipped;
    return word;
}

// A written block starts at a word, so neighbouring lanes make up each. The hardware drops those beyond the edge.
HELPER CONVERGENT void write_words(image_handle image, int2 at, ulong bits) {
    uint own = bits;
#pragma unroll
    for (uint next = 1; next < 4 / sizeof(T); next++)
        bits |= __cruller_shuffle(own, __cruller_lane() | next) << next * BITS(T);
    if (sizeof(T) >= 4 || __cruller_lane() * sizeof(T) % 4 == 0)
        __cruller_raw_image_store(image, at.x >> 2, at.y, 0, (uint)bits);
    if (sizeof(T) == 8) __cruller_raw_image_store(image, (at.x >> 2) + 1, at.y, 0, (uint)(bits >> 32));
}

// A read beyond the edge repeats it.
HELPER T read_element(image_handle image, int2 at) {
    at = __builtin_elementwise_min(at, (int2)(last_column(image), size_of(image).y - 1));
    at = __builtin_elementwise_max(at, (int2)0);
    if (!__cruller_has_sampler()) return *element_at(image, at);
    if (sizeof(T) < 8) return read_word(image, at, sizeof(T));
    return as_ulong((uint2)(read_word(image, at, 4), read_word(image, at + (int2)(4, 0), 4)));
}

HELPER CONVERGENT void write_element(image_handle image, int2 at, T value) {
    if (__cruller_has_sampler())
        write_words(image, at, value);
    else if (at.x >= 0 && at.x <= last_column(image) && (uint)at.y < (uint)size_of(image).y)
        *element_at(image, at) = value;
}

#define EACH_ELEMENT(n, k) _Pragma("unroll") for (int k = 0; k < (int)vec_step(V(n)); k++)
#define ELEMENTS(v) ((private T *)&v)

#define READ(n, name, element, ...) \
    BUILTIN V(n) JOIN(name, n)(__VA_ARGS__) { \
        V(n) v; \
        EACH_ELEMENT(n, k) ELEMENTS(v)[k] = element; \
        return v; \
    }
#define IMAGE_READ(n, name, access) \
    READ(n, name, read_element(__cruller_image(image), own(at, k)), access image2d_t image, int2 at)
#define IMAGE_WRITE(n, name, access) \
    COLLECTIVE void JOIN(name, n)(access image2d_t image, int2 at, V(n) v) { \
        EACH_ELEMENT(n, k) write_element(__cruller_image(image), own(at, k), ELEMENTS(v)[k]); \
    }

#define OF_WIDTH(n, read, write) \
    READ(n, read, p[place(k)], const global T *p) \
    IMAGE_READ(n, read, read_only) \
    IMAGE_READ(n, read, read_write) \
    BUILTIN void JOIN(write, n)(global T * p, V(n) v) { EACH_ELEMENT(n, k) p[place(k)] = ELEMENTS(v)[k]; } \
    IMAGE_WRITE(n, write, write_only) \
    IMAGE_WRITE(n, write, read_write)

#define BLOCKS(n, suffix) \
    OF_WIDTH(n, JOIN(intel_sub_group_block_read, suffix), JOIN(intel_sub_group_block_write, suffix))
#define WITH_SUFFIX(suffix) BLOCKS(, suffix) BLOCKS(2, suffix) BLOCKS(4, suffix) BLOCKS(8, suffix)

#if BITS(T) == 8
WITH_SUFFIX(_uc)
BLOCKS(16, _uc)
#elif BITS(T) == 16
WITH_SUFFIX(_us)
BLOCKS(16, _us)
#elif BITS(T) == 32
WITH_SUFFIX()
WITH_SUFFIX(_ui)
#else
WITH_SUFFIX(_ul)
#endif
