#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "llama/model.h"

namespace gesso::llama {

// A whole vocabulary as flat tables, so that turning tokens into text needs no further native call.
struct VocabularyTables {
  // Token i is bytes[offsets[i], offsets[i + 1]). A control token is spelt out.
  std::vector<uint8_t> bytes;
  std::vector<int32_t> offsets;
  // llama_token_attr bits.
  std::vector<int32_t> attributes;
  std::vector<int32_t> end_tokens;
  std::vector<int32_t> suppressed_tokens;
  // -1 where the vocabulary has none.
  int32_t bos = -1;
  int32_t eos = -1;
  // What comes before the prefix, the suffix and the middle, when a model fills in the middle.
  int32_t prefix = -1;
  int32_t suffix = -1;
  int32_t middle = -1;
  bool adds_bos = false;
};

VocabularyTables tables_of(const Model& model);

// A GGUF's vocabulary and chat template, without its weights.
class Tokenizer {
 public:
  explicit Tokenizer(const std::string& path);

  // Adds no BOS.
  [[nodiscard]] std::vector<int32_t> tokenize(std::string_view text) const {
    return model_.tokenize(text, /*add_special=*/false);
  }

  [[nodiscard]] VocabularyTables tables() const { return tables_of(model_); }
  [[nodiscard]] std::optional<std::string> chat_template() const;

 private:
  Model model_;
};

struct ChatMessage {
  std::string role;
  std::string content;
};

// Formats a conversation with the built-in format that llama.cpp takes a Jinja template for, if there is one.
std::optional<std::string> format_built_in(const std::string& chat_template,
                                           std::vector<ChatMessage> messages, bool open_reply);

}  // namespace gesso::llama
