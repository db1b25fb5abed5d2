#include "server/telemetry/metrics.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "server/host.h"
#include "server/rpc/runtime.h"
#include "server/telemetry/page.h"

namespace vernier::server {
namespace {

using Seconds = std::chrono::duration<double>;

// Names are callers' text and there may be 65,536 of them, so only the largest sets get series.
constexpr size_t kNamedSets = 50;

// Every code is there from the start, or rate() would miss the first error of each kind.
void AddCodes(MetricsPage& page, const Outcomes& outcomes, MetricsPage::Labels labels) {
  labels.push_back({"code", ""});
  for (size_t code = 0; code < Outcomes::kCodes; ++code) {
    labels.back().value = CodeName(static_cast<int>(code));
    page.Add(outcomes.by_code[code], labels);
  }
}

void AddCalls(MetricsPage& page, const Runtime& runtime) {
  const Meters& meters = runtime.meters;
  page.Counter("vernier_calls_total", "Calls that have ended.");
  for (const auto& [name, calls] : meters.calls) AddCodes(page, calls, {{"method", name}});
  page.Distribution("vernier_call_duration_seconds", "From a call's request to its end.");
  for (const auto& [name, calls] : meters.calls) page.Add(calls.seconds, {{"method", name}});
  page.Counter("vernier_pipeline_queries_total", "Queries of Pipeline calls that have ended.");
  AddCodes(page, meters.pipelined, {});
  page.Distribution("vernier_pipeline_query_duration_seconds",
                    "From reading a query of a Pipeline call to queueing its last answer.")
      .Add(meters.pipelined.seconds);
  page.Gauge("vernier_open_calls", "Calls that are open.").Add(runtime.calls.size());
}

void AddScheduler(MetricsPage& page, const Runtime& runtime) {
  const Scheduler::Counters counters = runtime.scheduler.counters();
  page.Distribution("vernier_queue_wait_seconds", "How long requests waited for their first turn.")
      .Add(runtime.meters.queue_seconds);
  page.Distribution("vernier_batch_size", "The query points in each launch of a search.")
      .Add(runtime.meters.batch_queries);
  page.Gauge("vernier_queue_length", "Slices of work that wait for a device.")
      .Add(counters.waiting);
  page.Counter("vernier_queue_refusals_total", "Requests that the queue refused as overload.")
      .Add(counters.refused);
}

void AddDevices(MetricsPage& page, const std::vector<kernels::DeviceReport>& devices) {
  const auto each = [&](const auto& value_of) {
    for (size_t i = 0; i < devices.size(); ++i) {
      page.Add(value_of(devices[i]), {{"device", std::to_string(i)}, {"model", devices[i].name}});
    }
  };
  page.Counter("vernier_device_busy_seconds_total", "Time in which the device had work.");
  each([](const auto& device) { return Seconds(device.busy).count(); });
  page.Gauge("vernier_device_resident_bytes", "Device memory that sets hold.");
  each([](const auto& device) { return device.memory.resident; });
  page.Gauge("vernier_device_resident_limit_bytes", "Device memory that sets may hold.");
  each([](const auto& device) { return device.memory.resident_limit; });
  page.Gauge("vernier_device_working_bytes", "Device memory that queries hold.");
  each([](const auto& device) { return device.memory.working; });
}

void AddHostMemory(MetricsPage& page, const Runtime& runtime) {
  const std::pair<const char*, const Budget&> pools[] = {
      {"staging", runtime.staging}, {"replies", runtime.replies}, {"filters", runtime.filters}};
  page.Gauge("vernier_host_memory_bytes", "Host memory that is reserved.");
  for (const auto& [name, pool] : pools) page.Add(pool.held(), {{"pool", name}});
  page.Gauge("vernier_host_memory_limit_bytes", "Host memory that may be reserved.");
  for (const auto& [name, pool] : pools) page.Add(pool.capacity(), {{"pool", name}});
}

void AddSets(MetricsPage& page, std::vector<Catalog::Listed> listed) {
  struct Size {
    std::string name;
    int64_t bytes;
    int64_t points;
  };
  std::vector<Size> sets;
  for (auto& [name, set] : listed) {
    if (set.ok()) sets.push_back({std::move(name), (*set)->device_bytes(), (*set)->rows()});
  }
  std::ranges::stable_sort(sets, std::greater(), &Size::bytes);
  const auto named = std::span(sets).first(std::min(sets.size(), kNamedSets));
  int64_t other_bytes = 0;
  for (const Size& set : std::span(sets).subspan(named.size())) other_bytes += set.bytes;

  page.Gauge("vernier_sets", "Sets, by whether they loaded.");
  page.Add(sets.size(), {{"state", "loaded"}});
  page.Add(listed.size() - sets.size(), {{"state", "failed"}});
  page.Gauge("vernier_set_memory_bytes", "Device memory of each of the largest sets.");
  for (const Size& set : named) page.Add(set.bytes, {{"set", set.name}});
  page.Gauge("vernier_set_points", "Points in each of the largest sets.");
  for (const Size& set : named) page.Add(set.points, {{"set", set.name}});
  page.Gauge("vernier_other_sets_memory_bytes", "Device memory of all the other sets.")
      .Add(other_bytes);
}

void AddFollower(MetricsPage& page, const FollowerReport& report) {
  page.Gauge("vernier_follower_lag_seconds", "The age of the replica's last look at the directory.")
      .Add(Seconds(report.lag).count());
  page.Gauge("vernier_follower_stale_sets", "Sets that the replica cannot bring up to date.")
      .Add(report.stale_sets);
  page.Counter("vernier_follower_reloads_total", "Times that the replica loaded a set again.")
      .Add(report.reloads);
}

void AddSecurity(MetricsPage& page, const Security::State& state) {
  page.Counter("vernier_unauthenticated_calls_total", "Calls without a valid token.")
      .Add(state.unauthenticated);
  page.Gauge("vernier_stale_secrets", "Certificate and token files whose last change was refused.")
      .Add(state.stale_secrets);
  if (!state.expiry) return;
  page.Gauge("vernier_certificate_expiry_timestamp_seconds", "When the certificate in use expires.")
      .Add(state.expiry->time_since_epoch().count());
}

}  // namespace

std::string ProcessMetrics(const std::string& version, bool ready) {
  const ProcessUse use = MeasureProcess();
  MetricsPage page;
  page.Gauge("vernier_build_info", "Always 1.").Add(1, {{"version", version}});
  page.Gauge("vernier_ready", "1 if /readyz says so, and otherwise 0.").Add(ready ? 1 : 0);
  page.Counter("process_cpu_seconds_total", "User and system CPU time.").Add(use.cpu_seconds);
  page.Gauge("process_resident_memory_bytes", "Resident memory.").Add(use.resident_bytes);
  page.Gauge("process_open_fds", "Open file descriptors.").Add(use.descriptors);
  page.Gauge("process_max_fds", "The limit on open file descriptors.").Add(use.max_descriptors);
  return page.Text();
}

std::string ServerMetrics(const Runtime& runtime) {
  MetricsPage page;
  AddCalls(page, runtime);
  AddScheduler(page, runtime);
  AddDevices(page, runtime.resources.engine.Report());
  AddHostMemory(page, runtime);
  AddSets(page, runtime.catalog.List());
  if (const auto report = runtime.catalog.follower_report()) AddFollower(page, *report);
  AddSecurity(page, runtime.security.state());
  return page.Text();
}

}  // namespace vernier::server
