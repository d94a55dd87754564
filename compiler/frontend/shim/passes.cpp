// Runs LLVM's passes with what they should know of a machine that runs work-items in lanes, and does the few other
// things that LLVM's C API cannot. src/llvm is the only caller.

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

// How large a loop may become by full unrolling, in LLVM's units of about one instruction.
struct Unrolling {
    unsigned plain;
    // For a loop that indexes a private array, which can live in registers once every index is constant.
    unsigned private_array;
    // For a loop whose copies would not be simpler, as if it touches no memory.
    unsigned arithmetic;
};

namespace {

enum Space : unsigned { Private, Global, Constant, Local, Generic };

// Private arrays of more bytes than this would only be spilled again.
constexpr uint64_t MAX_PROMOTED_ARRAY = 2048;

// Whether a value is computed from what the kernel reads, as far as a short look shows.
bool follows_data(const Value *value, unsigned depth) {
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || depth == 0 || isa<AllocaInst>(instruction)) return false;
    if (const auto *load = dyn_cast<LoadInst>(instruction)) return load->getPointerAddressSpace() == Global;
    return any_of(instruction->operands(), [&](const Value *operand) { return follows_data(operand, depth - 1); });
}

// Such an array stays in memory however far its loops are unrolled.
bool is_indexed_by_data(const Value *pointer) {
    return any_of(pointer->users(), [](const User *user) {
        const auto *address = dyn_cast<GetElementPtrInst>(user);
        if (!address) return false;
        return any_of(address->indices(), [](const Value *index) { return follows_data(index, 6); }) ||
               is_indexed_by_data(address);
    });
}

bool indexes_private_array(const Instruction &instruction, const Loop &loop) {
    const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    if (!address || loop.hasLoopInvariantOperands(address)) return false;
    const auto *array = dyn_cast<AllocaInst>(getUnderlyingObject(address));
    auto size = array ? array->getAllocationSize(instruction.getDataLayout()) : std::nullopt;
    return size && size->getFixedValue() <= MAX_PROMOTED_ARRAY && !is_indexed_by_data(array);
}

class Lanes final : public TargetTransformInfoImplCRTPBase<Lanes> {
  public:
    Lanes(const DataLayout &layout, Unrolling limits) : TargetTransformInfoImplCRTPBase(layout), limits(limits) {}

    // This keeps passes from threading jumps and duplicating code across branches that lanes may take both ways.
    bool hasBranchDivergence(const Function *) const override { return true; }
    unsigned getFlatAddressSpace() const override { return Generic; }
    bool isValidAddrSpaceCast(unsigned from, unsigned to) const override { return from == Generic || to == Generic; }
    bool shouldBuildLookupTables() const override { return false; }
    bool isLoweredToCall(const Function *) const override { return false; }
    unsigned getNumberOfRegisters(unsigned) const override { return 32; }

    void getUnrollingPreferences(Loop *loop, ScalarEvolution &evolution, TTI::UnrollingPreferences &preferences,
                                 OptimizationRemarkEmitter *) const override {
        auto touches_memory = [](const BasicBlock *block) {
            return any_of(*block, [](const Instruction &instruction) { return instruction.mayReadOrWriteMemory(); });
        };
        // An inner loop that is still there although its count is known would only be copied.
        auto stays = [&](const Loop *inner) { return evolution.getSmallConstantTripCount(inner) != 0; };
        bool gains = any_of(loop->blocks(), touches_memory) && none_of(loop->getSubLoops(), stays);
        preferences.Threshold = gains ? limits.plain : limits.arithmetic;
        for (const BasicBlock *block : loop->blocks())
            if (any_of(*block, [&](const Instruction &inst) { return indexes_private_array(inst, *loop); })) {
                preferences.Threshold = limits.private_array;
                break;
            }
        // Costing each iteration apart finds little here, and is slow.
        preferences.MaxIterationsCountToAnalyze = 0;
    }

    // A peeled iteration is a second copy of the body for all lanes to walk through.
    void getPeelingPreferences(Loop *, ScalarEvolution &, TTI::PeelingPreferences &preferences) const override {
        preferences.AllowPeeling = false;
    }

  private:
    Unrolling limits;
};

// Tells apart address spaces, and kernel arguments that are marked as disjoint.
//
// It answers only for pairs of accesses. `noalias` would also say that no call touches the argument's memory, and so
// let accesses cross a barrier.
class KernelAliases : public AAResultBase {
  public:
    KernelAliases() = default;

    AliasResult alias(const MemoryLocation &a, const MemoryLocation &b, AAQueryInfo &, const Instruction *) {
        unsigned first = memory_of(a.Ptr), second = memory_of(b.Ptr);
        if (first != second && first != Generic && second != Generic) return AliasResult::NoAlias;
        const Value *x = getUnderlyingObject(a.Ptr), *y = getUnderlyingObject(b.Ptr);
        bool apart = x != y && is_root(x) && is_root(y) && (is_disjoint(x) || is_disjoint(y));
        return apart ? AliasResult::NoAlias : AliasResult::MayAlias;
    }

    ModRefInfo getModRefInfoMask(const MemoryLocation &location, AAQueryInfo &, bool) {
        return memory_of(location.Ptr) == Constant ? ModRefInfo::NoModRef : ModRefInfo::ModRef;
    }

    bool invalidate(Function &, const PreservedAnalyses &, FunctionAnalysisManager::Invalidator &) { return false; }

  private:
    static unsigned memory_of(const Value *pointer) {
        return pointer->getType()->isPointerTy() ? pointer->getType()->getPointerAddressSpace() : Generic;
    }

    static bool is_root(const Value *object) { return isa<Argument, GlobalVariable>(object); }

    static bool is_disjoint(const Value *object) {
        const auto *argument = dyn_cast<Argument>(object);
        return argument && argument->hasAttribute("cruller-disjoint");
    }
};

struct KernelAliasAnalysis : AnalysisInfoMixin<KernelAliasAnalysis> {
    static inline AnalysisKey Key;
    using Result = KernelAliases;
    Result run(Function &, FunctionAnalysisManager &) { return Result(); }
};

} // namespace

// Runs a pipeline in the syntax of `opt -passes`.
extern "C" LLVMErrorRef cruller_run_passes(LLVMModuleRef handle, const char *pipeline, const Unrolling *limits) {
    Module &module = *unwrap(handle);
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;

    // There is no C library, so no pass may call it or trust its names.
    TargetLibraryInfoImpl library(module.getTargetTriple());
    library.disableAllFunctions();
    functions.registerPass([&] { return TargetLibraryAnalysis(library); });
    functions.registerPass([&] {
        return TargetIRAnalysis([&](const Function &function) {
            return TargetTransformInfo(std::make_unique<Lanes>(function.getDataLayout(), *limits));
        });
    });
    functions.registerPass([] { return KernelAliasAnalysis(); });
    functions.registerPass([] {
        AAManager aliases;
        aliases.registerFunctionAnalysis<KernelAliasAnalysis>();
        aliases.registerFunctionAnalysis<BasicAA>();
        return aliases;
    });

    PassBuilder builder;
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    ModulePassManager passes;
    if (Error error = builder.parsePassPipeline(passes, pipeline)) return wrap(std::move(error));
    passes.run(module, modules);
    return nullptr;
}

// Links the definitions that `target` lacks and all that they use, and frees `source`. True after an error.
extern "C" bool cruller_link_needed(LLVMModuleRef target, LLVMModuleRef source) {
    return Linker::linkModules(*unwrap(target), std::unique_ptr<Module>(unwrap(source)), Linker::LinkOnlyNeeded);
}

extern "C" void cruller_clear_fast_math(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->copyFastMathFlags(FastMathFlags());
}

extern "C" uint64_t cruller_bit_field(LLVMValueRef constant, unsigned start, unsigned count) {
    return unwrap<ConstantInt>(constant)->getValue().extractBitsAsZExtValue(count, start);
}
