//! Listings: labels, compaction, and the ways from text and from bytes back to the same code.

use cruller_intel_isa::{Listing, decode_all, iga};
use cruller_program::{Chip, Generation};

const KERNEL: &str = "
.kernel count
top:
again:
       add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
       cmp (8|M0) (lt)f0.0 r3.0<1>:d r2.0<8;8,1>:d r4.0<8;8,1>:d
(f0.0) if (8|M0) join join   // a comment
       add (8|M0) r5.0<1>:f r5.0<8;8,1>:f 0.1:f
join:
       endif (8|M0) next
next:
(f0.0) while (8|M0) again
(W&f0.0.any8h) jmpi top
(W)    mov (8|M0) r112.0<1>:ud r0.0<8;8,1>:ud
(W)    send (8|M0) null:ud r112 0x27 0x02000010
";

fn compacted(generation: Generation) -> Listing {
    let mut listing = Listing::parse(generation, KERNEL).unwrap().remove(0);
    listing.comment("two lines\r\nof */ a comment");
    listing.compact();
    listing
}

fn text_of(listing: &Listing) -> String {
    let mut text = Vec::new();
    listing.write(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_listing_shows_offsets_labels_compaction_and_messages() {
    let text = text_of(&compacted(Generation::Gen9));
    let lines: Vec<_> = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        ".kernel count",
        "L0:",
        "L0_1:",
        "/* 0 */ add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d {Compacted}",
        "/* 8 */ cmp (8|M0) (lt)f0.0 r3.0<1>:d r2.0<8;8,1>:d r4.0<8;8,1>:d {Compacted}",
        "/* 16 */ (f0.0) if (8|M0) L48 L48",
        "/* 32 */ add (8|M0) r5.0<1>:f r5.0<8;8,1>:f 0x3DCCCCCD:f // 0.1",
        "L48:",
        "/* 48 */ endif (8|M0) L64",
        "L64:",
        "/* 64 */ (f0.0) while (8|M0) L0_1",
        "/* 80 */ (W&f0.0.any8h) jmpi L0",
        "/* 96 */ (W) mov (8|M0) r112.0<1>:ud r0.0<8;8,1>:ud",
        "/* 112 */ (W) send (8|M0) null r112 0x27 0x02000010 {EOT} // end of thread; 1 out, 0 in",
        "// two lines",
        "// of */ a comment",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn listings_assemble_back_to_the_same_bytes() {
    for chip in [Chip::Ivb, Chip::Hsw, Chip::Bdw, Chip::Skl] {
        let generation = chip.generation();
        let listing = compacted(generation);
        let code = listing.assemble().unwrap();
        let decoded: Vec<_> =
            decode_all(generation, &code).map(|(offset, decoded)| (offset, decoded.unwrap())).collect();
        assert_eq!(decoded, listing.instructions().unwrap());
        let both = text_of(&listing) + &text_of(&Listing::disassemble(generation, "again", &code).unwrap());
        for end in ["\r\n", "\r"] {
            let reread = Listing::parse(generation, &format!("\u{feff}{}", both.replace('\n', end))).unwrap();
            let reread: Vec<_> =
                reread.iter().map(|kernel| (kernel.name.as_str(), kernel.assemble().unwrap())).collect();
            assert_eq!(reread, [("count", code.clone()), ("again", code.clone())]);
        }
        if chip != Chip::Ivb {
            iga::check(chip, &code).unwrap();
        }
    }
}

#[test]
fn faults_in_text_name_their_line() {
    let fault = |text| Listing::parse(Generation::Gen9, text).unwrap_err().to_string();
    assert_eq!(fault("nop\nmove (8|M0)"), "line 2: expected an operation, found `move`");
    assert_eq!(fault("mov (8|M0) r2.0<1>:w 70000:w"), "line 1: expected a source, found `70000:w`");
    assert_eq!(fault("\nendif (8|M0) lost"), "line 2: expected a label of this kernel, found `lost`");
    assert_eq!(fault("twice:\ntwice:"), "line 2: expected a new label, found `twice`");
    assert_eq!(fault("nop nop"), "line 1: expected the end of the instruction, found `nop`");
}

#[test]
fn offsets_and_strides_beyond_their_fields_do_not_assemble() {
    for text in [
        "mad (4|M0) r2.63<1>.w:f r4.0<4;4,1>:f r6.0<4;4,1>:f r8.0<4;4,1>:f {Align16}",
        "mad (4|M0) r2.0<1>:f r4.0<4;4,1>:f r6.0<4;4,1>:f r8.63<4;4,1>.wwww:f {Align16}",
        "madm (4|M0) r2.mme1:df r4.nomme<4;2,200>:df r6.mme0:df r8.mme2:df",
    ] {
        assert!(Listing::parse(Generation::Gen9, text).unwrap()[0].assemble().is_err(), "{text}");
    }
}
