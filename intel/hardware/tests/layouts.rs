//! Structures pack to the dwords that the manuals give, and unpack again.

use std::collections::HashSet;

use cruller_intel_hardware::command::{Command, GpgpuWalker, MediaVfeState, SimdSize};
use cruller_intel_hardware::state::{self, SurfaceState};
use cruller_intel_hardware::{Model, Structure, SurfaceFormat, Tiling, UnpackError};
use cruller_program::{Chip, Generation};
use strum::IntoEnumIterator;

fn packed(structure: &impl Structure, generation: Generation) -> Vec<u32> {
    let mut dwords = Vec::new();
    structure.pack(generation, &mut dwords);
    dwords
}

#[test]
fn a_walker_moves_its_fields_in_gen8() {
    let walker = GpgpuWalker {
        simd: SimdSize::Simd16,
        thread_width: 4,
        thread_height: 1,
        thread_depth: 1,
        end_x: 5,
        end_y: 6,
        end_z: 7,
        right_mask: 0xff,
        bottom_mask: !0,
        ..GpgpuWalker::default()
    };
    assert_eq!(packed(&walker, Generation::Gen7), [0x7105_0009, 0, 0x4000_0003, 0, 5, 0, 6, 0, 7, 0xff, !0]);
    assert_eq!(
        packed(&walker, Generation::Gen9),
        [0x7105_000d, 0, 0, 0, 0x4000_0003, 0, 0, 5, 0, 0, 6, 0, 7, 0xff, !0]
    );
    for generation in Generation::iter() {
        let dwords = packed(&walker, generation);
        assert_eq!(Command::dwords(generation, dwords[0]), Ok(dwords.len()));
        assert_eq!(Command::unpack(generation, &dwords), Ok(Command::GpgpuWalker(walker)));
    }
}

#[test]
fn an_address_shares_its_dword_and_runs_into_the_next() {
    let vfe = MediaVfeState { scratch: 0x1234_5678_9c00, scratch_code: 3, ..MediaVfeState::default() };
    assert_eq!(packed(&vfe, Generation::Gen8)[1..3], [0x5678_9c03, 0x1234]);
}

#[test]
#[should_panic(expected = "does not fit MediaVfeState::scratch")]
fn a_misaligned_address_is_a_bug() {
    packed(&MediaVfeState { scratch: 4, ..MediaVfeState::default() }, Generation::Gen9);
}

#[test]
fn bad_dwords_are_errors() {
    let unpack = |dwords| Command::unpack(Generation::Gen9, dwords);
    assert_eq!(unpack(&[0x7b00_0005]), Err(UnpackError::UnknownCommand(0x7b00_0005)));
    assert_eq!(unpack(&[0x7105_0000, 0]), Err(UnpackError::Truncated("GpgpuWalker")));
    assert_eq!(unpack(&[0x6904_0003]), Err(UnpackError::Reserved("PipelineSelect::pipeline", 3)));
}

#[test]
fn a_buffer_keeps_its_size() {
    for generation in Generation::iter() {
        for size in [4, 128, 132, 1 << 21, (1 << 30) + 4] {
            let dwords = packed(&SurfaceState::buffer(SurfaceFormat::Raw, 0x1000, size), generation);
            assert_eq!(SurfaceState::unpack(generation, &dwords).unwrap().elements(), size);
        }
    }
}

#[test]
fn sizes_round_up_to_a_code() {
    assert_eq!(state::local_memory_code(Generation::Gen9, 1025), Some(2));
    assert_eq!(state::local_memory_code(Generation::Gen8, 9000), Some(4));
    assert_eq!(state::local_memory_code(Generation::Gen7, 65537), None);
    assert_eq!(state::scratch_code(Generation::Gen7, 3000), Some(2));
    assert_eq!(state::scratch_code(Generation::Gen75, 3000), Some(1));
    assert_eq!(state::scratch_code(Generation::Gen7, 13 << 10), None);
}

#[test]
fn tiling_permutes_a_surface() {
    for tiling in Tiling::iter() {
        let offsets: HashSet<_> = (0..64).flat_map(|y| (0..1024).map(move |x| tiling.offset(1024, x, y))).collect();
        assert_eq!(offsets, (0..64 * 1024).collect());
    }
    assert_eq!(Tiling::Y.offset(256, 16, 1), 528);
}

#[test]
fn every_id_names_one_model_and_every_chip_has_one() {
    for model in Model::all() {
        assert!(model.pci_ids.iter().all(|&id| Model::from_pci_id(id) == Some(model)), "{}", model.name);
        assert!(model.scratch_slots() >= model.threads());
    }
    assert!(Chip::iter().all(|chip| Model::typical(chip).chip == chip));
}
