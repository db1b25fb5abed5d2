// Carries an Upload from its client.
#pragma once

#include "absl/status/status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/rpc/errors.h"
#include "server/rpc/runtime.h"
#include "server/rpc/upload.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::server {

// Reads messages until there are no more, then commits on a loader. It deletes itself when the
// call ends.
class UploadStream final : public grpc::ServerReadReactor<v1::WritePointsRequest> {
 public:
  UploadStream(grpc::CallbackServerContext& context, Runtime& runtime,
               v1::WritePointsResponse& response)
      : ticket_(runtime.calls, [&context] { context.TryCancel(); }),
        context_(context),
        loaders_(runtime.loaders),
        response_(response),
        upload_(runtime.catalog, runtime.staging) {
    ReadUnless(ticket_.Admit());
  }

 private:
  void OnDone() override { delete this; }

  void OnReadDone(bool ok) override {
    ticket_.StopWaiting();
    if (ok) {
      ReadUnless(CatchOutOfMemory([&] { return upload_.Add(message_); }));
    } else {
      loaders_.Post([this] { Finish(ToGrpc(Commit())); });
    }
  }

  void ReadUnless(const absl::Status& failure) {
    if (failure.ok()) {
      ticket_.StartWaiting();
      StartRead(&message_);
    } else {
      Finish(ToGrpc(failure));
    }
  }

  absl::Status Commit() {
    if (context_.IsCancelled()) return absl::CancelledError();
    absl::StatusOr<v1::WritePointsResponse> response =
        CatchOutOfMemory([&] { return upload_.Commit(); });
    if (response.ok()) response_.Swap(&*response);
    return response.status();
  }

  OpenCalls::Ticket ticket_;  // First, so that the call counts until all else is freed.
  grpc::CallbackServerContext& context_;
  ThreadPool& loaders_;
  v1::WritePointsResponse& response_;
  Upload upload_;
  v1::WritePointsRequest message_;
};

}  // namespace vernier::server
