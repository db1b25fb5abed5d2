// A page of metrics in Prometheus' text format.
#pragma once

#include <string>
#include <vector>

#include "prometheus/metric_family.h"
#include "server/telemetry/meters.h"

namespace vernier::server {

// Name a metric, and then add its series. A label's value may be any UTF-8.
class MetricsPage {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  MetricsPage& Counter(const std::string& name, const std::string& help);
  MetricsPage& Gauge(const std::string& name, const std::string& help);
  MetricsPage& Distribution(const std::string& name, const std::string& help);

  void Add(double value, Labels labels = {});                // To a counter or a gauge.
  void Add(const Histogram& histogram, Labels labels = {});  // To a distribution.

  std::string Text() const;

 private:
  MetricsPage& Begin(const std::string& name, const std::string& help, prometheus::MetricType type);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace vernier::server
