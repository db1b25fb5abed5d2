#include "client/bench/plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"

namespace vernier::bench {
namespace {

constexpr int kWidth = 720;
constexpr int kHeight = 380;  // Of one panel.
constexpr double kLeft = 70;
constexpr double kRight = kWidth - 90;
constexpr double kTop = 40;
constexpr double kBottom = kHeight - 55;

struct Series {
  const char* name;
  const char* colour;
  double (Latency::*value)() const;
};

constexpr std::array<Series, 3> kSeries = {{{"p99.9", "#d55e00", &Latency::p999},
                                            {"p99", "#e69f00", &Latency::p99},
                                            {"p50", "#0072b2", &Latency::p50}}};

// Throughput runs from 0 in round steps, and latency over whole decades.
struct Axes {
  explicit Axes(const std::vector<Step>& steps) {
    double fastest = 1;
    for (const Step& step : steps) {
      fastest = std::max(fastest, step.goodput());
      low = std::min(low, static_cast<int>(std::floor(std::log10(step.latency_ms().p50()))));
      high = std::max(high, static_cast<int>(std::floor(std::log10(step.latency_ms().p999()))) + 1);
    }
    tick = std::pow(10, std::floor(std::log10(fastest)));
    tick /= fastest < 2 * tick ? 5 : fastest < 5 * tick ? 2 : 1;
    ticks = static_cast<int>(std::ceil(fastest / tick));
  }

  double X(double rate) const { return std::lerp(kLeft, kRight, rate / (tick * ticks)); }
  double Y(double ms) const {
    return std::lerp(kBottom, kTop, (std::log10(ms) - low) / (high - low));
  }

  double tick;
  int ticks;
  int low = 99;
  int high = -99;
};

// No text comes from a user, so none needs escaping.
std::string Text(double x, double y, const char* anchor, const std::string& text,
                 const char* colour = "#222") {
  return absl::StrFormat("<text x='%.1f' y='%.1f' text-anchor='%s' fill='%s'>%s</text>\n", x, y,
                         anchor, colour, text);
}

std::string Grid(const Axes& axes) {
  std::string svg;
  for (int i = 0; i <= axes.ticks; ++i) {
    const double x = axes.X(i * axes.tick);
    absl::StrAppendFormat(&svg, "<path d='M%.1f %gV%g' stroke='#ddd'/>\n%s", x, kTop, kBottom,
                          Text(x, kBottom + 18, "middle", absl::StrFormat("%.9g", i * axes.tick)));
  }
  for (int decade = axes.low; decade <= axes.high; ++decade) {
    const double ms = std::pow(10, decade);
    absl::StrAppendFormat(&svg, "<path d='M%g %.1fH%g' stroke='#ddd'/>\n%s", kLeft, axes.Y(ms),
                          kRight,
                          Text(kLeft - 8, axes.Y(ms) + 4, "end", absl::StrFormat("%g ms", ms)));
  }
  return svg + Text((kLeft + kRight) / 2, kBottom + 40, "middle", "calls answered a second");
}

std::string Panel(const std::string& title, std::vector<Step> steps) {
  std::ranges::sort(steps, {}, &Step::goodput);
  const Axes axes(steps);
  std::string svg = Text(kLeft, kTop - 14, "start", title) + Grid(axes);
  double legend = kTop;
  for (const Series& series : kSeries) {
    std::string line;
    for (const Step& step : steps) {
      const double x = axes.X(step.goodput());
      const double y = axes.Y((step.latency_ms().*series.value)());
      absl::StrAppendFormat(&line, "%.1f,%.1f ", x, y);
      absl::StrAppendFormat(&svg, "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>\n", x, y,
                            series.colour);
    }
    absl::StrAppendFormat(&svg, "<polyline points='%s' fill='none' stroke='%s'/>\n%s", line,
                          series.colour,
                          Text(kRight + 14, legend += 18, "start", series.name, series.colour));
  }
  return svg;
}

}  // namespace

std::string ToSvg(const Report& report) {
  std::string panels;
  int height = 0;
  for (const Result& result : report.results()) {
    std::vector<Step> steps(result.steps().begin(), result.steps().end());
    std::erase_if(steps, [](const Step& step) { return step.latency_ms().p50() == 0; });
    if (steps.empty()) continue;
    absl::StrAppendFormat(&panels, "<g transform='translate(0 %d)'>\n%s</g>\n", height,
                          Panel(result.id(), steps));
    height += kHeight;
  }
  return absl::StrFormat(
      "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
      "font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n",
      kWidth, height, panels);
}

}  // namespace vernier::bench
