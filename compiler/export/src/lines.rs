//! Source positions, as bare line directives.
//!
//! Any fuller debug information makes NVIDIA's assembler stop optimising. LLVM's C API cannot ask for so little, so
//! the metadata is written as text.

use cruller_ir::Position;
use cruller_llvm::inkwell::context::Context;
use cruller_llvm::inkwell::memory_buffer::MemoryBuffer;
use cruller_llvm::inkwell::module::Module;
use cruller_llvm::inkwell::values::AsValueRef;
use cruller_llvm::llvm_sys::debuginfo::{LLVMDIBuilderCreateDebugLocation, LLVMSetSubprogram};
use cruller_llvm::llvm_sys::prelude::LLVMMetadataRef;

use crate::Writer;

/// `!scopes` lists the function's scope, and then one for each file.
const HEADER: &str = r#"
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, isOptimized: true, emissionKind: DebugDirectivesOnly)
!2 = !DIFile(filename: "program", directory: "")
!3 = distinct !DISubprogram(name: "kernel", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!scopes = !{!3}
"#;

/// The number of the first node after the header's.
const FIRST_FILE: usize = 4;

/// The scopes that positions refer to, by their files.
pub struct Lines(Vec<LLVMMetadataRef>);

impl Lines {
    /// An empty module whose function may come from these files.
    pub fn module<'c>(context: &'c Context, files: &[String]) -> Module<'c> {
        let scope = |(node, name): (usize, &String)| {
            // The assembler reads only ASCII, and no escapes.
            let name = name.replace(|letter| !matches!(letter, ' '..='~') || matches!(letter, '"' | '\\'), "_");
            let file = format!(r#"!DIFile(filename: "{name}", directory: "")"#);
            format!(
                "!{node} = !DILexicalBlockFile(scope: !3, file: {file}, discriminator: 0)\n!scopes = !{{!{node}}}\n"
            )
        };
        let text = format!("{HEADER}{}\0", (FIRST_FILE..).zip(files).map(scope).collect::<String>());
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "kernel");
        context.create_module_from_ir(buffer).expect("the text is well formed")
    }

    /// Starts the positions of the function that a writer has begun in such a module.
    pub fn new(module: &Module, writer: &Writer) -> Self {
        let nodes = module.get_global_metadata("scopes");
        let mut scopes: Vec<_> = nodes.iter().map(|node| llvm!(LLVMValueAsMetadata(node.as_value_ref()))).collect();
        // SAFETY: the first node is a subprogram of the writer's module.
        unsafe { LLVMSetSubprogram(writer.function, scopes.remove(0)) };
        Self(scopes)
    }

    /// Gives a position to what is written next, unless it is nowhere.
    pub fn locate(&self, writer: &Writer, Position { file, line, column }: Position) {
        let Some(&scope) = self.0.get(file as usize).filter(|_| line > 0) else { return };
        // SAFETY: the scope is of the writer's context, and a null pointer says that nothing was inlined.
        let location =
            unsafe { LLVMDIBuilderCreateDebugLocation(writer.context, line, column, scope, std::ptr::null_mut()) };
        llvm!(LLVMSetCurrentDebugLocation2(writer.builder, location));
    }
}
