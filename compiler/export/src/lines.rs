//! Source positions.
//!
//! Anything fuller than bare line directives makes NVIDIA's assembler stop optimising. LLVM's C API cannot ask for so
//! little, so the metadata is written as text.

use cruller_ir::{Function, Position};
use cruller_llvm::inkwell::context::Context;
use cruller_llvm::inkwell::memory_buffer::MemoryBuffer;
use cruller_llvm::inkwell::module::Module;
use cruller_llvm::inkwell::values::AsValueRef;
use cruller_llvm::llvm_sys::debuginfo::{LLVMDIBuilderCreateDebugLocation, LLVMSetSubprogram};

use crate::Writer;

/// The number of the first node after the header's.
const FIRST_FILE: usize = 4;

/// What machine code tells of its source.
#[derive(Clone, Copy, PartialEq)]
pub enum Lines {
    /// Nothing.
    None,
    /// The directives of PTX.
    Directives,
    /// DWARF's table of lines, and the kernel's name.
    Dwarf,
}

impl Lines {
    /// An empty module for a kernel. A [`Writer`] in it gives positions to instructions.
    pub fn module<'c>(self, context: &'c Context, kernel: &Function) -> Module<'c> {
        let kind = match self {
            Self::None => return context.create_module(&kernel.name),
            Self::Directives => "DebugDirectivesOnly",
            Self::Dwarf => "FullDebug",
        };
        let file = |name: &str| format!(r#"!DIFile(filename: "{}", directory: "")"#, self.quote(name));
        let (main, name) = (file(kernel.files.first().map_or("program", String::as_str)), self.quote(&kernel.name));
        // What LLVM moves out of the loops over work-items counts as the first line.
        let positions = kernel.body.nodes.iter().map(|node| node.position(kernel));
        let line = positions.filter(|at| at.file == 0).map(|at| at.line).find(|&line| line > 0).unwrap_or(0);
        // `!scopes` lists the function's scope, and then one for each file.
        let mut text = format!(
            r#"!llvm.module.flags = !{{!0}}
            !llvm.dbg.cu = !{{!1}}
            !0 = !{{i32 2, !"Debug Info Version", i32 3}}
            !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, isOptimized: true, emissionKind: {kind})
            !2 = {main}
            !3 = distinct !DISubprogram(name: "{name}", file: !2, type: !DISubroutineType(types: !{{}}),
                                        line: {line}, scopeLine: {line}, spFlags: DISPFlagDefinition, unit: !1)
            !scopes = !{{!3}}"#
        );
        for (node, name) in (FIRST_FILE..).zip(&kernel.files) {
            let scope = format!("!DILexicalBlockFile(scope: !3, file: {}, discriminator: 0)", file(name));
            text += &format!("\n!{node} = {scope}\n!scopes = !{{!{node}}}");
        }
        text.push('\0');
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "kernel");
        context.create_module_from_ir(buffer).expect("the text is well formed")
    }

    /// NVIDIA's assembler reads only ASCII, and no escapes.
    fn quote(self, name: &str) -> String {
        let letter = |byte: u8| match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).into(),
            _ if self == Self::Directives => "_".into(),
            _ => format!("\\{byte:02X}"),
        };
        name.bytes().map(letter).collect()
    }
}

impl Writer<'_> {
    /// Takes up the scopes that [`Lines::module`] declared, if it made the module.
    pub(crate) fn adopt_scopes(&mut self, module: &Module) {
        let nodes = module.get_global_metadata("scopes");
        let mut scopes = nodes.iter().map(|node| llvm!(LLVMValueAsMetadata(node.as_value_ref())));
        if let Some(subprogram) = scopes.next() {
            // SAFETY: the first node is a subprogram of the writer's module.
            unsafe { LLVMSetSubprogram(self.function, subprogram) };
        }
        self.scopes = scopes.collect();
    }

    /// Gives a position to what is written next, unless it is nowhere.
    pub fn locate(&self, Position { file, line, column }: Position) {
        let Some(&scope) = self.scopes.get(file as usize).filter(|_| line > 0) else { return };
        // SAFETY: the scope is of the writer's context, and a null pointer says that nothing was inlined.
        let location =
            unsafe { LLVMDIBuilderCreateDebugLocation(self.context, line, column, scope, std::ptr::null_mut()) };
        llvm!(LLVMSetCurrentDebugLocation2(self.builder, location));
    }
}
