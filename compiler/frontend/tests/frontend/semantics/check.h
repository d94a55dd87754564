// Each test runs as one group of 8 work-items. `zero` hides values from the optimiser, except in the variant that has
// it as a launch fact.
#define TEST(name) kernel void name(global uint *report, int zero)

// The report holds the last line that failed, and the number of checks. The words after those are scratch space.
#define CHECK(truth) (atomic_inc(report + 1), (truth) ? 0 : atomic_max(report, __LINE__))

#define SCRATCH ((global void *)(report + 32))
