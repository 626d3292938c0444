#pragma once

#include <ggml.h>

#include <string>

namespace gesso::llama {

// llama.cpp reports a failure as a null or a code and sends the cause to its log. This log callback keeps
// the first error of each thread, which is the most specific one.
void collect_llama_errors(ggml_log_level level, const char* text, void* user_data);

// Call before an operation whose failure will be explained.
void forget_llama_errors();

// Throws `what`, followed by the cause that llama.cpp logged on this thread, if any.
[[noreturn]] void throw_llama_error(const std::string& what);

}  // namespace gesso::llama
