#include "kernels/delta_net/delta_net.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "../sampler/harness.h"
#include "attention_scene.h"
#include "delta_net_scene.h"
#include "platform/workers.h"

namespace gesso::test {
namespace {

using kernels::DeltaNet;
using kernels::DeltaNetKernels;

constexpr double kMargin = 2e-6;

std::vector<const DeltaNetKernels*> all_kernels() {
  auto supported = kernels::supported_delta_net_kernels();
  EXPECT(!supported.empty());
  return supported;
}

// The scalar twin: the rule as it is written, a row at a time, in doubles.
void advance_row(const DeltaNet& net, int64_t sequence, int64_t head, int64_t row) {
  const int64_t offset = (head * net.size + row) * net.size;
  std::vector<double> state(net.states[sequence] + offset, net.states[sequence] + offset + net.size);
  for (int64_t token = 0; token < net.tokens; ++token) {
    const auto of = [&](const kernels::HeadVectors& all, int64_t index) {
      return all.data + sequence * all.sequence_stride + token * all.token_stride + index * all.head_stride;
    };
    const auto dot = [&](const float* other) {
      return std::inner_product(state.begin(), state.end(), other, 0.0);
    };
    const int64_t gate = (sequence * net.tokens + token) * net.heads + head;
    const float* key = of(net.keys, head % net.key_heads);
    for (double& element : state) element *= std::exp(double{net.gates[gate]});
    const double delta = net.betas[gate] * (of(net.values, head)[row] - dot(key));
    for (int32_t column = 0; column < net.size; ++column) state[column] += delta * key[column];
    net.output[gate * net.size + row] =
        static_cast<float>(dot(of(net.queries, head % net.key_heads)) / std::sqrt(net.size));
    const auto& [data, count, snapshot_stride, sequence_stride] = net.snapshots;
    if (const int64_t age = net.tokens - 1 - token; age < count)
      std::ranges::copy(state, data + age * snapshot_stride + sequence * sequence_stride + offset);
  }
}

using Method = std::function<void(const DeltaNet&)>;

void twin(const DeltaNet& net) {
  for (int64_t row = 0; row < int64_t{net.sequences} * net.heads * net.size; ++row)
    advance_row(net, row / net.size / net.heads, row / net.size % net.heads, row % net.size);
}

Method kernel(const DeltaNetKernels& kernels, int32_t threads = 1) {
  return [&kernels, threads](const DeltaNet& net) {
    std::atomic<int64_t> progress = 0;
    platform::spread(threads, [&] { kernels::advance(kernels, net, progress, threads); });
  };
}

struct Result {
  std::vector<float> output;
  std::vector<float> cache;

  bool operator==(const Result&) const = default;
};

// Each sequence begins from one of its own snapshots. A gap between the rows of the cache shows any write
// past a row, and gives the rows different alignments.
Result result_of(const DeltaNetScene& scene, const Method& method) {
  const DeltaNetShape& shape = scene.shape;
  const int64_t stride = shape.state_size() + 4;
  Result result{std::vector<float>(scene.gates.size() * shape.size),
                random_floats(stride * shape.sequences * shape.snapshots, -1, 1, 1)};
  DeltaNet net = scene.net();
  net.snapshots = {result.cache.data(), std::min(shape.snapshots, shape.tokens), stride * shape.sequences,
                   stride};
  std::vector<const float*> states(shape.sequences);
  for (int64_t sequence = 0; sequence < shape.sequences; ++sequence)
    states[sequence] =
        &result.cache[((sequence + 1) % shape.snapshots * shape.sequences + sequence) * stride];
  net.states = states.data();
  net.output = result.output.data();
  method(net);
  return result;
}

// The part of a net that is one token of one sequence.
DeltaNet alone(DeltaNet net, int64_t sequence, int64_t token) {
  for (kernels::HeadVectors* vectors : {&net.queries, &net.keys, &net.values})
    vectors->data += sequence * vectors->sequence_stride + token * vectors->token_stride;
  const int64_t gate = (sequence * net.tokens + token) * net.heads;
  net.gates += gate;
  net.betas += gate;
  net.output += gate * net.size;
  const int64_t age = std::min<int64_t>(net.tokens - 1 - token, net.snapshots.count - 1);
  net.snapshots.data += age * net.snapshots.snapshot_stride + sequence * net.snapshots.sequence_stride;
  net.sequences = net.tokens = net.snapshots.count = 1;
  return net;
}

TEST(the_delta_net_matches_its_scalar_twin) {
  for (int32_t seed = 0; seed < by_effort(12, 30, 1000); ++seed) {
    const DeltaNetScene scene(random_delta_net_shape(seed), seed);
    const Result expected = result_of(scene, twin);
    for (const DeltaNetKernels* kernels : all_kernels()) {
      set_context(text(kernels->name, ", ", describe(scene.shape)));
      const Result found = result_of(scene, kernel(*kernels));
      EXPECT_NEAR(largest_difference(found.output, expected.output), 0, kMargin);
      EXPECT_NEAR(largest_difference(found.cache, expected.cache), 0, kMargin);
    }
  }
}

TEST(neither_batch_mates_nor_cuts_change_the_delta_net) {
  const DeltaNetScene scene(
      {.sequences = 3, .tokens = 9, .heads = 4, .key_heads = 2, .size = 48, .snapshots = 3}, 1);
  for (const DeltaNetKernels* kernels : all_kernels()) {
    const Method one_by_one = [&](const DeltaNet& net) {
      for (int32_t sequence = 0; sequence < net.sequences; ++sequence) {
        const float* state = net.states[sequence];
        for (int32_t token = 0; token < net.tokens; ++token) {
          DeltaNet part = alone(net, sequence, token);
          part.states = &state;
          kernel (*kernels)(part);
          state = part.snapshots.data;
        }
      }
    };
    EXPECT(result_of(scene, one_by_one) == result_of(scene, kernel(*kernels)));
  }
}

TEST(threads_do_not_change_the_delta_net) {
  const DeltaNetScene scene(
      {.sequences = 3, .tokens = 4, .heads = 5, .key_heads = 1, .size = 80, .snapshots = 5}, 1);
  for (const DeltaNetKernels* kernels : all_kernels()) {
    const Result expected = result_of(scene, kernel(*kernels));
    for (const int32_t threads : {2, 5, 48}) EXPECT(result_of(scene, kernel(*kernels, threads)) == expected);
  }
}

}  // namespace
}  // namespace gesso::test
