//! Descriptors and their meanings.

use cruller_intel_isa::message::{Message, SharedFunction};
use cruller_program::Generation::{Gen7, Gen8, Gen9, Gen75};

/// The descriptors are those of Intel's compiler, and the words agree with what iga64 says of each.
#[test]
fn descriptors_of_intels_compiler_have_their_meanings() {
    let cases = [
        (0xc, 0x0240_6001, "untyped read xyzw, 8 lanes, surface 1"),
        (0xc, 0x0202_6c01, "untyped write xy, 8 lanes, surface 1"),
        (0xa, 0x0211_0402, "scattered read of 2 x 8 bits, 8 lanes, surface 2"),
        (0xc, 0x0414_01ff, "a64 scattered read of 1 x 32 bits, 8 lanes, stateless"),
        (0xc, 0x0404_87ff, "a64 atomic add, 8 lanes, stateless"),
        (0xc, 0x0203_5005, "typed write xyzw, low lanes, surface 5"),
        (0xa, 0x0219_e000, "fence, committed"),
        (0x2, 0x024b_8000, "sampler 0: sample-level-zero, 8 lanes, surface 0"),
        (0x7, 0x0200_0010, "end of thread"),
    ];
    for (function, descriptor, words) in cases {
        let function = SharedFunction::from_repr(function).unwrap();
        let message = Message::decode(Gen9, function, descriptor).unwrap();
        assert_eq!(message.request.to_string(), words);
        assert_eq!(message.encode(Gen9), Ok((function, descriptor)));
    }
}

#[test]
fn every_message_that_decodes_encodes_to_the_same_meaning() {
    let mut known = 0;
    for generation in [Gen7, Gen75, Gen8, Gen9] {
        for function in (0..16).filter_map(SharedFunction::from_repr) {
            for descriptor in (0..1 << 12).map(|controls| 0x0430_0007 | controls << 8) {
                let Ok(message) = Message::decode(generation, function, descriptor) else { continue };
                let (to, encoded) = message.encode(generation).unwrap();
                assert_eq!((to, Message::decode(generation, to, encoded)), (function, Ok(message)));
                known += 1;
            }
        }
    }
    assert!(known > 10_000);
}

#[test]
fn a_generation_refuses_the_messages_of_later_ones() {
    let a64 = Message::decode(Gen9, SharedFunction::DataCache1, 0x0414_01ff).unwrap();
    assert!(a64.encode(Gen75).is_err());
    let untyped = Message::decode(Gen9, SharedFunction::DataCache1, 0x0240_6001).unwrap();
    assert_eq!(untyped.encode(Gen7), Ok((SharedFunction::DataCache0, 0x0241_6001)));
}
