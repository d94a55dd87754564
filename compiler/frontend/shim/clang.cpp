// Runs clang in this process. src/clang.rs is the only caller, and supplies every file.

#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <thread>

using namespace llvm;

// The caller's side of a compilation.
struct Host {
    void *state;
    // The contents of a file, followed by a zero byte and valid until the end; or null if there is no such file.
    const char *(*read)(void *state, const char *path, size_t path_size, size_t *size);
    void (*log)(void *state, const char *text, size_t size);
    // The source has expanded a macro that tells the time.
    void (*read_clock)(void *state);
    // No other object will call the source's functions.
    bool whole_program;
};

namespace {

// Asks the host for each file on its first use.
class HostFiles : public vfs::ProxyFileSystem {
  public:
    HostFiles(const Host &host, const char *directory)
        : ProxyFileSystem(makeIntrusiveRefCnt<vfs::InMemoryFileSystem>()), host(host) {
        getUnderlyingFS().setCurrentWorkingDirectory(directory);
    }

    // Whatever is not a file passes for a directory. So clang asks for every file that it would have used if it had
    // been there, and the cache learns of them all.
    ErrorOr<vfs::Status> status(const Twine &path) override {
        if (auto status = fetch(path)) return status;
        return vfs::Status(path, vfs::getNextVirtualUniqueID(), {}, 0, 0, 0, sys::fs::file_type::directory_file,
                           sys::fs::all_all);
    }

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        auto status = fetch(path);
        if (!status || status->isDirectory()) return std::make_error_code(std::errc::no_such_file_or_directory);
        return ProxyFileSystem::openFileForRead(path);
    }

  private:
    ErrorOr<vfs::Status> fetch(const Twine &path) {
        if (auto known = ProxyFileSystem::status(path)) return known;
        std::string name = path.str();
        size_t size = 0;
        if (const char *text = host.read(host.state, name.data(), name.size(), &size)) {
            auto &memory = static_cast<vfs::InMemoryFileSystem &>(getUnderlyingFS());
            memory.addFile(path, 0, MemoryBuffer::getMemBuffer({text, size}, name));
        }
        return ProxyFileSystem::status(path);
    }

    const Host &host;
};

class ClockWatcher : public clang::PPCallbacks {
  public:
    explicit ClockWatcher(const Host &host) : host(host) {}

    void MacroExpands(const clang::Token &token, const clang::MacroDefinition &macro, clang::SourceRange,
                      const clang::MacroArgs *) override {
        if (!macro.getMacroInfo()->isBuiltinMacro()) return;
        StringRef name = token.getIdentifierInfo()->getName();
        if (name == "__DATE__" || name == "__TIME__") host.read_clock(host.state);
    }

  private:
    const Host &host;
};

// For SPIR, clang lets an output of inline assembly go to no register but "r". So this adds that letter to PTX's
// others, making "=fr" of "=f", and the NVIDIA back end takes it off again.
auto allowPtxOutputs(clang::Preprocessor &preprocessor) {
    return [&preprocessor, in_assembly = false](clang::Token &token) mutable {
        in_assembly = token.is(clang::tok::kw_asm) || (in_assembly && token.isNot(clang::tok::semi));
        if (!in_assembly || token.isNot(clang::tok::string_literal)) return;
        StringRef text = StringRef(token.getLiteralData(), token.getLength()).drop_back();
        StringRef letter = text.ltrim("\"=+&");
        if (letter.size() != 1 || text.size() < 3 || !StringRef("bchlfd").contains(letter)) return;
        StringRef longer = StringSaver(preprocessor.getPreprocessorAllocator()).save(text + "r\"");
        token.setLiteralData(longer.data());
        token.setLength(longer.size());
    };
}

// Clang limits the nesting of brackets, but not chains such as `!!!x`, `if (a) if (b)` or `a + b + c`, on which it
// takes quadratic time and in the end overflows any stack. This ends the source where one grows too long.
class LimitNesting {
  public:
    explicit LimitNesting(clang::CompilerInstance &compiler) : compiler(compiler) {}

    void operator()(clang::Token &token) {
        using namespace clang::tok;
        tokens = token.isOneOf(semi, comma, l_brace, r_brace) ? 0 : tokens + 1;
        // Clang does some of its deep work on other threads.
        bool is_deep = std::this_thread::get_id() == thread && bottom - stack() > MAX_STACK;
        const clang::Scope *scope = compiler.hasSema() ? compiler.getSema().getCurScope() : nullptr;
        is_deep |= scope && scope->getDepth() > MAX_SCOPES;
        if (!ended && (is_deep || tokens > MAX_TOKENS)) {
            ended = true;
            clang::DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
            unsigned id = diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0");
            diagnostics.Report(token.getLocation(), id)
                << (is_deep ? "operators or statements are nested past the limit of some thousands of levels"
                            : "an expression is longer than the limit of 250000 tokens");
        }
        if (ended) token.setKind(eof);
    }

  private:
    static constexpr intptr_t MAX_STACK = 48 << 20;
    // A statement such as `if` opens two.
    static constexpr unsigned MAX_SCOPES = 20'000;
    static constexpr unsigned MAX_TOKENS = 250'000;

    static intptr_t stack() { return reinterpret_cast<intptr_t>(__builtin_frame_address(0)); }

    clang::CompilerInstance &compiler;
    std::thread::id thread = std::this_thread::get_id();
    intptr_t bottom = stack();
    unsigned tokens = 0;
    bool ended = false;
};

void watchTokens(clang::CompilerInstance &compiler) {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    preprocessor.setTokenWatcher(
        [limit = LimitNesting(compiler), allow = allowPtxOutputs(preprocessor),
         has_assembly = preprocessor.getLangOpts().GNUKeywords](const clang::Token &shown) mutable {
            // The watcher is shown the parser's own token.
            auto &token = const_cast<clang::Token &>(shown);
            limit(token);
            if (has_assembly) allow(token);
        });
}

// Makes every function but the kernels `inline`, so that code is generated only for those that are called.
class DeferFunctions : public clang::ASTConsumer {
    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        for (clang::Decl *declaration : group) {
            auto *function = dyn_cast<clang::FunctionDecl>(declaration);
            if (!function || !function->doesThisDeclarationHaveABody() || function->hasAttr<clang::DeviceKernelAttr>())
                continue;
            // Clang leaves out the body of an `inline` function that must not be inlined.
            function->dropAttr<clang::NoInlineAttr>();
            for (clang::FunctionDecl *each : function->redecls()) each->setInlineSpecified(true);
        }
        return true;
    }
};

// Unlike clang's own actions, this one neither sets up nor links LLVM's optimiser.
class EmitModule : public clang::ASTFrontendAction {
  public:
    EmitModule(const Host &host, LLVMContext &context) : host(host), context(context) {}

    std::unique_ptr<Module> module;

  private:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, StringRef file) override {
        compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(host));
        watchTokens(compiler);
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        if (host.whole_program) consumers.push_back(std::make_unique<DeferFunctions>());
        auto last = clang::CreateLLVMCodeGen(compiler, file, context);
        generator = last.get();
        consumers.push_back(std::move(last));
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }

    void EndSourceFileAction() override {
        if (generator) module = generator->ReleaseModule();
    }

    const Host &host;
    LLVMContext &context;
    clang::CodeGenerator *generator = nullptr;
};

} // namespace

// Compiles as `clang -cc1` would with these arguments. Gives null after an error.
extern "C" LLVMModuleRef cruller_clang(LLVMContextRef context, const char *const *arguments, size_t count,
                                       const char *directory, const Host *host) {
    std::string log;
    raw_string_ostream stream(log);
    clang::CompilerInstance compiler;
    compiler.setVirtualFileSystem(makeIntrusiveRefCnt<HostFiles>(*host, directory));
    compiler.setVerboseOutputStream(stream);

    clang::DiagnosticOptions defaults;
    clang::TextDiagnosticPrinter printer(stream, defaults);
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), defaults, &printer, false);
    EmitModule action(*host, *unwrap(context));
    bool succeeded =
        clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, diagnostics);
    if (succeeded) {
        compiler.createDiagnostics(new clang::TextDiagnosticPrinter(stream, compiler.getDiagnosticOpts()));
        succeeded = compiler.ExecuteAction(action);
    }
    host->log(host->state, log.data(), log.size());
    return succeeded ? wrap(action.module.release()) : nullptr;
}
