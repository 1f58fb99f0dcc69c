// Kernels that between them use most of what a descriptor and the metadata can say.
__global int initialised[3] = {1, 2, 3};
__global long zeroed[100];
__constant short table[2] = {0x1122, 0x3344};
struct pair { char c; double d; };

__kernel void arguments(char c, struct pair p, __global int *out, __local int *shared, __constant float4 *in) {
  *shared = c + p.d + in->w + initialised[c] + table[c] + zeroed[c]++;
  out[__builtin_amdgcn_workitem_id_y()] = shared[c] + __builtin_amdgcn_workgroup_id_z();
}

__kernel void hidden(char c) { zeroed[0] = c + *(__constant int *)__builtin_amdgcn_implicitarg_ptr(); }

__kernel __attribute__((reqd_work_group_size(8, 4, 2))) void memory(__global int *out, int n) {
  __local volatile int lds[100];
  volatile int scratch[50];
  scratch[n] = lds[n];
  __asm volatile("" ::: "v70", "s60");
  *out = scratch[n + 1] + *(__constant int *)__builtin_amdgcn_dispatch_ptr();
}

int __attribute__((noinline)) recurse(int n) { return n < 2 ? n : recurse(n - 1) * recurse(n - 2); }
__kernel void calls(__global int *out) { *out = recurse(*out); }

__kernel void empty(void) {}
