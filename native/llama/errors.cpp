#include "llama/errors.h"

#include <cstdio>
#include <stdexcept>
#include <string_view>

namespace gesso::llama {
namespace {

thread_local std::string first_error;

// Log lines read "function_name: what happened\n".
std::string_view cause_in(std::string_view line) {
  const size_t colon = line.find(": ");
  if (colon != std::string_view::npos && line.find(' ') == colon + 1) line.remove_prefix(colon + 2);
  return line.substr(0, line.find('\n'));
}

}  // namespace

void collect_llama_errors(ggml_log_level level, const char* text, void* /*user_data*/) {
  if (level == GGML_LOG_LEVEL_ERROR && first_error.empty()) first_error = cause_in(text);
  // ggml aborts right after this line, so nobody would get to ask for it.
  if (std::string_view(text).starts_with("CUDA error")) std::fputs(text, stderr);
}

void forget_llama_errors() { first_error.clear(); }

void throw_llama_error(const std::string& what) {
  throw std::runtime_error(first_error.empty() ? what : what + ": " + first_error);
}

}  // namespace gesso::llama
