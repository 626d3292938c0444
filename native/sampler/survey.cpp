#include "sampler/survey.h"

#include <algorithm>
#include <cmath>

#include "sampler/router.h"

namespace gesso::sampler {
namespace {

constexpr int32_t kBatchSize = 256;

void draw_once(const Sampler& sampler, const Step& step, Row row, Draw& result) {
  const Request request{&sampler, step, row, &result};
  host_router().draw({&request, 1});
}

// Asks a draw for all of its log-probabilities, so that what is reported is what is drawn from.
void add_distribution(const Sampler& sampler, Row row, bool excludes_top, double share, Survey& result) {
  if (share == 0) return;
  Step step = sampler.next_step();
  step.excludes_top = excludes_top;
  step.top_count = row.size;
  Draw draw;
  draw_once(sampler, step, row, draw);
  // Vector kernels sum in single precision, which would leave the total a rounding error from 1.
  double total = 0;
  for (const TokenLogprob& entry : draw.final.top) total += std::exp(entry.logprob);
  for (const TokenLogprob& entry : draw.final.top) {
    result.probabilities[entry.token] += share * std::exp(entry.logprob) / total;
  }
}

void count_draws(const Sampler& sampler, Row row, int32_t draws, Survey& result) {
  std::vector<Draw> batch;
  std::vector<Request> requests;
  for (int32_t first = 0; first < draws; first += kBatchSize) {
    batch.resize(std::min(kBatchSize, draws - first));
    requests.clear();
    for (Draw& draw : batch)
      requests.push_back({&sampler, sampler.next_step(first + requests.size()), row, &draw});
    host_router().draw(requests);
    for (const Draw& draw : batch) {
      result.counts[draw.token] += 1;
      if (draw.capped || draw.expected.value_or(draw.token) != draw.token) result.draw = draw;
    }
  }
}

}  // namespace

Survey survey(const Sampler& sampler, Row row, int32_t draws) {
  Survey result;
  draw_once(sampler, sampler.next_step(), row, result.draw);
  if (result.draw.token == kNoToken) return result;

  result.probabilities.resize(row.size);
  add_distribution(sampler, row, true, sampler.settings().xtc_probability, result);
  add_distribution(sampler, row, false, 1 - sampler.settings().xtc_probability, result);
  for (const double probability : result.probabilities) {
    if (probability > 0) result.entropy -= probability * std::log(probability);
  }
  result.counts.resize(row.size);
  count_draws(sampler, row, draws, result);
  return result;
}

}  // namespace gesso::sampler
