#include "server/catalog/set.h"

#include <algorithm>
#include <utility>

#include "kernels/metric/estimator.h"
#include "server/catalog/apply.h"
#include "server/catalog/journal.h"
#include "server/catalog/numbering.h"
#include "server/errors.h"
#include "server/out_of_memory.h"
#include "server/quote.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

constexpr size_t kMaxGroupWrites = 1024;
constexpr int64_t kMaxGroupRows = 1 << 16;
constexpr int64_t kMaxGroupBytes = 32 << 20;

// Gives the metrics that await an estimate theirs, if `write` has rows.
absl::Status Fit(const Write& write, Snapshot& set) {
  if (write.kind == Write::Kind::kDelete || write.rows() == 0) return absl::OkStatus();
  std::vector<kernels::Metric> metrics = set.metrics();
  for (kernels::Metric& metric : metrics) {
    if (!AwaitsEstimate(metric)) continue;
    VERNIER_ASSIGN_OR_RETURN(auto estimator,
                             kernels::Estimator::Create(metric.kind, set.schema->dim));
    for (const Block& block : write.blocks) estimator.Add(block.values);
    VERNIER_ASSIGN_OR_RETURN(metric, estimator.Fit());
  }
  if (metrics != set.metrics()) set.fitted = std::move(metrics);
  return absl::OkStatus();
}

}  // namespace

absl::Status DeletedMeanwhile(const Schema& schema) {
  return Error(v1::ERROR_REASON_SET_NOT_FOUND, "The set ", Quote(schema.name),
               " was deleted during the write.");
}

Set::Set(const Context& context, Version first, Receipts receipts,
         std::optional<storage::SetFiles> files)
    : context_(context),
      latest_(std::move(first)),
      receipts_(std::move(receipts)),
      files_(std::move(files)) {}

Version Set::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

bool Set::Remembers(const std::string& request_id) const {
  const std::scoped_lock lock(mutex_);
  return receipts_.Find(request_id) != nullptr;
}

void Set::Submit(Write write, WriteDone done) {
  std::unique_lock lock(mutex_);
  queue_.push_back({std::move(write), std::move(done)});
  if (std::exchange(draining_, true)) return;
  lock.unlock();
  context_.post.writing([self = shared_from_this()] { self->Drain(); });
}

absl::Status Set::Advance(const std::function<absl::Status(Snapshot&)>& change) {
  const std::scoped_lock turn(turn_);
  const auto next = std::make_shared<Snapshot>(*latest());
  VERNIER_RETURN_IF_ERROR(change(*next));
  Publish(next);
  MaintainInTurn();
  return absl::OkStatus();
}

absl::Status Set::Drop() {
  const std::scoped_lock turn(turn_);
  if (dropped_) return absl::NotFoundError("The set has been deleted already.");
  if (files_) VERNIER_RETURN_IF_ERROR(StorageError(files_->Delete()));
  dropped_ = true;
  TellFollowers();
  StopMaintaining();
  return absl::OkStatus();
}

// One group a task, so that a busy set does not keep a thread from the others.
void Set::Drain() {
  std::vector<Pending> group = TakeGroup();
  for (Pending& pending : group) {
    if (!pending.write.request_id.empty()) pending.fingerprint = Fingerprint(pending.write);
  }
  {
    const std::scoped_lock turn(turn_);
    Commit(group);
    MaintainInTurn();
  }
  for (Pending& pending : group) pending.done(std::move(pending.outcome));
  TellFollowers();  // Even of a failure, as they may have seen the manifest that was undone.

  std::unique_lock lock(mutex_);
  draining_ = !queue_.empty();
  if (!draining_) return;
  lock.unlock();
  context_.post.writing([self = shared_from_this()] { self->Drain(); });
}

std::vector<Set::Pending> Set::TakeGroup() {
  const std::scoped_lock lock(mutex_);
  const int64_t max_rows = std::min(kMaxGroupRows, kMaxGroupBytes / latest_->schema->row_bytes());
  const bool estimating = std::ranges::any_of(latest_->metrics(), AwaitsEstimate);
  std::vector<Pending> group;
  for (int64_t rows = 0; !queue_.empty() && group.size() < kMaxGroupWrites; queue_.pop_front()) {
    const Write& write = queue_.front().write;
    rows += write.rows();
    const auto clashes = [&](const Pending& earlier) {
      return estimating || rows > max_rows || write.kind == Write::Kind::kReplace ||
             earlier.write.kind == Write::Kind::kReplace ||
             (!write.request_id.empty() && write.request_id == earlier.write.request_id);
    };
    if (std::ranges::any_of(group, clashes)) break;
    group.push_back(std::move(queue_.front()));
  }
  return group;
}

// Sets each write's outcome.
void Set::Commit(std::span<Pending> group) {
  const int64_t version = latest()->version;
  std::vector<Write> pristine;  // Numbering changes a write to suit those before it.
  const absl::Status status = CatchOutOfMemory([&] {
    for (size_t i = 0; group.size() > 1 && i < group.size(); ++i)
      pristine.push_back(group[i].write);
    return TryCommit(group);
  });
  // Once the version has moved the writes are made, whatever failed afterwards.
  if (status.ok() || latest()->version != version) return;
  if (group.size() == 1) {
    group.front().outcome = status;
    return;
  }
  // A write that fits must not fail for its company.
  for (size_t i = 0; i < group.size(); ++i) {
    if (i < pristine.size()) group[i].write = std::move(pristine[i]);
    Commit(group.subspan(i, 1));
  }
}

// Fails if the writes that were sound in themselves could not be made.
absl::Status Set::TryCommit(std::span<Pending> group) {
  const Version before = latest();
  if (dropped_) return DeletedMeanwhile(*before->schema);
  const auto next = std::make_shared<Snapshot>(*before);
  const bool replaces = group.front().write.kind == Write::Kind::kReplace;
  if (replaces) {
    next->segments.clear();
    next->tags.clear();
    next->next_id = 0;
  }

  Numbering numbering(*next, context_.shop.host);
  std::vector<const Block*> blocks;
  std::deque<Receipt> receipts;
  for (Pending& pending : group) {
    if (AnswerFromReceipt(pending)) continue;
    const absl::StatusOr<int64_t> result = numbering.Add(pending.write);
    if (!result.ok()) {
      pending.outcome = result.status();
      continue;
    }
    VERNIER_RETURN_IF_ERROR(Defined(Fit(pending.write, *next), "points"));
    pending.outcome = Written{next, ++next->version, *result};
    for (const Block& block : pending.write.blocks) blocks.push_back(&block);
    if (pending.write.request_id.empty()) continue;
    receipts.push_back({pending.write.request_id, pending.fingerprint, next->version, *result});
  }
  if (next->version == before->version) return absl::OkStatus();
  next->next_id = numbering.next_id();

  // The device goes first, since only its part can be undone by forgetting it.
  VERNIER_RETURN_IF_ERROR(Apply(blocks, *next, context_.shop));
  if (files_) {
    VERNIER_RETURN_IF_ERROR(
        StorageError(replaces ? files_->Replace(StartWith(*next, blocks, receipts_, receipts))
                              : files_->Append(ContinueWith(*before, *next, blocks, receipts))));
  }
  Publish(next);
  const std::scoped_lock lock(mutex_);
  for (Receipt& receipt : receipts) receipts_.Add(std::move(receipt));
  return absl::OkStatus();
}

bool Set::AnswerFromReceipt(Pending& pending) const {
  const Receipt* receipt = receipts_.Find(pending.write.request_id);
  if (receipt == nullptr) return false;
  if (receipt->fingerprint == pending.fingerprint) {
    pending.outcome = Written{latest(), receipt->version, receipt->result};
  } else {
    pending.outcome =
        Error(v1::ERROR_REASON_REQUEST_ID_REUSED, "The request_id ", Quote(receipt->request_id),
              " was that of another request, which made version ", receipt->version,
              "; give each its own. Nothing was changed.");
  }
  return true;
}

void Set::Publish(Version version) {
  // A merge that did not fit is worth another try once a twentieth or so of its rows are gone.
  const int64_t freed = std::max<int64_t>(latest()->rows() - version->rows(), 0);
  merge_ceiling_ = std::min(merge_ceiling_ + 10 * freed * version->schema->row_bytes(),
                            context_.shop.layout.merged_bytes);
  const std::scoped_lock lock(mutex_);
  latest_.swap(version);  // The old one is freed after the lock.
}

void Set::TellFollowers() const {
  if (files_) context_.changes.Note(latest()->schema->uid);
}

}  // namespace vernier::server
