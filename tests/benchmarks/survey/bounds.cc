#include "tests/benchmarks/survey/bounds.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "kernels/metric/formula.h"
#include "oneapi/tbb/info.h"

namespace vernier::benchmarks {
namespace {

using kernels::Backend;
using kernels::Fold;
using kernels::Formula;

// Rates are for a millisecond.
struct Machine {
  double launch_ms;
  double bytes;
  double instructions;  // In float32. Those in float64 count twice.
  double narrow_products;
  double wide_products;  // Multiply-adds of a matrix product in int8, and in float64.
};

Machine MachineOf(Backend backend) {
  if (backend == Backend::kCuda) return {0.017, 2.98e9, 23e9, 653e9, 31.5e9};  // An H100, measured.
  const double threads = tbb::info::default_concurrency();
  return {0.01, 5e6 * threads, 40e6 * threads, 160e6 * threads, 20e6 * threads};  // Nominal AVX2.
}

constexpr double kRoundTripMs = 0.14;
constexpr double kProcessMs = 10;
constexpr double kSerialBytes = 1.4e6;
constexpr double kParallelBytes = 4.4e6;
constexpr double kTextBytes = 0.4e6;

constexpr double kSpecial = 6;  // A root, a reciprocal or a logarithm, in instructions.

Bound Largest(std::initializer_list<Bound> terms) {
  return std::ranges::max(terms, {}, &Bound::ms);
}

bool IsLinear(const Formula& formula) {
  return formula.fold == Fold::kScaled || formula.fold == Fold::kWhitened;
}

// For one axis of one pair.
double Instructions(const Formula& formula) {
  const double wrap = formula.transform == kernels::Transform::kWrap ? 2 : 0;
  switch (formula.fold) {
    case Fold::kPowers:
    case Fold::kJensenShannon:
      return wrap + 2 * kSpecial;
    case Fold::kCanberra:
      return kSpecial;
    case Fold::kBrayCurtis:
      return 4;
    default:
      return wrap + 2;
  }
}

class Roofline {
 public:
  Roofline(Backend backend, const Workload& workload, double hits)
      : machine_(MachineOf(backend)),
        workload_(workload),
        formula_(kernels::FormulaOf(workload.space.metric, workload.space.box.empty()
                                                               ? nullptr
                                                               : workload.space.box.data())),
        m_(static_cast<double>(workload.queries)),
        n_(static_cast<double>(workload.cloud.rows)),
        d_(formula_.Width(workload.cloud.dim)),
        size_(static_cast<double>(SizeOf(workload.cloud.type))),
        hits_(hits) {}

  Bound Whole() const {
    const Bound work = workload_.figure == Figure::kNone ? Bound{} : Work();
    return {machine_.launch_ms + work.ms, work.ms > machine_.launch_ms ? work.cause : "launch"};
  }

 private:
  Bound Work() const {
    const double row = d_ * size_;
    if (workload_.figure == Figure::kSearch) return HasTree() ? Walk() : Filter();
    if (workload_.figure == Figure::kBuild) return Memory(n_ * (2 * row + (HasTree() ? 64 : d_)));
    if (workload_.paired) return Memory(m_ * (2 * row + size_));
    const Bound reading = Memory((m_ + n_) * row);
    if (workload_.figure == Figure::kMatrix) {
      return Largest({reading, Memory(m_ * n_ * size_), Pairs(machine_.wide_products)});
    }
    const bool closed = formula_.IsProduct() && formula_.finish != kernels::Finish::kRoot;
    if (closed && workload_.figure != Figure::kFarthest) return reading;
    return Largest({reading, Pairs(machine_.wide_products)});
  }

  bool HasTree() const { return d_ <= 4 && (formula_.IsNorm() || IsLinear(formula_)); }
  bool HasProduct() const { return formula_.IsProduct() || IsLinear(formula_); }
  Bound Memory(double bytes) const { return {bytes / machine_.bytes, "memory"}; }
  double Listed() const { return Lists(workload_.goal) ? m_ * hits_ * (d_ * size_ + 16) : 0; }

  Bound Pairs(double products) const {
    const double slowdown = workload_.figure == Figure::kSearch ? 1 : size_ / 4;
    const bool roots = workload_.figure != Figure::kSearch;
    const double arc = roots && formula_.finish == kernels::Finish::kArc ? 3 * kSpecial : 0;
    const double finish = ((roots ? kSpecial : 1) + arc) / machine_.instructions;
    const double direct = Instructions(formula_) * slowdown / machine_.instructions;
    const double axis = HasProduct() ? std::min(direct, 1 / products) : direct;
    const double pair = HasProduct() && !roots ? d_ * axis : d_ * axis + finish;
    return {m_ * n_ * workload_.live_share * pair, "arithmetic"};
  }

  Bound Filter() const {
    const double rows = n_ * workload_.live_share * d_ * (HasProduct() ? 1 : size_);
    const Bound scan = Largest({Memory(rows), Pairs(machine_.narrow_products)});
    const Bound scoring = Memory(Listed());
    return {scan.ms + scoring.ms, Largest({scan, scoring}).cause};
  }

  // A query reads one node of 32 float32 boxes on each level, and the points along its ball's edge.
  Bound Walk() const {
    const double nodes = std::log2(n_) / 5 * 32 * 8 * d_;
    const double edge = std::min(hits_, 2 * d_ * 32 * std::pow(hits_ / 32, 1 - 1 / d_));
    return Memory(m_ * (nodes + edge * d_ * size_) + Listed());
  }

  Machine machine_;
  const Workload& workload_;
  Formula formula_;
  double m_;
  double n_;
  double d_;
  double size_;
  double hits_;
};

}  // namespace

Bound EngineBound(Backend backend, const Workload& workload, double hits) {
  return Roofline(backend, workload, hits).Whole();
}

Bound ServiceBound(Backend backend, const Workload& workload, double hits, const Traffic& traffic) {
  // These three may overlap.
  const Bound work =
      Largest({EngineBound(backend, workload, hits),
               {traffic.serial / kSerialBytes + traffic.parallel / kParallelBytes, "wire"},
               {traffic.text / kTextBytes, "text"}});
  const Bound fixed = {traffic.calls * kRoundTripMs + (traffic.process ? kProcessMs : 0),
                       traffic.process ? "process" : "round trip"};
  return {work.ms + fixed.ms, Largest({work, fixed}).cause};
}

}  // namespace vernier::benchmarks
