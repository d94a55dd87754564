//! The object model over a device that is as unlike the host as the trait allows: the host cannot reach its memory, it
//! does nothing until a fence is waited for, and it can fail.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cruller_program::{Code, Signature, Simd, Target};
use cruller_runtime::device::*;
use cruller_runtime::*;

#[derive(Default)]
struct Hardware {
    batches: AtomicUsize,
    fails_next_batch: AtomicBool,
}

struct Remote(DeviceInfo, Arc<Hardware>);

struct RemoteMemory(HostBlock);

struct Batch {
    hardware: Arc<Hardware>,
    work: Vec<Box<dyn FnOnce() + Send>>,
}

impl Device for Remote {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn allocate(&self, request: &Allocation) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(RemoteMemory(HostBlock::new(request.size)?)))
    }

    fn load(&self, _: &Signature, _: &Code) -> Result<Arc<dyn Executable>> {
        Err(Error::InvalidBinary)
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Batch { hardware: self.1.clone(), work: Vec::new() }))
    }
}

impl Memory for RemoteMemory {
    fn address(&self) -> u64 {
        self.0.start().address() as u64
    }

    fn host(&self) -> Option<HostPointer> {
        None
    }
}

impl Stream for Batch {
    fn submit(&mut self, operation: &Operation) -> Result<Progress> {
        let &Operation::Transfer(&Transfer { from: Source::Place(from), to, extent: [size, 1, 1] }) = operation else {
            return Err(Error::InvalidOperation);
        };
        let [from, to] = [from, to].map(|place| match place.start {
            Start::Host(pointer) => pointer.address(),
            Start::Device(memory, offset) => memory.address() as usize + offset,
        });
        // SAFETY: the object model keeps both sides alive until the fence has been waited for.
        self.work.push(Box::new(move || unsafe { std::ptr::copy(from as *const u8, to as *mut u8, size) }));
        Ok(Progress::Pending)
    }

    fn flush(&mut self) -> Result<Box<dyn Fence>> {
        Ok(Box::new(Self { hardware: self.hardware.clone(), work: std::mem::take(&mut self.work) }))
    }
}

impl Fence for Batch {
    fn wait(self: Box<Self>) -> Result<Vec<Range<u64>>> {
        self.hardware.batches.fetch_add(1, Ordering::SeqCst);
        ensure(!self.hardware.fails_next_batch.swap(false, Ordering::SeqCst), Error::OutOfResources)?;
        self.work.into_iter().for_each(|step| step());
        Ok(Vec::new())
    }
}

fn describe() -> DeviceInfo {
    DeviceInfo {
        name: "remote".into(),
        vendor: String::new(),
        vendor_id: 0,
        kind: DeviceKind::Gpu,
        target: Target::Cpu(Simd::Sse4),
        compute_units: 1,
        divisible: false,
        clock_mhz: 0,
        timer_resolution: 1,
        memory_size: 1 << 20,
        max_allocation: 1 << 20,
        cache_size: 0,
        cache_line: 0,
        unified_memory: false,
        shares_dma_bufs: false,
        local_memory_size: 0,
        max_group_size: 1,
        svm: Svm::None,
        images: None,
        nvidia: None,
    }
}

/// A queue on each of two such devices, and a buffer of the bytes 0 to 7.
fn open() -> (Arc<Hardware>, [Arc<Queue>; 2], Arc<MemoryObject>) {
    let hardware = Arc::<Hardware>::default();
    let processors = [(); 2].map(|()| Processor::new(Box::new(Remote(describe(), hardware.clone()))));
    let context = Context::new(&processors, Vec::new(), None);
    // SAFETY: the bytes are static, and are only read.
    let contents = Contents::Copy(unsafe { HostPointer::new(b"\0\x01\x02\x03\x04\x05\x06\x07") });
    let buffer = MemoryObject::buffer(&context, MemoryAttributes::default(), 8, contents).unwrap();
    (hardware, processors.map(|processor| Queue::new(&context, &processor, 0, Vec::new()).unwrap()), buffer)
}

fn enqueue(queue: &Arc<Queue>, action: Action, after: Vec<Arc<Event>>) -> Arc<Event> {
    queue.enqueue(Submission { command_type: 0, action, after, wants_event: true, blocking: false }).unwrap().unwrap()
}

fn copy_byte(buffer: &Arc<MemoryObject>, from: usize, to: usize) -> Action {
    Action::copy(Area::of_buffer(buffer, from, 1).unwrap(), Area::of_buffer(buffer, to, 1).unwrap()).unwrap()
}

/// Maps the buffer, lets `change` at it, and gives its bytes.
fn mapped(queue: &Arc<Queue>, buffer: &Arc<MemoryObject>, change: impl FnOnce(&mut [u8; 8])) -> [u8; 8] {
    let (resource, mapping) =
        Mapping::new(Area::of_buffer(buffer, 0, 8).unwrap(), &queue.processor, MapAccess::Write).unwrap();
    Event::wait_all(&[enqueue(queue, Action::Map(resource.clone(), mapping), Vec::new())]).unwrap();
    // SAFETY: the mapping is open.
    let bytes = unsafe { &mut *mapping.pointer.get().cast() };
    change(bytes);
    let result = *bytes;
    Event::wait_all(&[enqueue(queue, Action::Unmap(resource, mapping), Vec::new())]).unwrap();
    result
}

#[test]
fn ready_commands_share_a_batch_and_keep_their_order() {
    let (hardware, [queue, _], buffer) = open();
    let (gate, before) = (Event::user(&queue.context), hardware.batches.load(Ordering::SeqCst));
    (0..7).fold(gate.clone(), |last, index| enqueue(&queue, copy_byte(&buffer, index, index + 1), vec![last]));
    gate.end(0).unwrap();
    queue.finish().unwrap();
    assert_eq!(hardware.batches.load(Ordering::SeqCst), before + 1);
    assert_eq!(mapped(&queue, &buffer, |_| {}), [0; 8]);
}

#[test]
fn writes_through_mappings_and_commands_reach_the_other_device() {
    let (_, [first, second], buffer) = open();
    mapped(&second, &buffer, |bytes| bytes[0] = 9);
    let copied = enqueue(&first, copy_byte(&buffer, 0, 3), Vec::new());
    enqueue(&second, copy_byte(&buffer, 3, 7), vec![copied]);
    second.finish().unwrap();
    assert_eq!(mapped(&first, &buffer, |_| {}), [9, 1, 2, 9, 4, 5, 6, 9]);
}

#[test]
fn a_failed_batch_shows_on_its_events_and_once_in_finish() {
    let (hardware, [queue, _], buffer) = open();
    hardware.fails_next_batch.store(true, Ordering::SeqCst);
    let lost = enqueue(&queue, copy_byte(&buffer, 1, 0), Vec::new());
    assert_eq!(queue.finish(), Err(Error::OutOfResources));
    assert_eq!(lost.status(), Error::OutOfResources as i32);
    enqueue(&queue, copy_byte(&buffer, 2, 0), Vec::new());
    assert_eq!(queue.finish(), Ok(()));
    assert_eq!(mapped(&queue, &buffer, |_| {})[0], 2);
}
