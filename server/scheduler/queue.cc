#include "server/scheduler/queue.h"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "server/scheduler/batch.h"
#include "server/scheduler/cost.h"

namespace vernier::server {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

// About what a request holds beside its points.
constexpr int64_t kJobBytes = 2048;
// A batch passes over this many jobs of a flow that cannot join it, and then looks no further.
constexpr int kMaxPassedOver = 64;
// A flow that asks again at once may keep this many slices of the time that it is owed.
constexpr double kMaxCredit = 16;
// Expire visits every job, so it lets deadlines gather for this long.
constexpr milliseconds kExpiryStep(1);

struct Terms {
  double price;     // Of a nanosecond on the device.
  int64_t fourths;  // Of the queue's memory, that a flow with a backlog may fill.
};

Terms TermsOf(Priority priority) {
  constexpr std::array<Terms, 3> kTerms = {{{64, 1}, {8, 2}, {1, 3}}};
  return kTerms[static_cast<int>(priority)];
}

double SlicePrice(const SliceOptions& slices, Priority priority) {
  return static_cast<double>(slices.duration.count()) * TermsOf(priority).price;
}

int64_t BytesOf(const Job& job) {
  int64_t bytes = kJobBytes;
  if (const auto* search = std::get_if<Search>(&job.slice.work)) {
    for (const kernels::QueryRows& rows : search->queries) {
      if (const auto* host = std::get_if<kernels::PointsView>(&rows)) bytes += host->bytes();
    }
  }
  return bytes;
}

}  // namespace

bool Queue::IsBulk(const Job& job) {
  return job.resumes || std::holds_alternative<Task>(job.slice.work);
}

Queue::Key Queue::Key::Of(const Job& job) {
  return {job.origin.connection, job.origin.set, job.origin.priority, IsBulk(job)};
}

void Queue::Load::Add(const Job& job, int64_t sign) {
  jobs += sign;
  if (job.resumes) return;  // Its request was let in, and the limits are on those that ask to be.
  requests += sign * job.origin.requests;
  bytes += sign * BytesOf(job);
  prompt_queries += sign * QueriesOf(job.slice);
}

bool Queue::Room::Admits(const Slice& leader, const Slice& rider) const {
  return QueriesOf(rider) <= queries && rider.bytes <= bytes && CanShare(leader, rider) &&
         (mixes || std::get<Search>(leader.work).goal == std::get<Search>(rider.work).goal);
}

Queue::Queue(const SliceOptions& slices, const QueueOptions& limits, int devices)
    : slices_(slices), limits_(limits), devices_(devices) {
  running_.reserve(slices.lanes * devices);
}

// A flow answers for its own backlog, so one caller's flood does not get the others refused.
std::optional<nanoseconds> Queue::Refusal(const Job& job, Clock::time_point now) const {
  if (job.resumes || waiting_.requests == 0) return std::nullopt;
  const auto flow = flows_.find(Key::Of(job));
  const bool behind = flow != flows_.end() && !flow->second.jobs.empty();
  const nanoseconds wait = behind ? now - flow->second.jobs.front().since : nanoseconds(0);
  const int64_t memory = limits_.memory / 4 * (behind ? TermsOf(job.origin.priority).fourths : 4);
  const bool full = waiting_.bytes + BytesOf(job) > memory;
  const bool late = wait > limits_.wait && waiting_.requests >= limits_.crowd;
  if (!full && !late) return std::nullopt;
  return std::clamp<nanoseconds>(wait, milliseconds(10), milliseconds(1000));
}

void Queue::Push(Entries& one, Clock::time_point now) {
  if (riders_.capacity() <= flows_.size()) riders_.reserve(2 * flows_.size() + 1);
  const Job& job = one.front().job;
  const auto [place, is_new] = flows_.try_emplace(Key::Of(job));
  Flow& flow = place->second;
  const double credit = is_new ? 0 : kMaxCredit * SlicePrice(slices_, job.origin.priority);
  flow.charged = std::max(flow.charged, level_ - credit);
  if (!IsBulk(job)) quiet_from_ = now + kQuiet;
  next_expiry_ = std::min(next_expiry_, job.origin.deadline);
  waiting_.Add(job, 1);
  one.front().since = now;
  flow.jobs.splice(flow.jobs.end(), one);
}

bool Queue::Ready(Clock::time_point now) const { return Choose(now) != nullptr; }

Entries Queue::Take(Clock::time_point now, Entries& dropped) {
  Entries launch;
  while (const Key* key = Choose(now)) {
    Flow& flow = flows_.find(*key)->second;
    if (!Move(flow, flow.jobs.begin(), now, launch, dropped)) continue;
    level_ = std::max(level_, flow.charged);
    running_.push_back({&launch.front().job, launch.front().footprint.width, flow.charged});
    lanes_taken_ += running_.back().width;
    Board(now, launch, dropped);
    break;
  }
  return launch;
}

void Queue::Finish(const Entries& launch, nanoseconds elapsed) {
  const auto lane = std::ranges::find(running_, &launch.front().job, &Running::leader);
  const double start = lane->charged;
  lanes_taken_ -= lane->width;
  running_.erase(lane);

  // The level rises as a busy flow's charge would if all were served at once. So a stream of new
  // flows, which start at the level, cannot keep an old one waiting.
  const auto time = static_cast<double>(elapsed.count());
  double shares = 0;
  for (const auto& [key, flow] : flows_) {
    if (flow.running > 0 || !flow.jobs.empty()) shares += 1 / TermsOf(key.priority).price;
  }
  level_ += time / shares;
  std::erase_if(flows_, [&](const Flows::value_type& each) {
    const Flow& flow = each.second;
    return flow.jobs.empty() && flow.running == 0 && flow.charged <= level_;
  });

  int64_t queries = 0;
  for (const Entry& entry : launch) queries += QueriesOf(entry.job.slice);
  const int64_t pace = queries * 2 * slices_.duration / std::max(elapsed, nanoseconds(1));
  for (const Entry& entry : launch) {
    Flow& flow = flows_.find(Key::Of(entry.job))->second;
    --flow.running;
    flow.charged = std::max(flow.charged, start + time * TermsOf(entry.job.origin.priority).price);
    flow.pace = IsBulk(entry.job) ? 0 : pace;  // A bulk slice has been sized to take its time.
  }
  if (running_.empty() && waiting_.jobs == 0) {
    flows_.clear();
    level_ = 0;
  }
}

void Queue::Withdraw(uint64_t connection, Clock::time_point now, Entries& dropped) {
  for (auto each = flows_.lower_bound({connection, 0, Priority::kLow, false});
       each != flows_.end() && each->first.connection == connection; ++each) {
    Sweep(each->second, now, dropped);
  }
}

void Queue::Expire(Clock::time_point now, Entries& dropped) {
  if (now < next_expiry_) return;
  next_expiry_ = Clock::time_point::max();
  for (auto& [key, flow] : flows_) {
    Sweep(flow, now, dropped);
    for (const Entry& entry : flow.jobs) {
      next_expiry_ = std::min(next_expiry_, entry.job.origin.deadline);
    }
  }
  next_expiry_ = std::max(next_expiry_, now + kExpiryStep);
}

// By what each will have been charged after one more slice, and then by age.
bool Queue::Precedes(const Flows::value_type& a, const Flows::value_type& b) const {
  const auto rank = [&](const Flows::value_type& each) {
    const auto& [key, flow] = each;
    return std::pair(flow.charged + SlicePrice(slices_, key.priority), flow.jobs.front().since);
  };
  return rank(a) < rank(b);
}

// A small batch takes as long as one query, so two side by side would only slow each other.
bool Queue::Gathers(const Flow& flow) const {
  if (2 * waiting_.prompt_queries >= slices_.batch_queries) return false;
  const Entry& next = flow.jobs.front();
  return std::ranges::count_if(running_, [&](const Running& each) {
           return !IsBulk(*each.leader) && CanShare(each.leader->slice, next.job.slice);
         }) >= next.footprint.copies;
}

const Queue::Key* Queue::Choose(Clock::time_point now) const {
  if (waiting_.jobs == 0 || lanes_taken_ >= slices_.lanes * devices_) return nullptr;
  const Flows::value_type* prompt = nullptr;
  const Flows::value_type* bulk = nullptr;
  for (const Flows::value_type& each : flows_) {
    if (each.second.jobs.empty() || (!each.first.bulk && Gathers(each.second))) continue;
    const Flows::value_type*& first = each.first.bulk ? bulk : prompt;
    if (first == nullptr || Precedes(each, *first)) first = &each;
  }
  const Key* prompt_key = prompt != nullptr ? &prompt->first : nullptr;
  if (bulk == nullptr || (prompt != nullptr && !Precedes(*bulk, *prompt))) return prompt_key;

  if (lanes_taken_ < devices_) return &bulk->first;
  const Job& beside = *running_.front().leader;
  if (!IsBulk(beside)) return nullptr;
  // Two lanes would give two priorities equal shares.
  const bool overlaps = now >= quiet_from_ && beside.origin.priority == bulk->first.priority;
  return overlaps && prompt == nullptr ? &bulk->first : prompt_key;
}

// Adds the searches that can share `launch`, which has its leader, from flows in their order.
void Queue::Board(Clock::time_point now, Entries& launch, Entries& dropped) {
  const Job& leader = launch.front().job;
  if (waiting_.jobs == 0 || !CanShare(leader.slice, leader.slice)) return;
  const Key own = Key::Of(leader);
  const auto& search = std::get<Search>(leader.slice.work);
  const int64_t usual = slices_.batch_queries / CostOf(search.metric, search.data->schema->dim);
  // A radius query's long list slows the filter for its batch-mates. That is worth one pass over
  // the data saved only while the batch is small enough to wait on memory.
  Room room = {.queries = std::max(usual, flows_.find(own)->second.pace) - search.count,
               .bytes = slices_.window - leader.slice.bytes,
               .mixes = !own.bulk && search.count + waiting_.prompt_queries <= slices_.min_queries};

  riders_.clear();
  for (Flows::value_type& each : flows_) {
    const auto& [key, flow] = each;
    if (key.set == own.set && key.bulk == own.bulk && !flow.jobs.empty()) riders_.push_back(&each);
  }
  std::ranges::sort(riders_, [&](const auto* a, const auto* b) { return Precedes(*a, *b); });
  for (Flows::value_type* each : riders_) BoardFrom(each->second, room, now, launch, dropped);
}

void Queue::BoardFrom(Flow& flow, Room& room, Clock::time_point now, Entries& launch,
                      Entries& dropped) {
  int passed_over = 0;
  for (auto next = flow.jobs.begin();
       next != flow.jobs.end() && room.queries > 0 && passed_over < kMaxPassedOver;) {
    const auto entry = next++;
    const Job& job = entry->job;
    if (!room.Admits(launch.front().job.slice, job.slice)) {
      ++passed_over;
    } else if (Move(flow, entry, now, launch, dropped)) {
      room.queries -= QueriesOf(job.slice);
      room.bytes -= job.slice.bytes;
    }
  }
}

// False if the entry was dropped instead.
bool Queue::Move(Flow& flow, Entries::iterator entry, Clock::time_point now, Entries& launch,
                 Entries& dropped) {
  if (Drop(flow, entry, now, dropped)) return false;
  waiting_.Add(entry->job, -1);
  ++flow.running;
  launch.splice(launch.end(), flow.jobs, entry);
  return true;
}

// False if the entry is still wanted, and stays.
bool Queue::Drop(Flow& flow, Entries::iterator entry, Clock::time_point now, Entries& dropped) {
  entry->status = entry->job.origin.Check(now);
  if (entry->status.ok()) return false;
  waiting_.Add(entry->job, -1);
  dropped.splice(dropped.end(), flow.jobs, entry);
  return true;
}

void Queue::Sweep(Flow& flow, Clock::time_point now, Entries& dropped) {
  for (auto next = flow.jobs.begin(); next != flow.jobs.end();) Drop(flow, next++, now, dropped);
}

}  // namespace vernier::server
