//! Memory: the application's own, shared addresses, dma-bufs and images.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use cruller_program::{Chip, ImageKind};
use cruller_runtime::Error;
use cruller_runtime::device::*;
use cruller_runtime::image::{ChannelOrder, ChannelType, ImageFormat, ImageLayout};

use crate::rig::{Rig, lazy, on, on_device, on_host};

#[repr(align(64))]
struct Lines([u32; 48]);

#[test]
fn whole_cache_lines_of_the_application_are_used_in_place() {
    on([Chip::Ivb, Chip::Chv, Chip::Skl].map(lazy), |device| {
        let mut lines = Box::new(Lines([1; 48]));
        let mut allocate = |start: usize, length: usize| {
            // SAFETY: the dwords outlive the memory.
            let host = unsafe { HostPointer::new(lines.0.as_mut_ptr().add(start)) };
            let memory =
                device.allocate(&Allocation { size: length * 4, host: Some(host), ..Default::default() }).unwrap();
            (memory.host() == Some(host), memory)
        };
        assert!(!allocate(1, 16).0 && !allocate(0, 15).0);
        // Two buffers in one page.
        for ((in_place, memory), amount) in [allocate(0, 16), allocate(32, 16)].into_iter().zip([10, 20]) {
            assert!(in_place);
            assert_eq!(memory.export().err(), Some(Error::InvalidOperation));
            let mut rig = Rig::over(device, memory, 16).unwrap();
            rig.add(0..16, amount).unwrap();
            rig.finish().unwrap();
        }
        assert_eq!(lines.0[..], [[11; 16], [1; 16], [21; 16]].concat());
    });
}

#[test]
fn shared_memory_has_one_address() {
    on([Chip::Bdw, Chip::Bxt].map(lazy), |device| {
        let memory = device.allocate(&Allocation { size: 32, shared: true, ..Default::default() }).unwrap();
        assert_eq!(memory.host().unwrap().address() as u64, memory.address());
        let mut rig = Rig::over(device, memory, 8).unwrap();
        rig.add(0..8, 4).unwrap();
        assert_eq!(rig.read().unwrap(), [4; 8]);
    });
}

#[test]
fn a_dma_buf_shares_its_bytes_however_often_it_is_imported() {
    on([Chip::Hsw, Chip::Skl].map(lazy), |device| {
        let mut first = Rig::new(device, 8).unwrap();
        first.add(0..8, 1).and_then(|()| first.finish()).unwrap();
        let dma_buf = first.memory.export().unwrap();
        let mut second = Rig::over(device, device.import(dma_buf.as_fd(), 32).unwrap(), 8).unwrap();
        second.add(0..8, 2).and_then(|()| second.finish()).unwrap();
        assert_eq!(first.read().unwrap(), [3; 8]);

        drop((first, second));
        let mut third = Rig::over(device, device.import(dma_buf.as_fd(), 32).unwrap(), 8).unwrap();
        third.add(0..8, 4).unwrap();
        assert_eq!(third.read().unwrap(), [7; 8]);

        assert_eq!(device.import(dma_buf.as_fd(), 1 << 20).err(), Some(Error::InvalidBufferSize));
        assert_eq!(device.import(File::open("/dev/null").unwrap().as_fd(), 32).err(), Some(Error::InvalidProperty));
    });
}

/// To the simulator, a file stands for another device's dma-buf.
#[test]
fn the_dma_buf_of_another_device_is_used_in_place() {
    on([Chip::Byt, Chip::Skl].map(lazy), |device| {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[1; 4096]).unwrap();
        let mut rig = Rig::over(device, device.import(file.as_fd(), 32).unwrap(), 8).unwrap();
        rig.add(0..8, 2).unwrap();
        assert_eq!(rig.read().unwrap(), [0x0101_0103; 8]);
        let mut first = [0; 4];
        file.read_exact_at(&mut first, 0).unwrap();
        assert_eq!(first, [3, 1, 1, 1]);
    });
}

#[test]
fn a_box_of_an_image_is_filled_in_any_layout() {
    on([Chip::Byt, Chip::Skl].map(lazy), |device| {
        let format = ImageFormat { order: ChannelOrder::R, data_type: ChannelType::Unsigned32 };
        let (size, extent) = ([45, 35, 3], [45 * 4, 35, 3]);
        let pitches = Pitches::tight(extent);
        let layout = ImageLayout { kind: ImageKind::Volume, format, size, pitches };
        let image = device
            .allocate(&Allocation { size: pitches.span(extent), image: Some(layout), ..Default::default() })
            .unwrap();
        let at = |position| Place { pitches, ..on_device(&*image, pitches.offset(position)) };
        let mut pixels: Vec<u32> = (0..45 * 35 * 3).collect();
        let host = Place { pitches, ..on_host(&mut pixels) };
        let mut stream = device.stream().unwrap();
        for (from, to, extent) in [
            (Source::Place(host), at([0; 3]), extent),
            (Source::Pattern(&[0xff; 4]), at([3 * 4, 30, 1]), [39 * 4, 4, 2]),
            (Source::Place(at([0; 3])), host, extent),
        ] {
            stream.submit(&Operation::Transfer(&Transfer { from, to, extent })).unwrap();
        }
        for (index, pixel) in (0..).zip(pixels) {
            let is_filled =
                (3..42).contains(&(index % 45)) && (30..34).contains(&(index / 45 % 35)) && index >= 45 * 35;
            assert_eq!(pixel, if is_filled { u32::MAX } else { index });
        }
    });
}
