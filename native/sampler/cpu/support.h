#pragma once

#include <cstddef>
#include <cstdint>

#include "sampler/core/backend.h"
#include "sampler/cpu/blocked_row.h"
#include "sampler/cpu/bracket.h"
#include "sampler/reference/reference_backend.h"

namespace gesso::sampler::cpu {

// The tokens that are still in the running during one step. They start wide, in the row, where each stage
// is a few vector sweeps. As soon as a filter leaves few, they move to a short list, on which the
// reference's own stages are as fast as any.
class Support {
 public:
  // `row` is open, and has a finite logit.
  Support(const Step& step, BlockedRow& row, reference::Scratch& scratch)
      : step_(step), settings_(step.settings), row_(row), scratch_(scratch), list_(scratch.candidates) {}

  // Runs the stage at an index of settings.stages. Returns false if it banned every token.
  bool run_stage(size_t index);

  // Tells a trace what is left after a stage.
  void sift(Stage stage, Trace& trace) const;

  // Draws, and sets all of the result that depends on the stages.
  void draw(Draw& result);

 private:
  void run_wide(Stage stage, size_t index);
  void adjust(Stage stage);
  void keep_top(int32_t k);
  void keep_within(double depth, int32_t min_keep);
  void top_p(size_t index);
  void cut(Bracket& bracket);
  void exclude_top_choices();
  void smooth();
  void temperature();
  void mirostat_1();
  void adaptive_p();
  void shorten();
  void draw_short(Draw& result);
  void draw_wide(Draw& result);
  [[nodiscard]] Algorithm algorithm() const;

  template <typename Change>
  void rewrite(Change change) {
    row_.rewrite(change);
    is_rewritten_ = true;
  }

  const Step& step_;
  const Settings& settings_;
  BlockedRow& row_;
  reference::Scratch& scratch_;
  // The support once it is short, and until then room to work in.
  Candidates& list_;
  bool is_short_ = false;
  bool is_rewritten_ = false;
  bool is_capped_ = false;
  // The token that rejection drew, if it ran.
  int32_t accepted_ = kNoToken;
};

// Sets the `count` likeliest tokens of a row with these totals, working in `scratch`.
void list_top(BlockedRow& row, const Totals& totals, int32_t count, Candidates& scratch, Logprobs& logprobs);

}  // namespace gesso::sampler::cpu
