#pragma once

#include <string>
#include <vector>

namespace gesso::llama {

// Loads the ggml back ends that lie in `folder`, as node-llama-cpp does when it opens a build. It comes
// before `open_llama`, whose table takes some functions from the CPU's back end.
void load_backends(const std::vector<std::string>& library_paths, const std::string& folder);

}  // namespace gesso::llama
