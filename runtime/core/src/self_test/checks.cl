// The kernels of the self-test. Each work-item replaces its seed in `data` with a result that checks.rs predicts.

#define GROUP 64
#define SIDE 16

kernel void arithmetic(global uint *data) {
  uint x = data[get_global_id(0)];
  ulong product = (ulong)x * 0x9e3779b9u;
  float fraction = (float)(x & 0xfff) * 0.25f + 0.5f;
  data[get_global_id(0)] = (uint)(product >> 29) + x / (x % 97 + 1) + (uint)((int)x >> 7) + (uint)(fraction * 8.0f);
}

kernel void divergence(global uint *data) {
  uint x = data[get_global_id(0)] % 1000 + 1, steps = 0;
  for (; x != 1; steps++) {
    if (steps == 100)
      break;
    if (x % 2 == 0) {
      x /= 2;
      continue;
    }
    x = 3 * x + 1;
  }
  data[get_global_id(0)] = x * 256 + steps;
}

kernel void private_memory(global uint *data) {
  uint x = data[get_global_id(0)], table[200];
  for (uint i = 0; i < 200; i++)
    table[(i + x % 200) % 200] = i ^ x;
  data[get_global_id(0)] = table[x / 200 % 200];
}

kernel void local_memory(global uint *data) {
  volatile local uint slots[GROUP * 64];
  uint x = data[get_global_id(0)], own = get_local_id(0) * 64;
  for (uint i = 0; i < 64; i++)
    slots[own + i] = x + i;
  data[get_global_id(0)] = slots[own + x % 64];
}

kernel void barriers(global uint *data) {
  local uint sums[GROUP];
  uint id = get_local_id(0), sum = data[get_global_id(0)];
  for (uint step = 1; step < GROUP; step *= 2) {
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += sums[id ^ step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  data[get_global_id(0)] = sum;
}

kernel void atomics(global uint *data) {
  local uint count;
  if (get_local_id(0) == 0)
    count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&data[get_global_id(0) % 4], count);
}

kernel void paint(global uint *data, write_only image2d_t image) {
  int id = get_global_id(0);
  write_imagef(image, (int2)(id % SIDE, id / SIDE), convert_float4(as_uchar4(data[id])) / 255.0f);
}

// Reads the pixel to the right, which at the edge is the border.
kernel void sample(global uint *data, read_only image2d_t image) {
  const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  int id = get_global_id(0);
  float4 colour = read_imagef(image, sampler, (float2)(id % SIDE + 1.5f, id / SIDE + 0.5f));
  data[id] = as_uint(convert_uchar4_sat_rte(colour * 255.0f));
}
