//! OpenCL C to LLVM, by clang in this process.

#![allow(unsafe_code, reason = "this file calls the C++ in shim/clang.cpp")]

use std::ffi::{CString, OsStr, c_char};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::slice;

use cruller_llvm::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use cruller_program::features::OPENCL_VERSION;
use cruller_program::{Failure, Target};

use crate::files::{BUILT_IN_DIRECTORY, Files, MORE_BUILTINS};
use crate::limits::{MAX_NESTING, MAX_SOURCE_SIZE};
use crate::llvm::{Context, Module};
use crate::{Error, Input, Report, Result, handles, spir};

/// The arguments of every compilation.
///
/// No fast-math option reaches clang: LLVM would use its flags to fold differently in each variant of a kernel.
const ARGUMENTS: &[&str] = &[
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    "-nostdsysteminc",
    "-nobuiltininc",
    // Without a level, clang leaves out the bodies of `inline` functions. No pass runs here at any level.
    "-O1",
    // Otherwise clang forbids unrolling in the metadata of each loop.
    "-funroll-loops",
    "-disable-lifetime-markers",
    // Real programs pun types and read variables that they have not set, and expect no more than odd values.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    "-fno-finite-loops",
    "-fno-strict-float-cast-overflow",
    "-fno-builtin",
    // Positions are always kept, so that `-g` cannot change the code.
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    "-disable-pragma-debug-crash",
    "-ferror-limit",
    "20",
    "-Wno-invalid-source-encoding",
    "-Wno-stack-exhausted",
    "-D__IMAGE_SUPPORT__=1",
    "-DCL_VERSION_3_1=310",
    "-xcl",
];

fn arguments(Input { source, options, target }: Input) -> Vec<String> {
    let names: String =
        target.language_extensions().chain(target.language_features()).map(|name| format!(",+{name}")).collect();
    let mut arguments: Vec<String> = ARGUMENTS.iter().map(|&argument| argument.into()).collect();
    arguments.extend([
        format!("-triple={}", spir::triple(target).to_string_lossy()),
        format!("-cl-ext=-all,+cl_clang_storage_class_specifiers,+cl_khr_subgroups{names}"),
        // Programs enable this extension for its functions. Its macro would promise forward progress too.
        "-Ucl_khr_subgroups".into(),
        format!("-D__OPENCL_VERSION__={OPENCL_VERSION}"),
        "-fbracket-depth".into(),
        MAX_NESTING.to_string(),
        "-internal-isystem".into(),
        BUILT_IN_DIRECTORY.into(),
    ]);
    let mut add = |words: &[&str]| arguments.extend(words.iter().map(|&word| word.into()));
    match options.version.unwrap_or((1, 2)) {
        // Clang does not know 3.1, which has the grammar of 3.0.
        (3, 1) => add(&[
            "-cl-std=CL3.0",
            "-Wno-builtin-macro-redefined",
            "-U__OPENCL_C_VERSION__",
            "-D__OPENCL_C_VERSION__=310",
        ]),
        // Clang defines the macros of features from 3.0 on, and declares the sub-group functions if it sees this one.
        (2, 0) => add(&["-cl-std=CL2.0", "-D__opencl_c_subgroups=1"]),
        (1, minor) => {
            add(&[&format!("-cl-std=CL1.{minor}"), "-D__opencl_subgroup_builtins=1"]);
            let forms = target.language_features().filter(|name| name.contains("dot_product"));
            forms.for_each(|name| add(&[&format!("-D{name}=1")]));
        }
        (major, minor) => add(&[&format!("-cl-std=CL{major}.{minor}")]),
    }
    // Clang holds the newer extensions back from 1.x and lacks some, but declares functions by the macros that it sees.
    target.language_extensions().for_each(|name| add(&[&format!("-D{name}=1")]));
    let flags = [
        (!options.debug, "-discard-value-names"),
        (options.relaxed_math, "-D__FAST_RELAXED_MATH__=1"),
        (options.exact_division, "-cl-fp32-correctly-rounded-divide-sqrt"),
        (options.uniform_groups, "-cl-uniform-work-group-size"),
        // Programs for NVIDIA's driver spell inline PTX with `asm`.
        (matches!(target, Target::Nvidia(_)), "-fgnu-keywords"),
    ];
    flags.into_iter().filter(|(wanted, _)| *wanted).for_each(|(_, flag)| add(&[flag]));
    // The headers of `clCompileProgram` seem to lie in the working directory, and come before all others.
    if !source.headers.is_empty() {
        add(&["-I."]);
    }
    // Programs that older compilers took are full of these.
    if !options.clang.iter().any(|option| option == "-Werror") {
        add(&["-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion"]);
    }
    arguments.extend(options.clang.iter().cloned());
    arguments.push("-I.".into());
    arguments
}

/// What the shim's callbacks work on.
struct State<'a> {
    files: Files<'a>,
    /// The contents of the files that clang has open.
    lent: Vec<Vec<u8>>,
    report: &'a mut Report,
}

/// The structure of this name in the shim.
#[repr(C)]
struct Host<'a, 'b> {
    state: *mut State<'a>,
    read: extern "C" fn(&mut State<'b>, *const u8, usize, &mut usize) -> *const u8,
    log: extern "C" fn(&mut State<'b>, *const u8, usize),
    read_clock: extern "C" fn(&mut State<'b>),
    whole_program: bool,
}

unsafe extern "C" {
    #[expect(improper_ctypes, reason = "the shim only hands the state back")]
    fn cruller_clang(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        count: usize,
        directory: *const c_char,
        host: &Host,
    ) -> LLVMModuleRef;
}

extern "C" fn read(state: &mut State, path: *const u8, path_size: usize, size: &mut usize) -> *const u8 {
    // SAFETY: the shim passes the bytes of a live string.
    let path = Path::new(OsStr::from_bytes(unsafe { slice::from_raw_parts(path, path_size) }));
    let Some(mut text) = state.files.read(path).map(without_marks) else { return std::ptr::null() };
    *size = text.len();
    text.push(0);
    state.lent.push_mut(text).as_ptr()
}

/// Clang skips a byte-order mark only at the very start, but programs put lines of their own before a file's text.
fn without_marks(text: Vec<u8>) -> Vec<u8> {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if !text.contains(&MARK[0]) {
        return text;
    }
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines.flat_map(|line| line.strip_prefix(MARK).unwrap_or(line)).copied().collect()
}

extern "C" fn log(state: &mut State, text: *const u8, size: usize) {
    // SAFETY: the shim passes the bytes of a live string.
    state.report.log += &String::from_utf8_lossy(unsafe { slice::from_raw_parts(text, size) });
}

extern "C" fn read_clock(state: &mut State) {
    state.report.volatile = true;
}

/// Compiles one text. Warnings and errors go to the report.
pub fn compile<'c>(context: &'c Context, input: Input, report: &mut Report) -> Result<Module<'c>> {
    // Reading the declarations that clang lacks takes longer than most programs do, so it waits for one to miss them.
    let mut options = input.options.clone();
    let mut unread = MORE_BUILTINS.to_vec();
    loop {
        let result = run(context, Input { options: &options, ..input }, report);
        let is_missed = |(_, starts): &(_, &[&str])| {
            starts.iter().any(|start| report.log.contains(&format!("undeclared identifier '{start}")))
        };
        let Some(index) = unread.iter().position(is_missed).filter(|_| result.is_err()) else { return result };
        options.clang.extend(["-include".into(), format!("{BUILT_IN_DIRECTORY}/{}", unread.swap_remove(index).0)]);
        *report = Report::default();
    }
}

fn run<'c>(context: &'c Context, input: Input, report: &mut Report) -> Result<Module<'c>> {
    let Input { source, options, .. } = input;
    let too_large = |name: &Path| {
        Error::program(format!("{} is larger than the limit of {} MiB", name.display(), MAX_SOURCE_SIZE >> 20))
    };
    let files = Files::new(source);
    if source.text.len() as u64 > MAX_SOURCE_SIZE {
        return Err(too_large(files.main_file().as_ref()));
    }
    let terminate = |bytes: Vec<u8>| CString::new(bytes).map_err(|_| Error::program("a path holds a zero byte"));
    let mut arguments = arguments(input);
    // A name that starts with a dash would pass for an option.
    arguments.push(format!("{}{}", if files.main_file().starts_with('-') { "./" } else { "" }, files.main_file()));
    let arguments = arguments.into_iter().map(|argument| terminate(argument.into())).collect::<Result<Vec<_>>>()?;
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let directory = terminate(files.directory().into_os_string().into_vec())?;

    let mut state = State { files, lent: Vec::new(), report };
    let host = Host { state: &raw mut state, read, log, read_clock, whole_program: options.whole_program };
    // SAFETY: all that is passed outlives the call, and a module that comes back is ours and in this context.
    let module = unsafe {
        let module = cruller_clang(context.raw(), pointers.as_ptr(), pointers.len(), directory.as_ptr(), &host);
        (!module.is_null()).then(|| context.adopt(module))
    };
    let oversized = state.files.oversized.take();
    state.report.volatile |= oversized.is_some();
    state.report.files.extend(state.files.states());
    match oversized {
        Some(path) => Err(too_large(&path)),
        None => match module.ok_or(Error { failure: Failure::Program, message: String::new() })? {
            module if options.version >= Some((2, 0)) => handles::make_plain(context, module),
            module => Ok(module),
        },
    }
}
