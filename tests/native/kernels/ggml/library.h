#pragma once

namespace gesso::test {

// Opens the libraries that GESSO_TEST_LIBRARIES lists, one on each line, and ggml's back ends beside them.
void open_ggml();

// A function of those libraries that Gesso itself does not call.
void* find_in_ggml(const char* name);

}  // namespace gesso::test

#define GGML_FUNCTION(name) reinterpret_cast<decltype(&::name)>(gesso::test::find_in_ggml(#name))
