#include "core/readers/arrow/arrow_stream.h"

#include <arrow/buffer.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/budget.h"

namespace tablecheck {
namespace {

struct OurStatus final : arrow::StatusDetail {
  explicit OurStatus(absl::Status original) : status(std::move(original)) {}
  const char* type_id() const override { return "tablecheck"; }
  std::string ToString() const override { return std::string(status.message()); }
  absl::Status status;
};

class SourceStream final : public arrow::io::InputStream {
 public:
  SourceStream(ByteSource bytes, arrow::MemoryPool* pool) : bytes_(std::move(bytes)), pool_(pool) {}

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    const absl::StatusOr<size_t> read = ReadFully(bytes_, std::span(static_cast<char*>(out), size));
    if (!read.ok()) return ToArrow(read.status());
    position_ += static_cast<int64_t>(*read);
    return static_cast<int64_t>(*read);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    if (size < 0) return arrow::Status::Invalid("a negative length");
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size, pool_));
    ARROW_ASSIGN_OR_RAISE(const int64_t read, Read(size, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(read, /*shrink_to_fit=*/false));
    return buffer;
  }

  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  ByteSource bytes_;
  arrow::MemoryPool* pool_;
  int64_t position_ = 0;
};

}  // namespace

int64_t MaxArrowBytes() {
  constexpr size_t kMost = 256 << 20;
  return static_cast<int64_t>(std::min(kMost, Work::resources().max_batch_bytes.value_or(kMost)));
}

std::shared_ptr<arrow::io::InputStream> ToInputStream(ByteSource bytes, arrow::MemoryPool* pool) {
  return std::make_shared<SourceStream>(std::move(bytes), pool);
}

arrow::Status ToArrow(const absl::Status& status) {
  if (status.ok()) return arrow::Status::OK();
  return {arrow::StatusCode::IOError, "", std::make_shared<OurStatus>(status)};
}

absl::Status FromArrow(const arrow::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (const auto* ours = dynamic_cast<const OurStatus*>(status.detail().get())) return ours->status;
  // The Parquet reader passes the pool's refusal on only as text.
  if (absl::StrContains(status.message(), kPastArrowLimit)) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a batch of rows may take at most ", MaxArrowBytes() >> 20,
                                " MiB once decompressed; write the table in smaller batches"));
  }
  if (status.IsOutOfMemory() || absl::StrContains(status.message(), "Out of memory")) {
    return AllocationFailed();
  }
  return Refusal(kMalformedTable, "",
                 absl::StrCat("corrupt, cut short or in another format: ", status.message()));
}

}  // namespace tablecheck
