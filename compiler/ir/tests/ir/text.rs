//! The text form.

use cruller_ir::Function;

use crate::launch::Setup;
use crate::{random, seeds};

#[test]
fn random_functions_survive_the_round_trip() {
    for seed in seeds(200) {
        let function = random::function(seed, 64);
        let parsed: Function = function.to_string().parse().unwrap();
        assert_eq!(parsed.to_string(), function.to_string());
        assert!(Setup::PLAIN.run(&parsed) == Setup::PLAIN.run(&function), "seed {seed}");
    }
}

#[test]
fn each_kind_of_leaf_and_modifier_survives() {
    let text = r#"kernel all 32
file "a folder/with "quotes", \ and @.cl"
slot0 constant 3 align 1 1 2 255
slot1 local 64 align 16
%0:f32 = fma -0.0:f32, 1e-45:f32, inf:f32 @0:3:5
%1:f64 = fdiv approximate 0.1:f64, 0x7ff8000000000001:f64
%2:f16 = fadd 65504.0:f16, 5.9604645e-8:f16
%3:i64 = add -9223372036854775808:i64, enqueued_local_size.z:i64
%4:i8, %5:i8 = load volatile ordered align 1 slot0:constant
%6:local = select true:bool, slot1:local, undef:local
%7:global = ptr_add small program_data:global, arg3+12:i32
barrier local global
loop
  if false:bool
  else
    sub_group_barrier
  end
repeat false:bool with exit
"#;
    let function: Function = text.parse().unwrap();
    crate::verify(&function);
    assert_eq!(function.to_string(), text);
    assert_eq!(function.files, [r#"a folder/with "quotes", \ and @.cl"#]);
}

#[test]
fn errors_give_the_line_and_what_was_expected() {
    for (text, message) in [
        ("", "line 0: expected kernel"),
        ("kernel k 16", "line 1: expected 32 or 64"),
        ("kernel k 64 more", "line 1: expected the end of the line"),
        ("kernel k 64\nslot0 shared 4 align 4", "line 2: expected a space"),
        ("kernel k 64\n\n; a comment\n%0:i32 = plus 1:i32", "line 4: expected an operation"),
        ("kernel k 64\n%0:i33 = abs 1:i32", "line 2: expected a type"),
        ("kernel k 64\n%0:i32 abs 1:i32", "line 2: expected ="),
        ("kernel k 64\n%0:i32 = abs %0", "line 2: expected a value that is defined"),
        ("kernel k 64\n%0:i32 = abs slot0:i32", "line 2: expected a leaf"),
        ("kernel k 64\nbarrier @1:2", "line 2: expected a position"),
        ("kernel k 64\nif true:bool\nbarrier", "line 3: expected end"),
        ("kernel k 64\nloop\nend", "line 3: expected repeat"),
        ("kernel k 64\nelse", "line 2: expected an instruction"),
    ] {
        assert_eq!(text.parse::<Function>().unwrap_err().to_string(), message, "{text}");
    }
}

#[test]
fn damaged_text_never_panics() {
    for seed in seeds(500) {
        let (text, mut rng) = (random::function(seed % 16, 64).to_string(), fastrand::Rng::with_seed(seed));
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ':']).collect();
        let [from, to] = [0, 1].map(|_| rng.usize(..words.len()));
        words[to] = if rng.bool() { words[from] } else { "" };
        if let Ok(function) = words.concat().parse::<Function>()
            && cruller_ir::verify(&function).is_ok()
        {
            assert!(function.to_string().parse::<Function>().is_ok(), "seed {seed}");
        }
    }
}
