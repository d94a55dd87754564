// Votes and ballots. A sub-group has at most 32 lanes, so only the first word of a ballot is used.
// Built for each T of: uint
#include "lanes.h"

COLLECTIVE int sub_group_any(int predicate) { return __cruller_ballot(predicate) != 0; }
COLLECTIVE int sub_group_all(int predicate) { return __cruller_ballot(!predicate) == 0; }
COLLECTIVE int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
COLLECTIVE int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
COLLECTIVE int sub_group_elect(void) { return __cruller_lane() == lowest(__cruller_ballot(true)); }

COLLECTIVE int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
COLLECTIVE int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }

HELPER uint4 ballot_of(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
HELPER uint own_lane(void) { return 1u << __cruller_lane(); }
HELPER uint every_lane(void) { return UINT_MAX >> (32 - __cruller_sub_group_size()); }

COLLECTIVE uint4 sub_group_ballot(int predicate) { return ballot_of(__cruller_ballot(predicate)); }

BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return (ballot.x & own_lane()) != 0; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot[index / 32 % 4] >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcount(ballot.x & every_lane()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & lanes_below()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return lowest(ballot.x & every_lane()); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return highest(ballot.x & every_lane()); }

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return __builtin_popcount(ballot.x & (lanes_below() | own_lane()));
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return ballot_of(own_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return ballot_of(lanes_below()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return ballot_of(lanes_below() | own_lane()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return ballot_of(every_lane() & ~lanes_below()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return ballot_of(every_lane() & ~lanes_below() & ~own_lane()); }
