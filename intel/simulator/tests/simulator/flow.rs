//! Channels that part and rejoin.

use crate::{each, lanes};

#[test]
fn if_and_else_split_the_channels() {
    let result = lanes(
        "
                cmp (16|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 5:d
        (f0.0)  if (16|M0) other end
                mov (16|M0) r6.0<1>:d 10:d
                else (16|M0) end end
        other:
                mov (16|M0) r6.0<1>:d 20:d
        end:
                endif (16|M0) after
        after:
                add (16|M0) r6.0<1>:d r6.0<8;8,1>:d 1:d",
    );
    assert_eq!(result, each(|lane| if lane < 5 { 11 } else { 21 }));
}

#[test]
fn each_channel_leaves_a_loop_in_its_own_time() {
    let odd_sum = lanes(
        "
                mov (16|M0) r10.0<1>:d 0:d
        again:
                add (16|M0) r10.0<1>:d r10.0<8;8,1>:d 1:d
                cmp (16|M0) (gt)f0.0 null<1>:d r10.0<8;8,1>:d r2.0<8;8,1>:d
        (f0.0)  break (16|M0) end end
                and (16|M0) (eq)f0.0 null<1>:d r10.0<8;8,1>:d 1:d
        (f0.0)  cont (16|M0) end end
                add (16|M0) r6.0<1>:d r6.0<8;8,1>:d r10.0<8;8,1>:d
        end:
                while (16|M0) again",
    );
    assert_eq!(odd_sum, each(|lane| (1..=lane).step_by(2).sum()));
}

#[test]
fn a_forward_goto_takes_the_channels_that_fail_and_a_backward_one_those_that_pass() {
    let result = lanes(
        "
                cmp (16|M0) (gt)f0.0 null<1>:d r2.0<8;8,1>:d 3:d
        (f0.0)  goto (16|M0) end end
        again:
                add (16|M0) r6.0<1>:d r6.0<8;8,1>:d 1:d
                cmp (16|M0) (lt)f0.0 null<1>:d r6.0<8;8,1>:d r2.0<8;8,1>:d
        (f0.0)  goto.b (16|M0) end again
        end:
                join (16|M0) after
        after:",
    );
    assert_eq!(result, each(|lane| if lane > 3 { lane } else { 0 }));
}

#[test]
fn a_call_returns_when_all_its_channels_have() {
    let result = lanes(
        "
                cmp (16|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 8:d
                cmp (16|M0) (lt)f0.1 null<1>:d r2.0<8;8,1>:d 4:d
        (f0.0)  call (16|M0) r12.0<1>:d function
        (W)     jmpi after
        function:
                add (16|M0) r6.0<1>:d r6.0<8;8,1>:d 1:d
        (f0.1)  ret (16|M0) r12.0<2;2,1>:d
                add (16|M0) r6.0<1>:d r6.0<8;8,1>:d 1:d
                ret (16|M0) r12.0<2;2,1>:d
        after:",
    );
    assert_eq!(result, each(|lane| [1, 2, 0, 0][lane as usize / 4]));
}
