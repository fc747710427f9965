// x86-64 instructions for a scheduled trace, under the System V calling convention.

#include "cpu/jit/assembler.hpp"

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "cpu/elementary.hpp"
#include "cpu/jit/register_allocator.hpp"

namespace ludyn::cpu::jit {
namespace {

using Xbyak::Address;
using Xbyak::Operand;
using Xbyak::Xmm;

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

// With AVX-512 an 8-bit displacement spans +-128 operands. Shorter instructions decode faster.
constexpr int kMaxShortOffset = 128;
constexpr int kPageLength = 2 * kMaxShortOffset;

struct alignas(64) Page {
  std::byte bytes[kPageLength * 32];
};

constexpr int kRoundDown = 9;  // toward -infinity, with exceptions suppressed
constexpr int kLessThan = 0x11;
constexpr int kNotEqual = 0x0C;  // false for NaN, so that NaN terminates a loop
constexpr int kMaxBytesPerNode = 80;

// Emits the f32 or f64 form of an instruction.
#define LUDYN_EMIT(name, ...) (is_f32_ ? name##ps(__VA_ARGS__) : name##pd(__VA_ARGS__))

class Assembler : public Code,
                  private Xbyak::CodeGenerator,
                  private RegisterAllocator::MoveEmitter {
 public:
  Assembler(const Bodies& bodies, bool is_f32, const Target& target)
      : CodeGenerator(512 + kMaxBytesPerNode * (bodies.exact.size() + bodies.speculative.size()),
                      Xbyak::DontSetProtectRWE),
        copy_count_(bodies.copy_count),
        is_f32_(is_f32),
        target_(target) {
    emit_prologue();
    Xbyak::Label round;
    Xbyak::Label done;
    L(round);
    if (!bodies.speculative.empty()) {
      emit_body(bodies.speculative);
      jmp(done, T_NEAR);
    }
    L(exact_);
    emit_body(bodies.exact);
    L(done);
    for (const Xbyak::Reg64& array : arrays_) add(array, copy_count_ * target.vector_bytes);
    dec(rounds_);
    jnz(round, T_NEAR);
    pop(rbx);
    ret();
    spill_address_ = to_integer(spilled_.data());
    is_executable_ = setProtectModeRE(false);
  }

  Routine routine() const override { return is_executable_ ? getCode<Routine>() : nullptr; }
  std::vector<std::int64_t> iterations() const override { return {counts_.begin(), counts_.end()}; }

 private:
  void emit_prologue() {
    push(rbx);
    for (int array = 0; array < kMaxArrayCount; ++array) {
      mov(arrays_[array], ptr[rdi + 8 * array]);
      add(arrays_[array], kMaxShortOffset * target_.vector_bytes);
    }
    mov(spills_, to_integer(&spill_address_));
    mov(spills_, ptr[spills_]);
    if (is_avx512()) {
      mov(constants_, is_f32_ ? to_integer(kExp2TableF32) : to_integer(kExp2TableF64));
      for (int half = 0; half < 2; ++half) vmovaps(table_[half], ptr[constants_ + 64 * half]);
    }
    mov(rounds_, target_.vectors / copy_count_);
  }

  void emit_body(const std::vector<Node>& nodes) {
    nodes_ = nodes;
    registers_.emplace(nodes_, is_avx512() ? 30 : 14, static_cast<MoveEmitter&>(*this));
    auto guards = std::ranges::count_if(nodes, &Node::is_guard);
    if (guards > 0) clear_differences();
    open_page();
    for (Value k = 0; k < std::ssize(nodes); ++k) {
      if (nodes[k].is_in_memory()) continue;
      if (page_offsets_.size() + nodes[k].operands.size() > kPageLength) open_page();
      registers_->begin(k);
      emit(k);
      registers_->finish();
      if (nodes[k].is_guard() && --guards == 0) {
        test_differences();
        jnz(exact_, T_NEAR);
      }
    }
    spilled_.resize(std::max<std::size_t>(spilled_.size(), registers_->spill_slot_count()));
  }

  static std::uintptr_t to_integer(const void* data) {
    return reinterpret_cast<std::uintptr_t>(data);
  }
  bool is_avx512() const { return target_.vector_bytes == 64; }
  Xmm vector(int index) const { return is_avx512() ? Xmm(Xbyak::Zmm(index)) : Xbyak::Ymm(index); }
  /// Starts an empty page of constants, and loads its address into `constants_`.
  void open_page() {
    mov(constants_, to_integer(pages_.emplace_back().bytes + page_bytes() / 2));
    page_offsets_.clear();
  }

  // AVX-512 broadcasts scalar memory operands; AVX2 needs full vectors.
  int constant_bytes() const { return is_avx512() ? (is_f32_ ? 4 : 8) : target_.vector_bytes; }
  int page_bytes() const { return kPageLength * constant_bytes(); }

  Xbyak::RegExp constant(Value value) {
    const auto [entry, is_new] =
        page_offsets_.try_emplace(value, page_offsets_.size() * constant_bytes());
    const double wide = nodes_[value].constant;
    const auto narrow = static_cast<float>(wide);
    for (int offset = 0; offset < constant_bytes(); offset += is_f32_ ? 4 : 8) {
      std::byte* address = pages_.back().bytes + entry->second + offset;
      is_f32_ ? std::memcpy(address, &narrow, 4) : std::memcpy(address, &wide, 8);
    }
    return constants_ + entry->second - page_bytes() / 2;
  }

  Address cell(const Node& node) const {
    return ptr[arrays_[node.array] + (node.cell * target_.vectors + node.vector - kMaxShortOffset) *
                                         target_.vector_bytes];
  }

  Address get_address(Value value) {
    const Node& node = nodes_[value];
    if (node.op == Op::input) return cell(node);
    if (node.op == Op::constant) return (is_avx512() ? ptr_b : ptr)[constant(value)];
    return ptr[spills_ + registers_->get_spill_slot(value) * target_.vector_bytes];
  }

  void load(int target, Value value) override {
    if (nodes_[value].op != Op::constant || !is_avx512())
      return vmovaps(vector(target), get_address(value));
    const Address scalar = ptr[constant(value)];
    is_f32_ ? vbroadcastss(Xbyak::Zmm(target), scalar) : vbroadcastsd(Xbyak::Zmm(target), scalar);
  }
  void copy(int target, int source) override { vmovaps(vector(target), vector(source)); }
  void spill(Value value, int source) override { vmovaps(get_address(value), vector(source)); }

  Xmm load_operand(Value value) { return vector(registers_->require_register(value)); }

  /// An instruction's register-or-memory operand.
  class Source {
   public:
    Source(Assembler& code, Value value) {
      const int index = code.registers_->try_acquire_register(value);
      if (index == RegisterAllocator::kNone) {
        address_.emplace(code.get_address(value));
      } else {
        register_ = code.vector(index);
      }
    }
    operator const Operand&() const {
      return address_ ? static_cast<const Operand&>(*address_) : register_;
    }

   private:
    Xmm register_;
    std::optional<Address> address_;
  };

  void emit(Value k) {
    const Node& node = nodes_[k];
    switch (node.op) {
      case Op::multiply_add:
        return emit_multiply_add(node.operands[0], node.operands[1], node.operands[2]);
      case Op::select_less:
        return emit_select(node);
      case Op::output:
        return vmovaps(cell(node), load_operand(node.operands[0]));
      case Op::loop:
        return emit_loop(k);
      case Op::repeat:
        return emit_repeat(node);
      case Op::guard:
        return accumulate_differences(node, kNotEqual);
      case Op::guard_less:
        return accumulate_differences(node, kLessThan);
      default:
        return node.operands[1] == kNoValue ? emit_unary(node) : emit_binary(node);
    }
  }

  void emit_unary(const Node& node) {
    const Xmm x = load_operand(node.operands[0]);
    const Xmm result = vector(registers_->allocate_result());
    const int mantissa = is_f32_ ? 23 : 52;
    const int table_bits = is_f32_ ? kTableBits<float> : kTableBits<double>;
    switch (node.op) {
      case Op::sqrt:
        return LUDYN_EMIT(vsqrt, result, x);

      case Op::exponent:
        return LUDYN_EMIT(vgetexp, result, x);
      case Op::table_fraction:
        return LUDYN_EMIT(vreduce, result, x, table_bits << 4 | kRoundDown);
      case Op::table_entry:
        if (result != x) vmovaps(result, x);
        return LUDYN_EMIT(vpermi2, result, table_[0], table_[1]);
      case Op::floor:
        return LUDYN_EMIT(vround, result, x, kRoundDown);
      case Op::bits_to_exponent:
        return is_f32_ ? vpslld(result, x, mantissa) : vpsllq(result, x, mantissa);
      default:
        return is_f32_ ? vpsrld(result, x, mantissa) : vpsrlq(result, x, mantissa);
    }
  }

  void emit_binary(const Node& node) {
    Value first = node.operands[0];
    Value second = node.operands[1];
    const bool commutes = node.op == Op::add || node.op == Op::multiply;
    if (commutes && !registers_->is_in_register(first)) std::swap(first, second);
    // Embedded rounding requires register operands.
    if (node.op == Op::add_down) registers_->require_register(second);
    const Xmm a = load_operand(first);
    const Source b(*this, second);
    const Xmm result = vector(registers_->allocate_result());
    switch (node.op) {
      case Op::add:
        return LUDYN_EMIT(vadd, result, a, b);
      case Op::subtract:
        return LUDYN_EMIT(vsub, result, a, b);
      case Op::multiply:
        return LUDYN_EMIT(vmul, result, a, b);
      case Op::divide:
        return LUDYN_EMIT(vdiv, result, a, b);
      case Op::min:
        return LUDYN_EMIT(vmin, result, a, b);
      case Op::max:
        return LUDYN_EMIT(vmax, result, a, b);
      case Op::scale:
        return LUDYN_EMIT(vscalef, result, a, b);
      case Op::add_down:
        return LUDYN_EMIT(vadd, result | T_rd_sae, a, b);
      default:
        return LUDYN_EMIT(vor, result, a, b);
    }
  }

  // a b + c overwrites one of its operands, and can read one other from memory.
  void emit_multiply_add(Value a, Value b, Value c) {
    const auto cost_to_overwrite = [&](Value value) {
      return registers_->is_last_use(value) ? 0 : registers_->is_in_register(value) ? 2 : 1;
    };
    if (cost_to_overwrite(b) < cost_to_overwrite(a)) std::swap(a, b);
    const bool overwrites_addend = cost_to_overwrite(c) <= cost_to_overwrite(a);
    if (overwrites_addend && !registers_->is_in_register(b)) std::swap(a, b);
    const bool reads_addend = !overwrites_addend && registers_->is_in_register(b);
    const Xmm second = load_operand(overwrites_addend || reads_addend ? b : c);
    const Source third(*this, overwrites_addend ? a : reads_addend ? c : b);
    const Xmm result = vector(registers_->allocate_result_from(overwrites_addend ? c : a));
    if (overwrites_addend) return LUDYN_EMIT(vfmadd231, result, second, third);
    if (reads_addend) return LUDYN_EMIT(vfmadd213, result, second, third);
    LUDYN_EMIT(vfmadd132, result, second, third);
  }

  void emit_select(const Node& node) {
    const Xmm a = load_operand(node.operands[0]);
    const Source b(*this, node.operands[1]);
    is_avx512() ? LUDYN_EMIT(vcmp, k1, a, b, kLessThan)
                : LUDYN_EMIT(vcmp, temporary_, a, b, kLessThan);
    const Xmm if_false = load_operand(node.operands[3]);
    const Source if_true(*this, node.operands[2]);
    const Xmm result = vector(registers_->allocate_result());
    is_avx512() ? LUDYN_EMIT(vblendm, result | k1, if_false, if_true)
                : LUDYN_EMIT(vblendv, result, if_false, if_true, temporary_);
  }

  // The loop variable is stored in its spill slot. The last copy emits the loop header.
  void emit_loop(Value k) {
    vmovaps(get_address(k), load_operand(nodes_[k].operands[0]));
    if (nodes_[k].vector + 1 < copy_count_) return;
    registers_->enter_loop();
    mov(iterations_, math::kMaxFixedPointIterations);
    L(loop_.emplace());
    mov(constants_, to_integer(&counts_.emplace_back()));
    inc(qword[constants_]);
    open_page();
    clear_differences();
  }

  void clear_differences() {
    is_avx512() ? kxorw(k2, k2, k2) : vxorps(differences_, differences_, differences_);
  }
  void test_differences() { is_avx512() ? kortestw(k2, k2) : vptest(differences_, differences_); }

  void accumulate_differences(const Node& node, int predicate) {
    const Xmm a = load_operand(node.operands[0]);
    const Source b(*this, node.operands[1]);
    if (is_avx512()) {
      LUDYN_EMIT(vcmp, k1, a, b, predicate);
      korw(k2, k2, k1);
    } else {
      LUDYN_EMIT(vcmp, temporary_, a, b, predicate);
      vorps(differences_, differences_, temporary_);
    }
  }

  void emit_repeat(const Node& node) {
    accumulate_differences(node, kNotEqual);
    vmovaps(get_address(node.operands[1]), load_operand(node.operands[0]));
    if (node.vector + 1 < copy_count_) return;
    Xbyak::Label converged;
    test_differences();
    jz(converged);
    dec(iterations_);
    jnz(*loop_, T_NEAR);
    L(converged);
    registers_->leave_loop();
  }

  std::vector<Node> nodes_;
  int copy_count_;
  bool is_f32_;
  Target target_;
  std::optional<RegisterAllocator> registers_;
  std::deque<std::int64_t> counts_;
  Xbyak::Label exact_;
  std::deque<Page> pages_;
  std::map<Value, int> page_offsets_;
  std::vector<CacheLine> spilled_;
  std::uintptr_t spill_address_ = 0;  // set after code generation
  std::optional<Xbyak::Label> loop_;
  bool is_executable_ = false;

  const std::array<Xbyak::Reg64, kMaxArrayCount> arrays_{rcx, rbx, r8, r9, r10, r11};
  // Two vector registers are reserved: zmm30 and zmm31 with AVX-512, ymm14 and ymm15 with AVX2.
  const std::array<Xbyak::Zmm, 2> table_{zmm30, zmm31};
  const Xbyak::Ymm temporary_ = ymm14, differences_ = ymm15;
  const Xbyak::Reg64 constants_ = rdx, spills_ = rsi;
  const Xbyak::Reg32 rounds_ = eax, iterations_ = edi;
};

#undef LUDYN_EMIT

}  // namespace

std::unique_ptr<Code> assemble(const Bodies& bodies, bool is_f32, const Target& target) {
  return std::make_unique<Assembler>(bodies, is_f32, target);
}

}  // namespace ludyn::cpu::jit
