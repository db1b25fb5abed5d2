#include "server/telemetry/page.h"

#include <cstddef>
#include <limits>
#include <utility>

#include "prometheus/text_serializer.h"

namespace vernier::server {

MetricsPage& MetricsPage::Counter(const std::string& name, const std::string& help) {
  return Begin(name, help, prometheus::MetricType::Counter);
}

MetricsPage& MetricsPage::Gauge(const std::string& name, const std::string& help) {
  return Begin(name, help, prometheus::MetricType::Gauge);
}

MetricsPage& MetricsPage::Distribution(const std::string& name, const std::string& help) {
  return Begin(name, help, prometheus::MetricType::Histogram);
}

MetricsPage& MetricsPage::Begin(const std::string& name, const std::string& help,
                                prometheus::MetricType type) {
  families_.push_back({name, help, type, {}});
  return *this;
}

void MetricsPage::Add(double value, Labels labels) {
  prometheus::ClientMetric& series = families_.back().metric.emplace_back();
  series.label = std::move(labels);
  series.counter.value = series.gauge.value = value;
}

void MetricsPage::Add(const Histogram& histogram, Labels labels) {
  prometheus::ClientMetric& series = families_.back().metric.emplace_back();
  series.label = std::move(labels);
  series.histogram.sample_sum = histogram.sum();
  for (size_t i = 0; i < histogram.counts().size(); ++i) {
    series.histogram.sample_count += histogram.counts()[i];
    const bool last = i == histogram.bounds().size();
    series.histogram.bucket.push_back(
        {series.histogram.sample_count,
         last ? std::numeric_limits<double>::infinity() : histogram.bounds()[i]});
  }
}

std::string MetricsPage::Text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace vernier::server
