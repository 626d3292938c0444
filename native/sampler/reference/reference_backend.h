#pragma once

#include <span>
#include <vector>

#include "sampler/core/backend.h"
#include "sampler/core/candidate.h"
#include "sampler/core/patch.h"

namespace gesso::sampler::reference {

// The memory that stages work in.
struct Scratch {
  // Makes room for a vocabulary, so that no step allocates.
  void reserve(const Settings& settings);

  Candidates candidates;
  Patch patch;
  // Each token's probability before adaptive-p.
  std::vector<double> priors;
};

// Runs one stage on scratch.candidates. Faster back ends finish this way once few candidates are left.
void run_stage(Stage stage, const Step& step, Scratch& scratch);

// Runs them all, and tells the trace. Returns false if no candidate is left.
bool run_stages(const Step& step, Scratch& scratch, Trace& trace);

// Sets the entropy and the final log-probabilities of a draw of `chosen` from ranked candidates.
void describe(const Candidates& candidates, const Candidate& chosen, int32_t top_count, Draw& result);

// The definition of a draw, which every other back end is tested against.
class ReferenceBackend final : public Backend {
 public:
  void draw(const Step& step, Row row, Draw& result) override;

 private:
  Scratch scratch_;
};

}  // namespace gesso::sampler::reference
