#pragma once

namespace gesso::platform {

// The calls into Apple's Accelerate framework, which is opened at run time so that the build needs no SDK.
struct Accelerate {
  using Stride = long;
  using Length = unsigned long;
  using WithScalar = void (*)(const float* input, Stride, const float* scalar, float* output, Stride, Length);
  using Reduction = void (*)(const float* input, Stride, float* result, Length);

  WithScalar add;
  WithScalar multiply;
  // Raises each value to at least the scalar.
  WithScalar threshold;
  Reduction maximum;
  Reduction sum;
  void (*dot)(const float* left, Stride, const float* right, Stride, float* result, Length);
  void (*exp)(float* output, const float* input, const int* count);
};

// Throws std::runtime_error where there is no Accelerate, and looks again at the next call.
const Accelerate& accelerate();

}  // namespace gesso::platform
