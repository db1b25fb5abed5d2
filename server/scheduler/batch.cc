#include "server/scheduler/batch.h"

#include <utility>
#include <variant>

namespace vernier::server {
namespace {

// Null if the job must run alone. Marks cannot be told apart by query.
const Search* Shareable(const Job& job) {
  const auto* search = std::get_if<Search>(&job.slice.work);
  return search && search->goal != kernels::Goal::kMark ? search : nullptr;
}

bool Alike(const Search& a, const Search& b) {
  return a.data == b.data && a.metric == b.metric && a.goal == b.goal;
}

}  // namespace

std::vector<Job> TakeBatch(std::deque<Job>& queue, const SliceOptions& options) {
  std::vector<Job> batch;
  batch.push_back(std::move(queue.front()));
  queue.pop_front();
  if (!Shareable(batch.front())) return batch;

  int64_t queries = Shareable(batch.front())->count;
  int64_t bytes = batch.front().slice.bytes;
  for (Job& job : std::exchange(queue, {})) {
    const Search* search = Shareable(job);
    if (search && Alike(*search, *Shareable(batch.front())) &&
        queries + search->count <= options.batch_queries &&
        bytes + job.slice.bytes <= options.window) {
      queries += search->count;
      bytes += job.slice.bytes;
      batch.push_back(std::move(job));
    } else {
      queue.push_back(std::move(job));
    }
  }
  return batch;
}

Search Join(std::span<const Job> jobs) {
  const auto& first = std::get<Search>(jobs.front().slice.work);
  Search all = {.data = first.data, .metric = first.metric, .goal = first.goal};
  for (const Job& job : jobs) {
    const auto& search = std::get<Search>(job.slice.work);
    all.count += search.count;
    all.queries.insert(all.queries.end(), search.queries.begin(), search.queries.end());
    all.reaches.insert(all.reaches.end(), search.reaches.begin(), search.reaches.end());
    all.reaches.resize(all.count, search.reaches.back());  // If it gave one for all.
  }
  return all;
}

kernels::SearchResult Extract(const kernels::SearchResult& result, int64_t first, int64_t count) {
  kernels::SearchResult part;
  if (!result.totals.empty()) {
    part.totals.assign(result.totals.begin() + first, result.totals.begin() + first + count);
  }
  if (result.counts.empty()) return part;
  for (int64_t query = first; query < first + count; ++query) {
    const std::span<const kernels::Neighbor> list = result.Of(query);
    part.starts.push_back(std::ssize(part.neighbors));
    part.counts.push_back(std::ssize(list));
    part.neighbors.insert(part.neighbors.end(), list.begin(), list.end());
  }
  return part;
}

}  // namespace vernier::server
