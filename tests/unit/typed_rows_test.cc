#include "core/wire/typed_rows.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/wire/input_size.h"
#include "google/protobuf/struct.pb.h"

namespace tablecheck {
namespace {

std::string Row(const std::string& text) {
  google::protobuf::Struct row;
  auto& fields = *row.mutable_fields();
  fields["a"].set_number_value(-2);
  fields["b"].set_string_value(text);
  fields["c"].set_bool_value(true);
  fields["d"].set_null_value(google::protobuf::NULL_VALUE);
  return row.SerializeAsString();
}

bool AreSame(const Cell& one, const Cell& other) {
  if (one.kind() != other.kind()) return false;
  if (one.has_text()) return one.text() == other.text();
  return one.units() == other.units() && one.scale() == other.scale();
}

// A reader's first row is always parsed by protobuf, and a later one may be read in place.
void ExpectReadLikeProtobuf(const std::string& bytes) {
  TypedRowReader fresh(kMaxInputBytes);
  TypedRowReader primed(kMaxInputBytes);
  const std::string first = Row("");
  ASSERT_TRUE(primed.Read(first).ok());
  const absl::StatusOr<Record> expected = fresh.Read(bytes);
  const absl::StatusOr<Record> actual = primed.Read(bytes);
  ASSERT_EQ(actual.ok(), expected.ok()) << testing::PrintToString(bytes);
  ASSERT_TRUE(!actual.ok() || (std::ranges::equal(actual->names, expected->names) &&
                               std::ranges::equal(actual->cells, expected->cells, AreSame)))
      << testing::PrintToString(bytes);
}

TEST(TypedRowReader, AgreesWithProtobufAtEveryLength) {
  for (size_t size = 0; size < 140; ++size) ExpectReadLikeProtobuf(Row(std::string(size, 'x')));
  const std::string twice = Row("first") + Row("last");
  for (size_t size = 0; size <= twice.size(); ++size) ExpectReadLikeProtobuf(twice.substr(0, size));
}

TEST(TypedRowReader, AgreesWithProtobufForAnyByteInAnyPlace) {
  const std::string row = Row("aé");
  testing::internal::CaptureStderr();  // Protobuf logs each string that is not UTF-8.
  for (size_t at = 0; at < row.size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string changed = row;
      changed[at] = static_cast<char>(byte);
      ExpectReadLikeProtobuf(changed);
    }
  }
  testing::internal::GetCapturedStderr();
}

}  // namespace
}  // namespace tablecheck
