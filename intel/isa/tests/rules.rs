//! Each rule refuses an instruction that breaks it, on the chips that have the rule and on no others.

use cruller_intel_isa::{Instruction, validate};
use cruller_program::Chip;

/// Each line has the chips that refuse an instruction, a part of their reason, and the instruction.
const CASES: &str = "
all         | opcode is `illegal`     | illegal
all         | exclude each other      | mov (8|M0) r2.0<1>:d 1:d {Atomic,Switch}
all         | first channel           | mov (16|M8) r2.0<1>:d 1:d
all         | works on integers       | and (8|M0) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f
all         | works on floats         | mad (8|M0) r2.0<1>:d r3.0<2;1>:d r4.0<2;1>:d r5.0<1>:d
all         | single precision        | rndd (8|M0) r2.0<1>:f r3.0<8;8,1>:d
all         | all integers            | add (8|M0) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:d
all         | cannot be null          | add (8|M0) r2.0<1>:d r3.0<8;8,1>:d null<0;1,0>:d
all         | only the first source   | add (8|M0) r2.0<1>:d r3.0<8;8,1>:d acc0.0<8;8,1>:d
all         | no source modifiers     | cbit (8|M0) r2.0<1>:ud -r3.0<8;8,1>:ud
all         | needs a condition       | cmp (8|M0) r2.0<1>:d r3.0<8;8,1>:d 0:d
all         | not both                | (f0.0) sel (8|M0) (lt)f0.0 r2.0<1>:d r3.0<8;8,1>:d 0:d
ivb hsw     | needs {Switch}          | cmp (8|M0) (lt)f0.0 null<1>:d r3.0<8;8,1>:d 0:d
ivb         | at most 8 dwords        | cmp (16|M0) (lt)f0.0 r6.0<1>:d r3.0<8;8,1>:d 0:d
hsw         | bit field insert        | bfi1 (16|M0) r2.0<1>:ud r4.0<8;8,1>:ud r6.0<8;8,1>:ud
bdw chv skl | factor of a mixed       | mul (8|M0) r2.0<1>:d r3.0<8;8,1>:w r4.0<8;8,1>:d
all         | at most 8 channels      | math.iqot (16|M0) r2.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d
ivb hsw     | no immediates           | math.pow (8|M0) r2.0<1>:f r3.0<8;8,1>:f 2.0:f
all         | cannot be an immediate  | add (8|M0) r2.0<1>:d 1:d r3.0<8;8,1>:d
all         | stride of the execution | mov (8|M0) r2.0<1>:w r3.0<8;8,1>:d
all         | stride of the execution | add (8|M0) r2.0<1>:b r3.0<8;8,1>:b 1:w
all         | alignment of the exec   | mov (8|M0) r2.2<4>:b r3.0<8;8,1>:d
all         | vector immediate        | mov (8|M0) r2.0<1>:d 0x76543210:v
all         | at most two registers   | mov (32|M0) r2.0<1>:d 0:d
all         | at most two registers   | mov (16|M0) r2.0<1>:d r4.0<16;4,2>:d
all         | within the register     | mov (16|M0) r127.0<1>:d 0:d
all         | no wider                | mov (4|M0) r2.0<1>:d r3.0<8;8,1>:d
all         | single row              | mov (4|M0) r2.0<1>:d r3.0<8;4,1>:d
all         | no horizontal stride    | mov (4|M0) r2.0<1>:d r3.0<1;1,1>:d
all         | rows of one element     | mov (4|M0) r2.0<1>:d r3.0<0;4,0>:d
all         | only the vertical       | mov (8|M0) r2.0<1>:d r3.4<8;8,1>:d
all         | aligned to its type     | mov (1|M0) r2.0<1>:d r3.0+2<0;1,0>:d
ivb hsw bdw chv | half of its channels | mov (8|M0) r2.2<1>:d 0:d
ivb hsw     | needs a source in two   | mov (16|M0) r2.0<1>:d r4.0<16;16,1>:ub
ivb hsw     | address for each row    | mov (16|M0) r2.0<1>:w r[a0.0]<1,0>:w
ivb         | fills one register      | mad (16|M0) r2.0<1>:f r4.0<2;1>:f r6.0<2;1>:f r8.0<1>:f
all         | starts a group          | mad (4|M0) r2.0<1>:f r4.1<2;1>:f r6.0<2;1>:f r8.0<1>:f
all         | cannot be replicated    | mad (4|M0) r2.0<1>:df r4.0<0;0>:df r6.0<2;1>:df r8.0<1>:df
all         | to bytes or halves      | mov (4|M0) r2.0<1>:df r4.0<4;4,1>:b
chv         | one stride              | mov (4|M0) r2.0<1>:df r4.0<4;4,1>:f
chv         | one stride              | mul (8|M0) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d
chv         | one offset              | mov (2|M0) r2.0<1>:df r4.2<2;2,1>:df
all         | leads backwards         | while (8|M0) 16
all         | take no predicate       | (f0.0) endif (8|M0) 16
all         | notification register   | wait r2.0<0;1,0>:ud
all         | r112 to r127            | send (8|M0) null:ud r2 0x27 0x02000010
all         | needs {EOT}             | send (8|M0) null:ud r112 0x7 0x02000010
all         | whole general registers | send (8|M0) r4:ud r2.1 0xA 0x02110000
all         | payload has the length  | send (8|M0) r4:ud r2 0xA 0x04110000
all         | response has the length | send (8|M0) r4:ud r2 0xA 0x02210000
all         | needs a header          | send (8|M0) r4:ud r2 0xA 0x02100200
bdw chv skl | does not reach r127     | send (8|M0) r127:ud r127 0xA 0x02110000
";

#[test]
fn rules_hold_on_their_own_chips() {
    let mut wrong = Vec::new();
    for case in CASES.trim().lines() {
        let [chips, reason, text] = case.splitn(3, '|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        for chip in [Chip::Ivb, Chip::Hsw, Chip::Bdw, Chip::Chv, Chip::Skl] {
            let verdict = validate(chip, &Instruction::parse(chip.generation(), text).unwrap());
            let is_refused = chips == "all" || chips.contains(&chip.to_string());
            if verdict.map_or_else(|violation| !is_refused || !violation.to_string().contains(reason), |()| is_refused)
            {
                wrong.push(format!("{chip}: {text}: {verdict:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
