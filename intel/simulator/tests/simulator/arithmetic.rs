//! Regions, flags, and the corners of integer and floating-point operations.

use cruller_program::Chip;

use crate::{each, lanes, lanes_on};

/// Runs `operation` with the bits `a` in r10.0 and `b` in r11.0, and gives r6.0.
fn scalar(chip: Chip, a: u64, b: u64, operation: &str) -> u32 {
    let set = |place: &str, bits: u64| format!("mov (1|M0) {place}<1>:ud {:#x}:ud \n", bits as u32);
    let setup = [set("r10.0", a), set("r10.1", a >> 32), set("r11.0", b), set("r11.1", b >> 32)].concat();
    let operation = operation.replace("A:", "r10.0<0;1,0>:").replace("B:", "r11.0<0;1,0>:").replace("R:", "r6.0<1>:");
    lanes_on(chip, &(setup + &operation))[0]
}

#[test]
fn integers_are_narrowed_only_at_the_destination() {
    for (a, b, operation, expected) in [
        (0xffff_ffff, 2, "add (1|M0) (sat)R:ud A:ud B:ud", 0xffff_ffff),
        (0x8000_0000, 1, "add (1|M0) (sat)R:d A:d -B:d", 0x8000_0000),
        (0xffff_ffff, 0xffff_ffff, "avg (1|M0) R:ud A:ud B:ud", 0xffff_ffff),
        (0x8000_0000, 33, "asr (1|M0) R:d A:d B:d", 0xc000_0000),
        (0x8000_0000, 33, "shr (1|M0) R:ud A:ud B:ud", 0x4000_0000),
        (1 << 40, 33, "shr (1|M0) R:uq A:uq B:ud", 128),
        (u64::MAX, 0, "mov (1|M0) (sat)r6.0<2>:d A:uq", 0x7fff_ffff),
        (u64::MAX, 1, "sel (1|M0) (lt)f0.0 R:uq A:uq B:uq", 1),
        (0xffff_fff9, 2, "math.iqot (1|M0) R:d A:d B:d", -3i32 as u32),
        (0xffff_fff9, 2, "math.irem (1|M0) R:d A:d B:d", -1i32 as u32),
        (0xffff_0000, 0, "fbh (1|M0) R:ud A:d", 16),
        (0, 0, "fbl (1|M0) R:ud A:ud", u32::MAX),
        (4, 8, "bfi1 (1|M0) R:ud A:ud B:ud", 0xf00),
        (1, 2, "subb (1|M0) R:ud A:ud B:ud {AccWrEn} \n mov (1|M0) R:ud acc0.0<0;1,0>:ud", 1),
    ] {
        assert_eq!(scalar(Chip::Skl, a, b, operation), expected, "{operation}");
    }
}

#[test]
fn haswell_multiplies_by_sixteen_bits_and_mach_adds_the_rest() {
    let (a, b) = (0x9abc_def1, 0x8765_4321);
    assert_eq!(scalar(Chip::Hsw, a, b, "mul (1|M0) R:ud A:ud B:ud"), (a * (b & 0xffff)) as u32);
    assert_eq!(scalar(Chip::Skl, a, b, "mul (1|M0) R:ud A:ud B:ud"), (a * b) as u32);
    let high = "mul (1|M0) acc0.0<1>:ud A:ud B:ud \n mach (1|M0) R:ud A:ud B:ud {AccWrEn}";
    assert_eq!(scalar(Chip::Hsw, a, b, high), ((a * b) >> 32) as u32);
}

#[test]
fn a_negated_logic_source_is_complemented_from_gen8() {
    assert_eq!(scalar(Chip::Hsw, 4, 0xff, "and (1|M0) R:d -A:d B:d"), 0xfc);
    assert_eq!(scalar(Chip::Bdw, 4, 0xff, "and (1|M0) R:d -A:d B:d"), 0xfb);
}

#[test]
fn floats_follow_the_control_register() {
    let bits = |value: f32| u64::from(value.to_bits());
    let with = |mode: u32, a, b, operation| {
        let set = format!("(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud {mode:#x}:ud {{Switch}} \n {operation}");
        scalar(Chip::Skl, a, b, &set)
    };
    let (up, zero, subnormals, add) = (0x10, 0x30, 0x80, "add (1|M0) R:f A:f B:f");
    assert_eq!(with(0, bits(1.0), bits(1e-30), add), 1f32.to_bits());
    assert_eq!(with(up, bits(1.0), bits(1e-30), add), 1f32.next_up().to_bits());
    assert_eq!(with(zero, bits(1.0), bits(-1e-30), add), 1f32.next_down().to_bits());
    assert_eq!(with(zero, u64::MAX, 0, "mov (1|M0) r6.0<2>:f A:uq"), 2f32.powi(64).next_down().to_bits());
    assert_eq!(with(0, 1, 2, add), 0);
    assert_eq!(with(subnormals, 1, 2, add), 3);
    assert_eq!(with(0, 0, 0x40, "add (1|M0) R:hf A:hf B:hf"), 0x40);
    assert_eq!(with(0, 1, 0, "mov (1|M0) R:f A:f"), 1);
    assert_eq!(with(0, bits(2.0), bits(f32::NAN), "sel (1|M0) (lt)f0.0 R:f A:f B:f"), 2f32.to_bits());
    assert_eq!(with(0, bits(-3e9), 0, "mov (1|M0) R:d A:f"), i32::MIN as u32);
    assert_eq!(with(0, bits(f32::NAN), 0, "mov (1|M0) (sat)R:f A:f"), 0);
    assert_eq!(with(0, bits(65519.0), 0, "mov (1|M0) r6.0<2>:hf A:f"), 0x7bff);
}

/// A condition sends an instruction the general way.
#[test]
fn the_shortcut_for_floats_agrees_with_the_general_way() {
    let values = [0.0, -0.0, 1e-40, f32::MIN_POSITIVE, 0.75, -3.3, f32::MAX, f32::INFINITY].map(|x| x.to_bits().into());
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        for opcode in ["add", "mul"] {
            let run = |condition| scalar(Chip::Skl, a, b, &format!("{opcode} (1|M0) {condition} R:f -A:f (abs)B:f"));
            assert_eq!(run(""), run("(eq)f0.0"), "{opcode} {a:#x} {b:#x}");
        }
    }
}

#[test]
fn mad_rounds_once() {
    let a = 1f32.next_up();
    let fused = scalar(
        Chip::Skl,
        a.to_bits().into(),
        (a * a).to_bits().into(),
        "
        mov (8|M0) r12.0<1>:f A:f
        mov (8|M0) r13.0<1>:f -B:f
        mad (8|M0) r6.0<1>:f r13.0<4;4,1>:f r12.0<4;4,1>:f r12.0<4;4,1>:f {Align16}",
    );
    assert_eq!(f32::from_bits(fused), 2f32.powi(-46));
}

#[test]
fn regions_pick_elements() {
    assert_eq!(lanes("mov (16|M0) r6.0<1>:d r1.1<4;2,0>:uw")[..8], [1, 1, 5, 5, 9, 9, 13, 13]);
    assert_eq!(lanes("mov (8|M0) r6.0<1>:w 0xF0000021:v")[..4], [0x2_0001, 0, 0, 0xffff_0000]);
    assert_eq!(lanes("mov (4|M0) r6.0<1>:ud 0x0C080400:uv")[..4], [0, 4, 8, 12]);
    let reversed = "
        mul (16|M0) r10.0<1>:w r1.0<16;16,1>:w -4:w
        add (16|M0) a0.0<1>:uw r10.0<16;16,1>:w 124:w
        mov (16|M0) r6.0<1>:d r[a0.0]<1,0>:d";
    assert_eq!(lanes(reversed), each(|lane| 15 - lane));
}

#[test]
fn flags_enable_channels() {
    let set = "cmp (16|M0) (eq)f1.1 null<1>:d r2.0<8;8,1>:d 9:d \n";
    assert_eq!(lanes(&format!("{set} (~f1.1) mov (16|M0) r6.0<1>:d 1:d")), each(|lane| (lane != 9).into()));
    assert_eq!(lanes(&format!("{set} (f1.1.any4h) mov (16|M0) r6.0<1>:d 1:d")), each(|lane| (lane / 4 == 2).into()));
    assert_eq!(lanes(&format!("{set} (f1.1) mov (8|M8) r6.0<1>:d 1:d")), each(|lane| (lane == 1).into()));
}
