//! How many SIMD16 instructions the simulator runs in a second on one core.

#[path = "../tests/simulator/rig.rs"]
mod rig;

use cpu_time::ThreadTime;
use cruller_program::Chip;
use rig::Rig;

const FLOATS: &str = "
    mad (16|M0) r10.0<1>:f r12.0<4;4,1>:f r10.0<4;4,1>:f r14.0<4;4,1>:f {Align16}
    mul (16|M0) r16.0<1>:f r10.0<8;8,1>:f r14.0<0;1,0>:f
    add (16|M0) r18.0<1>:f r16.0<8;8,1>:f -r12.0<8;8,1>:f
    sel (16|M0) (ge)f0.1 r20.0<1>:f r18.0<8;8,1>:f 0.0:f
";
const INTEGERS: &str = "
    mul (16|M0) r22.0<1>:d r22.0<8;8,1>:d r2.0<8;8,1>:d
    shr (16|M0) r24.0<1>:ud r22.0<8;8,1>:ud 7:ud
    xor (16|M0) r22.0<1>:ud r22.0<8;8,1>:ud r24.0<8;8,1>:ud
    add (16|M0) r22.0<1>:d r22.0<8;8,1>:d r1.0<8;8,1>:uw
";
const DIVERGENCE: &str = "
    and (16|M0) (eq)f1.0 null<1>:d r2.0<8;8,1>:d r40.0<8;8,1>:d
    (f1.0) if (16|M0) end end
    add (16|M0) r26.0<1>:d r26.0<8;8,1>:d 1:d
    end:
    endif (16|M0) after
    after:
";
const LOAD: &str = "send (16|M0) r30:ud r4 0xC 0x04205E00 \n";

/// Wraps instructions in a loop.
fn repeated(body: &str) -> String {
    format!(
        "
        mov (16|M0) r10.0<1>:f r2.0<8;8,1>:d
        mov (16|M0) r12.0<1>:f 1.0:f
        mov (16|M0) r14.0<1>:f 0.5:f
        mov (16|M0) r40.0<1>:d 2000:d
        again:
        {body}
        add (16|M0) (ne)f0.0 r40.0<1>:d r40.0<8;8,1>:d -1:d
        (f0.0) while (16|M0) again"
    )
}

fn main() {
    for (name, body) in [
        ("floats", FLOATS.repeat(4)),
        ("integers", INTEGERS.repeat(4)),
        ("loads", LOAD.repeat(8)),
        ("all, with divergence", [FLOATS, INTEGERS, DIVERGENCE, LOAD].concat()),
    ] {
        let rates = (0..10).map(|_| {
            let start = ThreadTime::now();
            let statistics = Rig { groups: 8, ..Rig::new(Chip::Skl) }.run(&repeated(&body)).unwrap();
            statistics.instructions as f64 / start.elapsed().as_secs_f64()
        });
        println!("{name:<22}{:>6.1} million instructions a second", rates.fold(0.0, f64::max) / 1e6);
    }
}
