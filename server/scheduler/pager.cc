#include "server/scheduler/pager.h"

#include <algorithm>
#include <numeric>

namespace vernier::server {

int64_t Pager::Ask::hits() const {
  return limits.size() == 1 ? count * limits.front() : std::reduce(limits.begin(), limits.end());
}

const Pager::Ask& Pager::Next(int64_t max_queries, int64_t window) {
  const int64_t most = std::min(max_queries, queries_ - next_);
  ask_ = {.first = next_};
  if (survey_ && totals_.empty()) {
    ask_.goal = kernels::Goal::kListAndCount;
    ask_.count = std::clamp<int64_t>(window / std::min(limit_, kShortList), 1, most);
    ask_.limits = {std::min({limit_, window / ask_.count, kLongList})};
  } else if (offset_ > 0 || Length(0) > window) {
    ask_.count = 1;
    ask_.limits = {std::min(Length(0) - offset_, window)};
    if (offset_ > 0) ask_.after = last_;
  } else if (survey_) {
    for (int64_t room = window; ask_.count < std::min(most, std::ssize(totals_)); ++ask_.count) {
      const int64_t limit = std::max<int64_t>(Length(ask_.count), 1);
      room -= limit;
      if (room < 0) break;
      ask_.limits.push_back(limit);
    }
  } else {
    ask_.count = std::min(window / limit_, most);
    ask_.limits = {limit_};
  }
  return ask_;
}

Pager::Page Pager::Accept(const kernels::SearchResult& result) {
  Page page = {.first = next_, .offset = offset_};
  if (ask_.goal == kernels::Goal::kListAndCount) {
    totals_.assign(result.totals.begin(), result.totals.end());
    while (page.count < ask_.count && result.counts[page.count] == Length(page.count)) ++page.count;
  } else {
    page.count = ask_.count;
    const int64_t got = result.counts.front();
    page.continues = got == ask_.limits.front() && offset_ + got < Length(0);
  }

  const int64_t finished = page.continues ? 0 : page.count;
  if (survey_) {
    page.totals.assign(totals_.begin(), totals_.begin() + page.count);
    totals_.erase(totals_.begin(), totals_.begin() + finished);
  }
  next_ += finished;
  offset_ = page.continues ? offset_ + result.counts.front() : 0;
  if (page.continues) last_ = result.Of(0).back();
  return page;
}

int64_t Pager::Length(int64_t ahead) const {
  return survey_ ? std::min(limit_, totals_[ahead]) : limit_;
}

}  // namespace vernier::server
