//! Runs a test's body on simulated GPUs, and gives it a kernel to launch.

use std::env;
use std::ops::Range;
use std::process::Command;
use std::sync::Arc;

use cruller_intel_isa::message::{Addressing, Channels, Direction, Message, Request, Surface};
use cruller_intel_isa::{Listing, decode_all, validate};
use cruller_intel_simulator::Settings;
use cruller_program::intel::{self, Figure, Half, ThreadItem, Word};
use cruller_program::{Chip, Code, Machine, Parameter, ParameterKind, Signature, Target};
use cruller_runtime::Result;
use cruller_runtime::device::*;

/// A GPU that runs a batch only when the driver waits for it.
pub fn lazy(chip: Chip) -> Settings {
    Settings { lazy: true, ..Settings::new(chip) }
}

/// Runs the calling test again in a process for each of the GPUs, where this runs `body`.
pub fn on(gpus: impl IntoIterator<Item = Settings>, body: impl FnOnce(&dyn Device)) {
    if env::var_os(Settings::VARIABLE).is_some() {
        let devices = cruller_runtime_intel::devices();
        assert_eq!(devices.len(), 1);
        return body(devices[0].as_deref().unwrap());
    }
    let executable = env::current_exe().unwrap();
    for settings in gpus {
        let output = Command::new(&executable)
            .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
            .env(Settings::VARIABLE, serde_json::to_string(&settings).unwrap())
            // The loader would split a path with spaces, but not a name that it looks up.
            .env("LD_LIBRARY_PATH", &*cruller_tests::PRODUCTS)
            .env("LD_PRELOAD", "libcruller_simulator.so")
            .output()
            .unwrap();
        let passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
        assert!(passed, "{settings:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

fn send(chip: Chip, direction: Direction, operands: &str) -> String {
    let addressing = Addressing::Offsets(Surface(0));
    let request = Request::Untyped { direction, addressing, lanes: 8, channels: Channels::first(1) };
    let lengths = request.lengths().unwrap();
    let message = Message {
        request,
        header: false,
        payload_length: lengths.addresses + lengths.data,
        response_length: lengths.response,
    };
    let (function, descriptor) = message.encode(chip.generation()).unwrap();
    format!("send (8|M0) {operands} {} {descriptor}", function as u8)
}

/// Loads `kernel void add(global uint *data, uint amount) { data[get_global_id(0)] += amount; }`.
pub fn load_add(device: &dyn Device) -> Result<Arc<dyn Executable>> {
    let Target::Gen(chip) = device.info().target else { panic!("not a Gen device") };
    let text = [
        "(W) mul (1|M0) r3.0<1>:ud r0.1<0;1,0>:ud r1.2<0;1,0>:uw",
        "add (8|M0) r4.0<1>:ud r2.0<8;8,1>:ud r3.0<0;1,0>:ud",
        "shl (8|M0) r4.0<1>:ud r4.0<8;8,1>:ud 2:uw",
        &send(chip, Direction::Read, "r5:ud r4"),
        "add (8|M0) r5.0<1>:ud r5.0<8;8,1>:ud r1.0<0;1,0>:ud",
        &send(chip, Direction::Write, "null:ud r4"),
        "(W) mov (8|M0) r112.0<1>:ud r0.0<8;8,1>:ud",
        "(W) send (8|M0) null:ud r112 0x27 0x02000010",
    ];
    let code = Listing::parse(chip.generation(), &text.join("\n")).unwrap()[0].assemble().unwrap();
    decode_all(chip.generation(), &code).for_each(|(_, instruction)| validate(chip, &instruction.unwrap()).unwrap());
    let kernel = intel::Kernel {
        code,
        lanes: 8,
        shared: vec![Word::Argument(8), Word::Range(Figure::EnqueuedLocalSize, 0, Half::Low)],
        per_thread: vec![ThreadItem::FirstGlobalId(0)],
        surfaces: vec![intel::Surface::Buffer(intel::Memory::Argument(0))],
        samplers: Vec::new(),
        constants: Vec::new(),
        scratch_size: 1024,
        private_size: 0,
        has_barrier: false,
        stateless: false,
    };
    let parameter = |kind, offset, size| Parameter {
        name: String::new(),
        type_name: String::new(),
        kind,
        offset,
        size,
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    };
    let signature = Signature {
        name: "add".into(),
        parameters: vec![parameter(ParameterKind::Global, 0, 8), parameter(ParameterKind::Value, 8, 4)],
        arguments_size: 12,
        required_local_size: None,
        required_sub_group_size: None,
        uniform_groups: false,
        enqueues: false,
        attributes: String::new(),
    };
    let code = Code {
        checks: None,
        machine: Machine::Gen(kernel),
        local_size: 0,
        private_size: 0,
        max_group_size: intel::MAX_GROUP_SIZE,
        sub_group_size: 8,
        shaping_arguments: Vec::new(),
        print: Default::default(),
    };
    device.load(&signature, &code)
}

/// A stream with the kernel loaded, and a buffer of dwords.
pub struct Rig {
    pub stream: Box<dyn Stream>,
    pub kernel: Arc<dyn Executable>,
    pub memory: Arc<dyn Memory>,
    pub length: usize,
}

impl Rig {
    /// With a buffer of zeros.
    pub fn new(device: &dyn Device, length: usize) -> Result<Self> {
        let mut rig =
            Self::over(device, device.allocate(&Allocation { size: length * 4, ..Default::default() })?, length)?;
        let fill = Transfer { from: Source::Pattern(&[0]), to: on_device(&*rig.memory, 0), extent: [length * 4, 1, 1] };
        rig.stream.submit(&Operation::Transfer(&fill))?;
        Ok(rig)
    }

    pub fn over(device: &dyn Device, memory: Arc<dyn Memory>, length: usize) -> Result<Self> {
        Ok(Self { stream: device.stream()?, kernel: load_add(device)?, memory, length })
    }

    /// Adds to some of the dwords, in groups of 20.
    pub fn add(&mut self, dwords: Range<usize>, amount: u32) -> Result {
        let arguments = [&self.memory.address().to_le_bytes()[..], &amount.to_le_bytes()].concat();
        let binding = Binding {
            parameter: Some(0),
            memory: &self.memory,
            bytes: 0..self.length * 4,
            image: None,
            writable: true,
        };
        let range = NdRange {
            dimensions: 1,
            offset: [dwords.start as u64, 0, 0],
            global_size: [dwords.len() as u64, 1, 1],
            local_size: [20, 1, 1],
        };
        let launch = Launch {
            executable: &*self.kernel,
            range,
            arguments: &arguments,
            bindings: &[binding],
            local_memory_size: 0,
            program_data: None,
            print_buffer: None,
            timed: true,
            successor: None,
        };
        self.stream.submit(&Operation::Launch(&launch)).map(|progress| assert_eq!(progress, Progress::Pending))
    }

    pub fn finish(&mut self) -> Result<Vec<Range<u64>>> {
        self.stream.flush()?.wait()
    }

    pub fn read(&mut self) -> Result<Vec<u32>> {
        let mut dwords = vec![0; self.length];
        let from = Source::Place(on_device(&*self.memory, 0));
        let transfer = Transfer { from, to: on_host(&mut dwords), extent: [self.length * 4, 1, 1] };
        self.stream.submit(&Operation::Transfer(&transfer))?;
        Ok(dwords)
    }
}

pub fn on_device(memory: &dyn Memory, offset: usize) -> Place<'_> {
    Place { start: Start::Device(memory, offset), pitches: Pitches::default() }
}

pub fn on_host<T>(items: &mut [T]) -> Place<'static> {
    // SAFETY: the tests use the place for a transfer within the items, which ends before they do.
    Place { start: Start::Host(unsafe { HostPointer::new(items.as_mut_ptr()) }), pitches: Pitches::default() }
}
