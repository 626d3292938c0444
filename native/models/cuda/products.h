#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "models/cuda/runner.h"
#include "models/cuda/trials.h"

namespace gesso::models::cuda {

// Who computes one kind of product of quantised weights.
struct Work {
  bool experts;
  ggml_type type;
  Verdict verdict;

  auto operator<=>(const Work&) const = default;
};

struct Report {
  // Why none of our kernels is used, as a clause. If there is a reason, the rest means nothing.
  std::optional<std::string> obstacle;
  Timing dense{};
  Timing experts{};
  std::set<Work> work;
};

// Gives a CUDA back end's products of quantised weights to Gesso's kernels, if those pass their self-test on
// the card, and where they are faster there than ggml's. It must not outlive the back end.
class Products {
 public:
  // It does nothing for a back end of another kind, or for null.
  explicit Products(ggml_backend_t backend);

  // Takes the memory that this graph's products need, and adds them to the report.
  void reserve(const ggml_cgraph& graph);

  // Nothing unless the back end is CUDA's.
  [[nodiscard]] const std::optional<Report>& report() const { return report_; }

 private:
  std::optional<Report> report_;
  Choice choice_;
  std::unique_ptr<Queue> queue_;
  std::optional<Runner> runner_;
};

}  // namespace gesso::models::cuda
