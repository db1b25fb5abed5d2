// The mean distance between two cells of points in three dimensions, from their moments.
//
// With R between the centroids and u the difference of two points' offsets from them, this is the
// Taylor series of |R + u| to the sixth order, averaged over the pairs. docs/reductions.md derives
// the bound on the rest.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/portable.h"

namespace vernier::kernels {

inline constexpr int kExpansionOrder = 6;

// The monomials of a degree below `degree`.
VERNIER_INLINE constexpr int TermsBelow(int degree) {
  return degree * (degree + 1) * (degree + 2) / 6;
}

inline constexpr int kTerms = TermsBelow(kExpansionOrder + 1);

VERNIER_INLINE constexpr double Factorial(int n) {
  double product = 1;
  for (int i = 2; i <= n; ++i) product *= i;
  return product;
}

// The exponents of a monomial. Terms number the monomials by degree.
struct Powers {
  int x;
  int y;
  int z;

  VERNIER_INLINE static constexpr Powers Of(int term) {
    int degree = 0;
    while (TermsBelow(degree + 1) <= term) ++degree;
    int z = term - TermsBelow(degree);
    int across = 0;
    while (z > across) z -= ++across;
    return {degree - across, across - z, z};
  }

  VERNIER_INLINE constexpr int degree() const { return x + y + z; }
  VERNIER_INLINE constexpr int term() const {
    return TermsBelow(degree()) + (y + z) * (y + z + 1) / 2 + z;
  }
  VERNIER_INLINE constexpr double factorial() const {
    return Factorial(x) * Factorial(y) * Factorial(z);
  }
  VERNIER_INLINE constexpr bool exists() const { return x >= 0 && y >= 0 && z >= 0; }

  VERNIER_INLINE constexpr Powers operator-(Powers other) const {
    return {x - other.x, y - other.y, z - other.z};
  }
  VERNIER_INLINE constexpr Powers Less(int axis, int by) const {
    return *this - Powers{axis == 0 ? by : 0, axis == 1 ? by : 0, axis == 2 ? by : 0};
  }

  // The monomials that divide this one, itself and 1 included.
  VERNIER_INLINE constexpr int divisors() const { return (x + 1) * (y + 1) * (z + 1); }
  VERNIER_INLINE constexpr Powers Divisor(int i) const {
    return {i % (x + 1), i / (x + 1) % (y + 1), i / (x + 1) / (y + 1)};
  }
};

// Calls body(0) ... body(kCount - 1) with constants, so that arrays stay in registers.
template <typename Body, int... kEach>
VERNIER_INLINE void Unrolled(std::integer_sequence<int, kEach...> /*each*/, const Body& body) {
  (body(std::integral_constant<int, kEach>{}), ...);
}

template <int kCount, typename Body>
VERNIER_INLINE void Unrolled(const Body& body) {
  Unrolled(std::make_integer_sequence<int, kCount>{}, body);
}

// One cell's moments: the mean of each monomial of the offsets, over its factorial.
struct Moments {
  const double* first;
  int64_t stride;

  VERNIER_INLINE double operator[](int term) const { return first[term * stride]; }
};

// The same moment of u = a - b. Offsets from a centroid have a mean of zero.
template <int kTerm>
VERNIER_INLINE double MomentOfDifference(const Moments& a, const Moments& b) {
  double moment = Powers::Of(kTerm).degree() % 2 == 0 ? a[kTerm] + b[kTerm] : a[kTerm] - b[kTerm];
  Unrolled<Powers::Of(kTerm).divisors()>([&](auto i) {
    constexpr Powers kOfB = Powers::Of(kTerm).Divisor(decltype(i)::value);
    constexpr Powers kOfA = Powers::Of(kTerm) - kOfB;
    if constexpr (kOfA.degree() > 1 && kOfB.degree() > 1) {
      constexpr int kA = kOfA.term();
      constexpr int kB = kOfB.term();
      moment = fma(a[kA], kOfB.degree() % 2 == 0 ? b[kB] : -b[kB], moment);
    }
  });
  return moment;
}

// The Taylor coefficient of |R| for a monomial k of degree n, from those before it:
//
//   n |R|^2 T(k)  =  (3 - 2n) sum R_i T(k - e_i)  +  (3 - n) sum T(k - 2 e_i).
template <int kTerm>
VERNIER_INLINE double TaylorCoefficient(const double* apart, double inverse_square,
                                        const double* earlier) {
  constexpr double kDegree = Powers::Of(kTerm).degree();
  double once = -0.0;  // Adding to this zero is no operation at all.
  double twice = -0.0;
  Unrolled<3>([&](auto axis) {
    constexpr int kAxis = decltype(axis)::value;
    constexpr Powers kOnce = Powers::Of(kTerm).Less(kAxis, 1);
    constexpr Powers kTwice = Powers::Of(kTerm).Less(kAxis, 2);
    if constexpr (kOnce.exists()) once = fma(apart[kAxis], earlier[kOnce.term()], once);
    if constexpr (kTwice.exists()) twice += earlier[kTwice.term()];
  });
  return fma((3 - kDegree) / (3 - 2 * kDegree), twice, once) *
         ((3 - 2 * kDegree) / kDegree * inverse_square);
}

struct Estimate {
  double value;
  double error;  // A bound on the truncation. Rounding adds less than 3e-8 of the value.
};

// The series is used up to this ratio of |u| to |R|.
inline constexpr double kWidestExpansion = 0.75;

// `apart` runs from the centroid of b to that of a, `distance` is its length, and `reach` is the
// sum of the cells' radii: more than 0, and at most kWidestExpansion of `distance`.
VERNIER_INLINE Estimate Expand(const double* apart, double distance, double reach, const Moments& a,
                               const Moments& b) {
  const double inverse_square = 1 / (distance * distance);
  double taylor[kTerms];
  taylor[0] = distance;
  double correction = 0;
  double sixth = 0;  // The mean of |u|^6.
  Unrolled<kTerms - 1>([&](auto before) {
    constexpr int kTerm = decltype(before)::value + 1;
    constexpr Powers kPowers = Powers::Of(kTerm);
    taylor[kTerm] = TaylorCoefficient<kTerm>(apart, inverse_square, taylor);
    if constexpr (kPowers.degree() > 1) {
      constexpr double kFactorial = kPowers.factorial();
      const double mean = kFactorial * MomentOfDifference<kTerm>(a, b);
      correction = fma(taylor[kTerm], mean, correction);
      constexpr Powers kHalf{kPowers.x / 2, kPowers.y / 2, kPowers.z / 2};
      if constexpr (kHalf.degree() == 3) {
        constexpr double kWays = Factorial(3) / kHalf.factorial();
        sixth = fma(kWays, mean, sixth);
      }
    }
  });
  // No Gegenbauer polynomial of degree 7 or more and index -1/2 exceeds this.
  constexpr double kMostCoefficient = 33.0 / 512;
  static_assert(kExpansionOrder == 6);
  const double relative = sixth * inverse_square * inverse_square * inverse_square;
  return {distance + correction,
          kMostCoefficient * relative * reach * distance / (distance - reach)};
}

}  // namespace vernier::kernels
