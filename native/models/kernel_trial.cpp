#include "models/kernel_trial.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <iterator>
#include <limits>
#include <random>
#include <stdexcept>

#include "llama/cpu/device.h"
#include "models/ggml/packing.h"
#include "models/ggml/scheduler.h"
#include "models/ggml/tensor_group.h"
#include "platform/mapped_file.h"
#include "platform/workers.h"

namespace gesso::models {
namespace {

using llama::cpu::kAttention;
using llama::cpu::kDeltaNet;
using llama::cpu::KernelChoice;
using llama::cpu::Work;

constexpr size_t kGraphSize = 16;
constexpr int64_t kHeadSize = 128;
constexpr int64_t kTimedCells = 512;
constexpr int64_t kQueriesPerHead = 4;
constexpr int64_t kExperts = 8;
constexpr int64_t kUsedExperts = 2;
// Timed work grows with the threads up to this many, since one thread alone packs for ggml.
constexpr int64_t kMostShares = 16;
// More than the last cache that most processors give a core.
constexpr size_t kBallastBytes = size_t{64} << 20;

// The operand that rests in memory: a matrix of weights, some experts, or cached keys and values.
struct Operand {
  bool is_cache;
  ggml_type type;
  Shape shape;
};

Operand timed_operand(Work work, int64_t threads) {
  const int64_t shares = std::min(threads, kMostShares);
  if (work == kAttention) return {true, GGML_TYPE_F16, {kHeadSize, kTimedCells, shares, 1}};
  // The flush takes the code out of the caches too, and fetching that again would outweigh a smaller matrix.
  const int64_t rows = 1024 * (shares + 3);
  return {false, work.type,
          work.op == GGML_OP_MUL_MAT_ID ? Shape{2048, rows / 4, kExperts, 1} : Shape{2048, rows, 1, 1}};
}

// Holds for what is made during its life.
class Choosing {
 public:
  explicit Choosing(const KernelChoice& choice) : before_(llama::cpu::chosen_kernels()) {
    llama::cpu::use_kernels(choice);
  }
  Choosing(const Choosing&) = delete;
  Choosing& operator=(const Choosing&) = delete;
  ~Choosing() { llama::cpu::use_kernels(before_); }

 private:
  KernelChoice before_;
};

// Quantising is slow, so a short run of random blocks is repeated. Its length is prime, so that rows differ.
void fill_at_random(ggml_tensor* tensor, uint32_t seed) {
  std::vector<float> values(size_t{41} * 256);
  std::minstd_rand random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::ranges::generate(values, [&] { return uniform(random); });
  const ggml_type_traits& traits = *api().ggml_get_type_traits(tensor->type);
  std::vector<std::byte> run(values.size() / traits.blck_size * traits.type_size);
  if (tensor->type == GGML_TYPE_F32) {
    std::ranges::copy(std::as_bytes(std::span(values)), run.begin());
  } else {
    traits.from_float_ref(values.data(), run.data(), std::ssize(values));
  }
  std::vector<std::byte> bytes(api().ggml_nbytes(tensor));
  for (size_t at = 0; at < bytes.size(); at += run.size())
    std::copy_n(run.data(), std::min(run.size(), bytes.size() - at), &bytes[at]);
  api().ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

std::span<const float> floats_of(const ggml_tensor* tensor) {
  return {static_cast<const float*>(tensor->data), api().ggml_nbytes(tensor) / sizeof(float)};
}

double relative_gap(std::span<const float> found, std::span<const float> expected) {
  double largest = 0;
  double squares = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    const double gap = std::abs(found[index] - expected[index]);
    if (std::isnan(gap)) return std::numeric_limits<double>::infinity();
    largest = std::max(largest, gap);
    squares += expected[index] * expected[index];
  }
  return largest / std::sqrt(squares / static_cast<double>(expected.size()));
}

// The output of a delta net, and then its cache. The first sequence begins from a snapshot of its own, and
// the second from a state that the first overwrites.
std::vector<float> try_delta_net(const KernelChoice& choice) {
  constexpr int64_t kSize = 32;
  constexpr int64_t kHeads = 4;
  constexpr int64_t kTokens = 3;
  constexpr int64_t kSequences = 2;
  constexpr int64_t kSnapshots = 2;
  constexpr int64_t kState = kSize * kSize * kHeads;
  constexpr std::array<int32_t, kSequences> kSources{kSequences, 0};
  const llama::Api& call = api();
  const Choosing choosing(choice);

  TensorGroup group(cpu_device(), 7);
  const auto per_head = [&](int64_t size, int64_t heads) {
    return group.add(GGML_TYPE_F32, {size, heads, kTokens, kSequences});
  };
  const std::array inputs{
      per_head(kSize, kHeads / 2), per_head(kSize, kHeads / 2),
      per_head(kSize, kHeads),     per_head(1, kHeads),
      per_head(1, kHeads),         group.add(GGML_TYPE_F32, {kState, kSequences * kSnapshots, 1, 1})};
  const auto [queries, keys, values, gates, betas, cache] = inputs;
  ggml_tensor* sources = group.add(GGML_TYPE_I32, {kSequences, 1, 1, 1});
  group.allocate();
  for (uint32_t seed = 0; ggml_tensor* input : inputs) fill_at_random(input, ++seed);
  call.ggml_backend_tensor_set(sources, kSources.data(), 0, sizeof kSources);

  const auto owned = make_context(kGraphSize, call.ggml_graph_overhead_custom(kGraphSize, /*grads=*/false));
  ggml_context* context = owned.get();
  ggml_tensor* states = call.ggml_reshape_4d(context, call.ggml_get_rows(context, cache, sources), kSize,
                                             kSize, kHeads, kSequences);
  ggml_tensor* net =
      call.ggml_gated_delta_net(context, queries, keys, values, gates, betas, states, kSnapshots);
  const auto snapshots_in = [&](ggml_tensor* tensor, size_t offset) {
    return call.ggml_view_3d(context, tensor, kState, kSequences, kSnapshots, cache->nb[1],
                             kSequences * cache->nb[1], offset);
  };
  ggml_tensor* output =
      call.ggml_cont(context, call.ggml_view_1d(context, net, std::ssize(floats_of(values)), 0));
  call.ggml_set_output(output);
  ggml_cgraph* graph = call.ggml_new_graph_custom(context, kGraphSize, /*grads=*/false);
  call.ggml_build_forward_expand(
      graph, call.ggml_cpy(context, snapshots_in(net, call.ggml_nbytes(values)), snapshots_in(cache, 0)));
  call.ggml_build_forward_expand(graph, output);

  Scheduler scheduler(nullptr, choice.threads, 2 * kGraphSize);
  scheduler.prepare(graph);
  scheduler.compute(graph);
  std::vector<float> results;
  for (const ggml_tensor* tensor : {output, cache})
    std::ranges::copy(floats_of(tensor), std::back_inserter(results));
  return results;
}

template <typename Action>
double milliseconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

// One operand, and a back end to run graphs over it, made under whichever kernels are chosen.
class KernelTrial::Side {
 public:
  static std::unique_ptr<Side> open(const Operand& operand, const KernelChoice& choice) {
    const Choosing choosing(choice);
    return std::make_unique<Side>(operand, choice.threads);
  }

  Side(const Operand& operand, int32_t threads)
      : group_(cpu_device(), 2, GGML_BACKEND_BUFFER_USAGE_WEIGHTS,
               operand.is_cache ? nullptr : packing_for(operand.type, operand.shape)),
        first_(group_.add(operand.type, operand.shape)),
        values_(operand.is_cache ? group_.add(operand.type, operand.shape) : nullptr),
        scheduler_(api().ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_ACCEL), threads, kGraphSize),
        context_(nullptr, api().ggml_free) {
    group_.allocate();
    fill_at_random(first_, 1);
    if (values_ != nullptr) fill_at_random(values_, 2);
  }

  void prepare(int64_t rows) {
    context_ = make_context(kGraphSize, api().ggml_graph_overhead_custom(kGraphSize, /*grads=*/false));
    ggml_tensor* x = nullptr;
    // The mask, or the choice of experts.
    ggml_tensor* selection = nullptr;
    if (values_ != nullptr) {
      x = input(GGML_TYPE_F32, {first_->ne[0], rows, first_->ne[2] * kQueriesPerHead, 1});
      selection = input(GGML_TYPE_F16, {first_->ne[1], rows, 1, 1});
      result_ =
          api().ggml_flash_attn_ext(context_.get(), x, first_, values_, selection, /*scale=*/0.25F, 0, 0);
      api().ggml_prec_set_acc(result_, GGML_PREC_F32);
    } else if (first_->ne[2] > 1) {
      x = input(GGML_TYPE_F32, {first_->ne[0], 1, rows, 1});
      selection = input(GGML_TYPE_I32, {kUsedExperts, rows, 1, 1});
      result_ = api().ggml_mul_mat_id(context_.get(), first_, x, selection);
    } else {
      x = input(GGML_TYPE_F32, {first_->ne[0], rows, 1, 1});
      result_ = api().ggml_mul_mat(context_.get(), first_, x);
    }
    api().ggml_set_output(result_);
    graph_ = api().ggml_new_graph_custom(context_.get(), kGraphSize, /*grads=*/false);
    api().ggml_build_forward_expand(graph_, result_);
    scheduler_.prepare(graph_);
    fill_at_random(x, 3);
    if (selection != nullptr) (values_ != nullptr ? fill_causally : choose_in_turn)(selection);
  }

  void run() { scheduler_.compute(graph_); }

  std::span<const float> result_for(int64_t rows) {
    prepare(rows);
    run();
    return floats_of(result_);
  }

 private:
  ggml_tensor* input(ggml_type type, const Shape& shape) {
    ggml_tensor* tensor = api().ggml_new_tensor(context_.get(), type, GGML_MAX_DIMS, shape.data());
    api().ggml_set_input(tensor);
    return tensor;
  }

  static void choose_in_turn(ggml_tensor* experts) {
    for (int64_t index = 0; index < kUsedExperts * experts->ne[1]; ++index)
      static_cast<int32_t*>(experts->data)[index] = static_cast<int32_t>((index + 1) % kExperts);
  }

  static void fill_causally(ggml_tensor* mask) {
    constexpr uint16_t kMinusInfinity = 0xFC00;
    const int64_t cells = mask->ne[0];
    for (int64_t row = 0; row < mask->ne[1]; ++row) {
      uint16_t* biases = static_cast<uint16_t*>(mask->data) + row * cells;
      std::fill(std::fill_n(biases, cells - mask->ne[1] + row + 1, uint16_t{0}), biases + cells,
                kMinusInfinity);
    }
  }

  TensorGroup group_;
  // The weights, or the keys.
  ggml_tensor* first_;
  ggml_tensor* values_;
  Scheduler scheduler_;
  Owned<ggml_context> context_;
  ggml_cgraph* graph_ = nullptr;
  ggml_tensor* result_ = nullptr;
};

KernelTrial::KernelTrial(const KernelChoice& ours) : choice_(ours) {}

KernelTrial::~KernelTrial() = default;

double KernelTrial::difference(Work work) {
  if (work == kDeltaNet)
    return relative_gap(try_delta_net(choice_), try_delta_net({.threads = choice_.threads}));
  const Shape cache{kHeadSize, 256, 2, 1};
  const std::vector<Operand> operands =
      work == kAttention
          ? std::vector<Operand>{{true, GGML_TYPE_F16, cache}, {true, GGML_TYPE_Q8_0, cache}}
          : std::vector<Operand>{
                {false, work.type, {768, 37, work.op == GGML_OP_MUL_MAT_ID ? kExperts : 1, 1}}};
  double worst = 0;
  for (const Operand& operand : operands) {
    const auto ours = Side::open(operand, choice_);
    const auto plain = Side::open(operand, {.threads = choice_.threads, .packs = false});
    for (const int64_t rows : {1, 23}) {
      worst = std::max(worst, relative_gap(ours->result_for(rows), plain->result_for(rows)));
    }
  }
  return worst;
}

KernelTrial::Times KernelTrial::time(Work work, int32_t rows) {
  if (rows < 1 || rows > kTimedCells) throw std::invalid_argument("A trial takes from 1 to 512 rows.");
  if (work == kDeltaNet) throw std::invalid_argument("A trial does not time the delta net.");
  if (timed_ != work) {
    timed_.reset();
    const Operand operand = timed_operand(work, choice_.threads);
    ours_ = Side::open(operand, choice_);
    ggml_ = Side::open(operand, {.threads = choice_.threads, .packs = choice_.packs});
    timed_ = work;
  }
  const auto time_side = [&](Side& side) {
    side.prepare(rows);
    flush_caches();
    return milliseconds_of([&] { side.run(); });
  };
  return {.ours = time_side(*ours_), .ggml = time_side(*ggml_)};
}

double KernelTrial::meeting_time() const {
  const auto meet = [&] { platform::spread(choice_.threads, [] {}); };
  // The first meeting wakes threads that slept.
  meet();
  return milliseconds_of(meet);
}

// A model's weights are read once for each pass, from memory. Ours would be in a cache from the last run.
void KernelTrial::flush_caches() {
  constexpr size_t kWords = kBallastBytes / sizeof(uint64_t);
  constexpr size_t kStretch = kWords / 256;
  constexpr size_t kLineWords = 8;
  if (ballast_.empty()) {
    ballast_.reserve(kWords);
    platform::prefer_huge_pages({reinterpret_cast<std::byte*>(ballast_.data()), kBallastBytes});
    ballast_.assign(kWords, 1);
  }
  const volatile uint64_t* words = ballast_.data();
  std::atomic<size_t> next = 0;
  platform::spread(choice_.threads, [&] {
    for (size_t first = next.fetch_add(kStretch); first < kWords; first = next.fetch_add(kStretch)) {
      for (size_t at = first; at < first + kStretch; at += kLineWords) [[maybe_unused]]
        const uint64_t read = words[at];
    }
  });
}

}  // namespace gesso::models
