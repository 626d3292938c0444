#include "platform/accelerate.h"

#include "platform/shared_library.h"

namespace gesso::platform {
namespace {

Accelerate open() {
  const SharedLibrary framework("/System/Library/Frameworks/Accelerate.framework/Accelerate");
  Accelerate functions{};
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

const Accelerate& accelerate() {
  // A static whose initialiser throws stays uninitialised, so only a success is kept.
  static const Accelerate functions = open();
  return functions;
}

}  // namespace gesso::platform
