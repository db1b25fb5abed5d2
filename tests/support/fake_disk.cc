#include "tests/support/fake_disk.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "server/status_macros.h"
#include "tests/support/random.h"

namespace vernier::test {
namespace {

using Path = std::filesystem::path;

std::string Parent(const std::string& path) { return Path(path).parent_path(); }
std::string Name(const std::string& path) { return Path(path).filename(); }

}  // namespace

struct FakeDisk::Node {
  // A null node removes its entry.
  static void Apply(const Entries& change, Entries& to) {
    for (const auto& [name, node] : change) node ? void(to[name] = node) : void(to.erase(name));
  }

  void Change(const Entries& change) { Apply(unsynced.emplace_back(change), entries); }

  void Sync() {
    synced_size = data.size();
    synced_entries = entries;
    unsynced.clear();
  }

  void Crash(Unsynced fate, Random& random) {
    if (fate == Unsynced::kLost) data.resize(synced_size);
    if (fate == Unsynced::kPartlyLost && data.size() > synced_size) {
      // The size may reach the disk before the bytes do.
      const auto some = [&] { return synced_size + random.Below(data.size() - synced_size + 1); };
      const auto [written, size] = std::minmax({some(), some()});
      data.resize(written);
      data.resize(size);
    }
    entries = synced_entries;
    for (const Entries& change : unsynced) {
      if (fate == Unsynced::kKept || (fate == Unsynced::kPartlyLost && random.OneIn(2))) {
        Apply(change, entries);
      }
    }
    if (fate != Unsynced::kKept) Sync();
    for (const auto& [name, node] : entries) node->Crash(fate, random);
  }

  void Collect(const std::string& path, std::map<std::string, std::string>& files) const {
    if (!directory) files[path] = data;
    for (const auto& [name, node] : entries) node->Collect(Path(path) / name, files);
  }

  bool directory = false;
  bool locked = false;
  std::string data;
  size_t synced_size = 0;
  Entries entries;
  Entries synced_entries;
  std::vector<Entries> unsynced;  // Changes to the entries, each of which is atomic.
};

class FakeDisk::OpenFile final : public storage::File {
 public:
  OpenFile(FakeDisk& disk, std::string path, std::shared_ptr<Node> node)
      : disk_(disk), path_(std::move(path)), node_(std::move(node)) {}

  ~OpenFile() override {
    const std::scoped_lock lock(disk_.mutex_);
    node_->locked = false;
  }

  absl::Status Append(std::span<const std::byte> bytes) override {
    absl::Status status = disk_.Ask("Append", path_);
    const std::scoped_lock lock(disk_.mutex_);
    node_->data.append(reinterpret_cast<const char*>(bytes.data()),
                       bytes.size() / (status.ok() ? 1 : 2));
    return status;
  }

  absl::Status Sync() override {
    VERNIER_RETURN_IF_ERROR(disk_.Ask("Sync", path_));
    const std::scoped_lock lock(disk_.mutex_);
    node_->Sync();
    return absl::OkStatus();
  }

 private:
  FakeDisk& disk_;
  std::string path_;
  std::shared_ptr<Node> node_;
};

FakeDisk::FakeDisk() : root_(std::make_shared<Node>(Node{.directory = true})) {}

void FakeDisk::SetHook(Hook hook) {
  const std::scoped_lock lock(mutex_);
  hook_ = std::move(hook);
}

void FakeDisk::Crash(Unsynced unsynced, uint64_t seed) {
  const std::scoped_lock lock(mutex_);
  Random random(seed);
  root_->Crash(unsynced, random);
}

std::map<std::string, std::string> FakeDisk::Files() {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::string> files;
  root_->Collect("", files);
  return files;
}

void FakeDisk::Put(const std::string& path, std::string contents) {
  const std::scoped_lock lock(mutex_);
  Node* node = root_.get();
  for (const Path& name : Path(path).relative_path()) {
    node->directory = true;
    if (!node->entries.contains(name)) node->entries[name] = std::make_shared<Node>();
    node->Sync();
    node = node->entries[name].get();
  }
  node->data = std::move(contents);
  node->Sync();
}

absl::StatusOr<std::vector<std::string>> FakeDisk::List(const std::string& directory) {
  std::vector<std::string> names;
  VERNIER_RETURN_IF_ERROR(With("List", directory, [&](Node& node) {
    for (const auto& [name, child] : node.entries) names.push_back(name);
    return absl::OkStatus();
  }));
  return names;
}

absl::StatusOr<int64_t> FakeDisk::Size(const std::string& path) {
  int64_t size = 0;
  VERNIER_RETURN_IF_ERROR(With("Size", path, [&](Node& node) {
    size = std::ssize(node.data);
    return absl::OkStatus();
  }));
  return size;
}

absl::Status FakeDisk::Read(const std::string& path, int64_t offset, std::span<std::byte> out) {
  return With("Read", path, [&](Node& node) {
    if (offset + out.size() > node.data.size()) return absl::DataLossError(path + " is cut short.");
    std::memcpy(out.data(), node.data.data() + offset, out.size());
    return absl::OkStatus();
  });
}

absl::StatusOr<std::unique_ptr<storage::File>> FakeDisk::Open(const std::string& path,
                                                              int64_t length) {
  VERNIER_RETURN_IF_ERROR(Ask("Open", path));
  const std::scoped_lock lock(mutex_);
  VERNIER_ASSIGN_OR_RETURN(std::shared_ptr<Node> node, Find(path, length == 0));
  if (std::ssize(node->data) < length)
    return absl::FailedPreconditionError(path + " is cut short.");
  node->data.resize(length);
  node->synced_size = std::min(node->synced_size, node->data.size());
  return std::make_unique<OpenFile>(*this, path, std::move(node));
}

absl::Status FakeDisk::MakeDirectory(const std::string& path) {
  return With("MakeDirectory", Parent(path), [&](Node& parent) {
    if (!parent.entries.contains(Name(path))) {
      parent.Change({{Name(path), std::make_shared<Node>(Node{.directory = true})}});
    }
    return absl::OkStatus();
  });
}

absl::Status FakeDisk::SyncDirectory(const std::string& path) {
  return With("SyncDirectory", path, [](Node& node) {
    node.Sync();
    return absl::OkStatus();
  });
}

absl::Status FakeDisk::Rename(const std::string& from, const std::string& to) {
  return With("Rename", Parent(from), [&](Node& parent) -> absl::Status {
    if (Parent(from) != Parent(to)) return absl::FailedPreconditionError("Not one directory.");
    VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Node> node, Find(from));
    parent.Change({{Name(from), nullptr}, {Name(to), node}});
    return absl::OkStatus();
  });
}

absl::Status FakeDisk::Remove(const std::string& path) {
  return With("Remove", path, [&](Node& node) {
    if (!node.entries.empty()) return absl::FailedPreconditionError(path + " is not empty.");
    (*Find(Parent(path)))->Change({{Name(path), nullptr}});
    return absl::OkStatus();
  });
}

absl::StatusOr<std::unique_ptr<storage::File>> FakeDisk::Lock(const std::string& path) {
  VERNIER_RETURN_IF_ERROR(Ask("Lock", path));
  const std::scoped_lock lock(mutex_);
  VERNIER_ASSIGN_OR_RETURN(std::shared_ptr<Node> node, Find(path, true));
  if (std::exchange(node->locked, true)) return absl::AlreadyExistsError(path + " is locked.");
  return std::make_unique<OpenFile>(*this, path, std::move(node));
}

absl::Status FakeDisk::Ask(const std::string& operation, const std::string& path) {
  std::unique_lock lock(mutex_);
  const Hook hook = hook_;
  lock.unlock();
  return hook ? hook(operation, path) : absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<FakeDisk::Node>> FakeDisk::Find(const std::string& path,
                                                               bool create_file) {
  if (path.empty() || path == "/" || path == ".") return root_;
  VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Node> parent, Find(Parent(path)));
  if (!parent->entries.contains(Name(path))) {
    if (!create_file) return absl::NotFoundError(path + " does not exist.");
    parent->Change({{Name(path), std::make_shared<Node>()}});
  }
  return parent->entries[Name(path)];
}

absl::Status FakeDisk::With(const std::string& operation, const std::string& path,
                            const std::function<absl::Status(Node&)>& body) {
  VERNIER_RETURN_IF_ERROR(Ask(operation, path));
  const std::scoped_lock lock(mutex_);
  VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Node> node, Find(path));
  return body(*node);
}

}  // namespace vernier::test
