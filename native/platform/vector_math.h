#pragma once

namespace gesso::platform {

// 2 to the power x * scale, which must lie between -126 and 127. It is exact at 0, and elsewhere a minimax
// polynomial keeps it within 2e-7 of the true value.
template <typename V>
typename V::Vector power_of_two(typename V::Vector x, typename V::Vector scale) {
  using Vector = typename V::Vector;
  // Adding this leaves the nearest whole number in the low bits of the mantissa.
  const Vector rounder = V::splat(0x1.8p23F);
  const Vector whole = V::multiply_add(x, scale, rounder);
  const Vector fraction = V::multiply_add(x, scale, V::subtract(rounder, whole));
  Vector power = V::splat(0.0013264726F);
  power = V::multiply_add(power, fraction, V::splat(0.00967151272F));
  power = V::multiply_add(power, fraction, V::splat(0.0555073375F));
  power = V::multiply_add(power, fraction, V::splat(0.240222421F));
  power = V::multiply_add(power, fraction, V::splat(0.693146978F));
  power = V::multiply_add(power, fraction, V::splat(1));
  return V::add_to_exponent(power, whole);
}

}  // namespace gesso::platform
