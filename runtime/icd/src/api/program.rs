//! Programs.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use cruller_program::binary::Binary;
use cruller_program::spirv;
use cruller_runtime::{Build, BuildStatus, Context, Error, Origin, Processor, Program, Result, ensure, settings};
use opencl_sys as cl;

use crate::c::{Answer, Bytes, FromC, Notify, Out, Ref, Reply, handle, optional_slice, references};

type Devices = Vec<Arc<Processor>>;

/// The strings of a program, joined.
pub struct Text(Vec<u8>);

impl FromC<(u32, *mut *const c_char, *const usize)> for Text {
    unsafe fn from_c((count, strings, lengths): (u32, *mut *const c_char, *const usize)) -> Result<Self> {
        // SAFETY: each list has `count` elements. A string has its length, or else ends with a zero.
        unsafe {
            let strings: &[*const c_char] = FromC::from_c((count, strings))?;
            ensure(!strings.is_empty() && !strings.iter().any(|string| string.is_null()), Error::InvalidValue)?;
            let lengths = optional_slice(lengths, strings.len());
            let mut text = Vec::new();
            for (index, &string) in strings.iter().enumerate() {
                let bytes = match lengths.map_or(0, |lengths| lengths[index]) {
                    0 => CStr::from_ptr(string).to_bytes(),
                    length => std::slice::from_raw_parts(string.cast(), length),
                };
                // Lengths often count the zero at the end.
                let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                text.try_reserve(end).map_err(|_| Error::OutOfHostMemory)?;
                text.extend_from_slice(&bytes[..end]);
            }
            Ok(Self(text))
        }
    }
}

pub fn create_with_source(context: Ref<Context>, Text(text): Text) -> Result<Arc<Program>> {
    Ok(Program::new(&context, context.processors.clone(), Origin::Source(text)))
}

pub fn create_with_il(context: Ref<Context>, il: Bytes) -> Result<Arc<Program>> {
    let bytes = il.get().filter(|bytes| spirv::Module::parse(bytes).is_ok()).ok_or(Error::InvalidValue)?.to_vec();
    Ok(Program::new(&context, context.processors.clone(), Origin::SpirV { bytes, constants: Default::default() }))
}

pub fn set_constant(program: Ref<Program>, id: u32, value: Bytes) -> Result {
    let Origin::SpirV { bytes, constants } = &program.origin else { return Err(Error::InvalidProgram) };
    let size =
        spirv::Module::parse(bytes).ok().and_then(|module| module.constant_size(id)).ok_or(Error::InvalidSpecId)?;
    ensure(value.size == size, Error::InvalidValue)?;
    constants.lock().insert(id, value.get().ok_or(Error::InvalidValue)?.to_vec());
    Ok(())
}

/// A device, the bytes of its binary unless there are none, and where the verdict on them goes.
pub struct Offer<'a>(Arc<Processor>, Option<&'a [u8]>, Out<i32>);

type RawOffers = (u32, *const cl::cl_device_id, *const usize, *mut *const u8, *mut i32);

impl FromC<RawOffers> for Vec<Offer<'_>> {
    unsafe fn from_c((count, devices, lengths, binaries, statuses): RawOffers) -> Result<Self> {
        // SAFETY: each list is null or has `count` elements, and each binary is null or has its length.
        unsafe {
            let devices = Devices::from_c((count, devices))?;
            let (lengths, binaries): (&[usize], &[*const u8]) =
                (FromC::from_c((count, lengths))?, FromC::from_c((count, binaries))?);
            let offer = |(index, device)| {
                let status = if statuses.is_null() { Out::unwanted() } else { Out::new(statuses.add(index)) };
                Offer(device, optional_slice(binaries[index], lengths[index]).filter(|bytes| !bytes.is_empty()), status)
            };
            Ok(devices.into_iter().enumerate().map(offer).collect())
        }
    }
}

pub fn create_with_binaries(context: Ref<Context>, offers: Vec<Offer>) -> Result<Arc<Program>> {
    let devices: Devices = offers.iter().map(|Offer(device, ..)| device.clone()).collect();
    ensure(!devices.is_empty(), Error::InvalidValue)?;
    let devices = choose(&context, devices)?;
    let judge = |Offer(device, bytes, status): &Offer| {
        let binary = bytes.ok_or(Error::InvalidValue).and_then(|bytes| decode(device, bytes));
        status.set(binary.as_ref().map_or_else(|error| *error as i32, |_| cl::CL_SUCCESS));
        binary
    };
    // Each gets its verdict, even after one has failed.
    let binaries: Vec<_> = offers.iter().map(judge).collect();
    Ok(Program::new(&context, devices, Origin::Binaries(binaries.into_iter().collect::<Result<_>>()?)))
}

fn decode(device: &Processor, bytes: &[u8]) -> Result<Binary> {
    let binary = Binary::decode(bytes).inspect_err(|error| settings::log(format_args!("{error}")));
    binary.ok().filter(|binary| binary.pointer_bits == device.info().target.pointer_bits()).ok_or(Error::InvalidBinary)
}

/// No device has built-in kernels, so any name is wrong.
pub fn create_with_built_in_kernels(
    context: Ref<Context>,
    devices: Devices,
    _names: Option<String>,
) -> Result<Arc<Program>> {
    choose(&context, devices)?;
    Err(Error::InvalidValue)
}

/// The devices that a call names, or all of the context's if it names none.
fn choose(context: &Context, devices: Devices) -> Result<Devices> {
    ensure(devices.iter().all(|device| context.has(device)), Error::InvalidDevice)?;
    Ok(if devices.is_empty() { context.processors.clone() } else { devices })
}

fn or_all<'a>(program: &'a Program, devices: &'a Devices) -> &'a Devices {
    if devices.is_empty() { &program.processors } else { devices }
}

/// Whether a build was tried, whether or not it succeeded.
fn was_tried(outcome: Result) -> bool {
    !matches!(outcome, Err(Error::InvalidOperation | Error::InvalidDevice))
}

/// Builds end before their calls return, so that is when the application is told.
fn announce(program: &Arc<Program>, notify: Option<Notify>, outcome: Result) -> Result {
    if let Some(notify) = notify.filter(|_| was_tried(outcome)) {
        notify.with(handle(program))();
    }
    outcome
}

pub fn build(program: Ref<Program>, devices: Devices, options: Option<String>, notify: Option<Notify>) -> Result {
    announce(&program, notify, program.build(or_all(&program, &devices), &options.unwrap_or_default()))
}

/// The name and the text of each header.
pub struct Headers(Vec<(String, Vec<u8>)>);

impl FromC<(u32, *const cl::cl_program, *mut *const c_char)> for Headers {
    unsafe fn from_c((count, programs, names): (u32, *const cl::cl_program, *mut *const c_char)) -> Result<Self> {
        // SAFETY: they are a list of handles and a list of strings.
        let (programs, names): (Vec<Arc<Program>>, &[*const c_char]) =
            unsafe { (FromC::from_c((count, programs))?, FromC::from_c((count, names))?) };
        let header = |(program, &name): (&Arc<Program>, _)| {
            let Origin::Source(text) = &program.origin else { return Err(Error::InvalidOperation) };
            // SAFETY: it is null or a string.
            Ok((unsafe { Option::<String>::from_c(name) }?.ok_or(Error::InvalidValue)?, text.clone()))
        };
        programs.iter().zip(names).map(header).collect::<Result<_>>().map(Self)
    }
}

pub fn compile(
    program: Ref<Program>,
    devices: Devices,
    options: Option<String>,
    headers: Headers,
    notify: Option<Notify>,
) -> Result {
    announce(&program, notify, program.compile(or_all(&program, &devices), &options.unwrap_or_default(), headers.0))
}

pub fn link(
    context: Ref<Context>,
    devices: Devices,
    options: Option<String>,
    inputs: Vec<Arc<Program>>,
    notify: Option<Notify>,
) -> Result<(Arc<Program>, Result)> {
    ensure(!inputs.is_empty(), Error::InvalidValue)?;
    let program = Program::new(&context, choose(&context, devices)?, Origin::Linked);
    match program.link(&inputs, &options.unwrap_or_default()) {
        outcome @ (Ok(()) | Err(Error::LinkProgramFailure)) => {
            Ok((program.clone(), announce(&program, notify, outcome)))
        }
        Err(error) => Err(error),
    }
}

pub fn info(program: Ref<Program>, name: u32, reply: Reply) -> Result {
    let builds = || program.processors.iter().map(|processor| program.build_for(processor)).collect::<Result<Vec<_>>>();
    let answer = match name {
        cl::CL_PROGRAM_REFERENCE_COUNT => Answer::uint(references(&program)),
        cl::CL_PROGRAM_CONTEXT => Answer::object(&program.context),
        cl::CL_PROGRAM_NUM_DEVICES => Answer::uint(program.processors.len() as u32),
        cl::CL_PROGRAM_DEVICES => Answer::objects(&program.processors),
        cl::CL_PROGRAM_SOURCE => Answer::text(if let Origin::Source(text) = &program.origin { &text[..] } else { &[] }),
        cl::CL_PROGRAM_IL => {
            Answer::list(if let Origin::SpirV { bytes, .. } = &program.origin { &bytes[..] } else { &[] })
        }
        cl::CL_PROGRAM_BINARY_SIZES => {
            Answer::list(&builds()?.iter().map(|build| build.binary().len()).collect::<Vec<_>>())
        }
        cl::CL_PROGRAM_BINARIES => return send_binaries(&builds()?, &reply),
        cl::CL_PROGRAM_NUM_KERNELS => Answer::size(program.signatures()?.len()),
        cl::CL_PROGRAM_KERNEL_NAMES => {
            Answer::text(program.signatures()?.into_iter().map(|kernel| kernel.name).collect::<Vec<_>>().join(";"))
        }
        cl::CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | cl::CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => Answer::boolean(false),
        _ => return Err(Error::InvalidValue),
    };
    reply.send(answer)
}

fn send_binaries(builds: &[Build], reply: &Reply) -> Result {
    let Some(places) = reply.room(builds.len() * size_of::<*mut u8>())? else { return Ok(()) };
    for (index, binary) in builds.iter().map(|build| build.binary()).enumerate() {
        // SAFETY: there is a pointer for each device, null or with room for the size that was reported.
        unsafe {
            let place = places.cast::<*mut u8>().add(index).read_unaligned();
            if !place.is_null() {
                place.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
            }
        }
    }
    Ok(())
}

pub fn build_info(program: Ref<Program>, device: Ref<Processor>, name: u32, reply: Reply) -> Result {
    let build = program.build_for(&device)?;
    reply.send(match name {
        cl::CL_PROGRAM_BUILD_STATUS => Answer::int(match build.status {
            BuildStatus::None => cl::CL_BUILD_NONE,
            BuildStatus::InProgress => cl::CL_BUILD_IN_PROGRESS,
            BuildStatus::Error => cl::CL_BUILD_ERROR,
            BuildStatus::Success => cl::CL_BUILD_SUCCESS,
        }),
        cl::CL_PROGRAM_BUILD_OPTIONS => Answer::text(&build.options),
        cl::CL_PROGRAM_BUILD_LOG => Answer::text(&build.log),
        cl::CL_PROGRAM_BINARY_TYPE => {
            Answer::uint(build.kind().map_or(cl::CL_PROGRAM_BINARY_TYPE_NONE, |kind| kind as u32))
        }
        cl::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Answer::size(build.variables_size()),
        _ => return Err(Error::InvalidValue),
    })
}
