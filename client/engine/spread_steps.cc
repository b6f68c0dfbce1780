#include "client/engine/spread_steps.h"

#include <algorithm>

#include "core/base/names.h"

namespace tablecheck::engine {
namespace {

std::string FrameOf(std::span<const uint32_t> buckets) {
  return {reinterpret_cast<const char*>(buckets.data()), buckets.size_bytes()};
}

std::string FrameOf(bool truth) { return truth ? "1" : ""; }

absl::StatusOr<Frames> FramesOf(absl::StatusOr<std::vector<spread::Parcel>> parcels) {
  TC_RETURN_IF_ERROR(parcels.status());
  Frames frames(1);
  std::vector<uint32_t> buckets;
  for (spread::Parcel& parcel : *parcels) {
    buckets.push_back(parcel.bucket);
    frames.push_back(std::move(parcel.bytes));
  }
  frames[0] = FrameOf(buckets);
  return frames;
}

// For a question and a table's columns: whether it may name each.
absl::StatusOr<Frames> NamedColumns(std::span<const std::string> arguments) {
  v1::AuditQuestion message;
  if (arguments.empty() || !message.ParseFromString(arguments[0])) return BadMessage();
  TC_ASSIGN_OR_RETURN(const audit::Question question, audit::Question::Parse(message));
  Frames frames;
  for (const std::string& column : arguments.subspan(1)) {
    const auto is_it = [&](const std::string& name) { return NamesAreAlike(name, column); };
    frames.push_back(FrameOf(std::ranges::any_of(question.column_names, is_it)));
  }
  return frames;
}

// Both kinds of setup start with a question, two empty tables and two limits.
absl::Status ReadSetup(std::span<const std::string> arguments, auto& setup) {
  if (!setup.question.ParseFromString(arguments[0])) return BadMessage();
  setup.empty_table = arguments[1];
  setup.empty_claim = arguments[2];
  TC_ASSIGN_OR_RETURN(setup.bucket_count,
                      NumberIn(arguments[3], "spark.sql.shuffle.partitions", 1, 1, 1 << 20));
  TC_ASSIGN_OR_RETURN(setup.max_memory_bytes,
                      NumberIn(arguments[4], "max_memory", 512 << 20, 1, INT64_MAX));
  return absl::OkStatus();
}

// A table, and a frame of its rows' 64-bit numbers.
spread::DiffPart::Rows NumberedRows(std::span<const std::string> frames) {
  Buffer<int64_t> numbers(frames[1].size() / sizeof(int64_t));
  frames[1].copy(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(int64_t));
  return {frames[0], std::move(numbers)};
}

}  // namespace

absl::StatusOr<Frames> SpreadSteps::Start(std::span<const std::string> arguments) {
  spread::Part::Setup setup;
  if (arguments.size() != 6) return BadMessage();
  TC_RETURN_IF_ERROR(ReadSetup(arguments, setup));
  diff_ = nullptr;
  setup.has_all_letters = !arguments[5].empty();
  TC_ASSIGN_OR_RETURN(part_, spread::Part::Start(std::move(setup)));
  return Frames{FrameOf(part_->has_distinct_values()), FrameOf(part_->depends_on_letters())};
}

absl::StatusOr<Frames> SpreadSteps::StartDiff(std::span<const std::string> arguments) {
  spread::DiffPart::Setup setup;
  if (arguments.size() != 5) return BadMessage();
  TC_RETURN_IF_ERROR(ReadSetup(arguments, setup));
  part_ = nullptr;
  TC_ASSIGN_OR_RETURN(diff_, spread::DiffPart::Start(std::move(setup)));
  return Frames();
}

absl::StatusOr<Frames> SpreadSteps::AnswerForDiff(std::string_view verb,
                                                  std::span<const std::string> arguments) {
  if (verb == "place" && arguments.size() == 2) {
    TC_ASSIGN_OR_RETURN(const std::vector<uint32_t> buckets,
                        diff_->Place(arguments[0], /*is_claim=*/!arguments[1].empty()));
    return Frames{FrameOf(buckets)};
  }
  if (verb == "hand-on") return FramesOf(std::vector{diff_->HandOn()});
  if (verb == "finish") {
    TC_ASSIGN_OR_RETURN(const v1::CheckQueryResponse reply,
                        std::exchange(diff_, nullptr)->Finish());
    return Frames{reply.SerializeAsString()};
  }
  if (verb == "take") {
    for (const std::string& parcel : arguments) TC_RETURN_IF_ERROR(diff_->Take(parcel));
  } else if (verb == "judge" && arguments.size() == 4) {
    TC_RETURN_IF_ERROR(diff_->Judge(NumberedRows(arguments), NumberedRows(arguments.subspan(2))));
  } else {
    return BadMessage();
  }
  return Frames();
}

absl::StatusOr<Frames> SpreadSteps::Answer(std::string_view verb,
                                           std::span<const std::string> arguments) {
  if (verb == "columns") return NamedColumns(arguments);
  if (verb == "start") return Start(arguments);
  if (verb == "start-diff") return StartDiff(arguments);
  if (diff_ != nullptr) return AnswerForDiff(verb, arguments);
  if (part_ == nullptr) return BadMessage();
  if (verb == "gather" && arguments.size() == 2) {
    return FramesOf(part_->Gather(arguments[0], arguments[1]));
  }
  if (verb == "hand-on") return FramesOf(part_->HandOn());
  if (verb == "place" && arguments.size() == 1) {
    TC_ASSIGN_OR_RETURN(const std::vector<uint32_t> buckets, part_->Place(arguments[0]));
    return Frames{FrameOf(buckets)};
  }
  if (verb == "finish") {
    TC_ASSIGN_OR_RETURN(const v1::AuditTableResponse reply, part_->Finish());
    return Frames{reply.SerializeAsString()};
  }
  if (verb == "take") {
    for (const std::string& parcel : arguments) TC_RETURN_IF_ERROR(part_->Take(parcel));
  } else if (verb == "count") {
    TC_RETURN_IF_ERROR(part_->Count());
  } else if (verb == "judge" && arguments.size() == 1) {
    TC_RETURN_IF_ERROR(part_->Judge(arguments[0]));
  } else {
    return BadMessage();
  }
  return Frames();
}

}  // namespace tablecheck::engine
