#include "sampler/gpu/metal/objc.h"

#include "platform/shared_library.h"

namespace gesso::sampler::gpu::objc {

const Runtime& runtime() {
  static const Runtime functions = [] {
    const platform::SharedLibrary library("/usr/lib/libobjc.A.dylib");
    Runtime found{};
    library.bind("objc_getClass", found.find_class);
    library.bind("sel_registerName", found.selector);
    library.bind("objc_msgSend", found.send);
    library.bind("objc_autoreleasePoolPush", found.push_pool);
    library.bind("objc_autoreleasePoolPop", found.pop_pool);
    return found;
  }();
  return functions;
}

Id to_string(const char* text) {
  return send<Id>(runtime().find_class("NSString"), "stringWithUTF8String:", text);
}

std::string text_of(Id string) {
  const char* text = send<const char*>(string, "UTF8String");
  return text == nullptr ? "" : text;
}

}  // namespace gesso::sampler::gpu::objc
