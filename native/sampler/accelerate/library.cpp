#include "sampler/accelerate/library.h"

#include "platform/shared_library.h"

namespace gesso::sampler::accelerate {
namespace {

Library open() {
  const SharedLibrary framework("/System/Library/Frameworks/Accelerate.framework/Accelerate");
  Library functions{};
  framework.bind("vDSP_vsadd", functions.add);
  framework.bind("vDSP_vsmul", functions.multiply);
  framework.bind("vDSP_vthr", functions.threshold);
  framework.bind("vDSP_maxv", functions.maximum);
  framework.bind("vDSP_sve", functions.sum);
  framework.bind("vDSP_dotpr", functions.dot);
  framework.bind("vvexpf", functions.exp);
  return functions;
}

}  // namespace

const Library& library() {
  // A static whose initialiser throws stays uninitialised, so only a success is kept.
  static const Library functions = open();
  return functions;
}

}  // namespace gesso::sampler::accelerate
