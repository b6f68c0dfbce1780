// No reply and no refusal may depend on where pieces end, or on how many threads read them.
#include <gtest/gtest.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/audit/as_query.h"
#include "core/wire/json_writer.h"

namespace tablecheck::audit {
namespace {

absl::StatusOr<std::string> Ask(const v1::AuditQuestion& message, const std::string& csv,
                                const Resources& resources) {
  TC_ASSIGN_OR_RETURN(const Question question, Question::Parse(message));
  const auto reply = Work::Run(resources, [&]() -> absl::StatusOr<v1::AuditTableResponse> {
    Inputs inputs;
    std::vector<std::pair<Use, std::string_view>> files = {{kTableName, csv}};
    if (question.is_grouped()) files.emplace_back(kClaim, "k,total\nb,1\n");
    size_t next = 0;
    TC_RETURN_IF_ERROR(inputs.Load([&](Inputs& /*inputs*/) -> absl::StatusOr<bool> {
      if (next == files.size()) return false;
      const auto& [use, text] = files[next++];
      TC_RETURN_IF_ERROR(
          inputs.Receive(use, {"t.csv", v1::TABLE_FORMAT_CSV, question}, BytesOf(text)));
      return true;
    }));
    TC_ASSIGN_OR_RETURN(const query::Question lowered, AsQuery(question, inputs));
    TC_ASSIGN_OR_RETURN(const query::Verdict verdict, Check(lowered, inputs, resources));
    return AsAudited(question, verdict);
  });
  if (reply.ok()) return ToJson(*reply);
  // The message has all that a caller sees. A payload also has the row within its batch.
  return absl::Status(reply.status().code(), reply.status().message());
}

// One table in three has faults, of several kinds.
std::string RandomCsv(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<const char*> options) {
    return std::data(options)[random() % options.size()];
  };
  std::string csv = "k,x,y\n";
  for (int row = 0; row < 60; ++row) {
    if (seed % 3 == 0 && random() % 20 == 0) {
      csv += pick({"a,NA,1\n", "a,1,NA\n", "a,1\n", "\"a\"b,1,1\n", "k,x,y\n"});
    }
    absl::StrAppend(&csv, pick({"a", "b", "", "\"c,\r\n\"\"\"", "a longer key", "d "}), ",",
                    pick({"1", "2.50", "", "1e30", "-0.125"}), ",", pick({"0", "1", ""}),
                    pick({"\n", "\r\n", "\n\n"}));
  }
  return csv;
}

void ExpectSameAtAnyPace(const v1::AuditQuestion& question) {
  int verdicts = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const std::string csv = RandomCsv(seed);
    const absl::StatusOr<std::string> expected = Ask(question, csv, {});
    verdicts += expected.ok() ? 1 : 0;
    for (const Resources& pace :
         {Resources{.threads = 1, .piece_bytes = 1}, Resources{.threads = 3, .piece_bytes = 7},
          Resources{.threads = 3, .piece_bytes = 100}}) {
      ASSERT_EQ(Ask(question, csv, pace), expected)
          << "seed " << seed << ", pieces of " << pace.piece_bytes;
    }
  }
  EXPECT_TRUE(verdicts >= 20 && verdicts < 30) << verdicts;
}

TEST(Pieces, ChangeNothingForClaims) {
  v1::AuditQuestion question;
  for (const char* claim :
       {"count(*) = 7", "avg(x) = 1", "count(DISTINCT k) = 2", "count(y) = 3"}) {
    question.add_claims(claim);
  }
  ExpectSameAtAnyPace(question);
  question.set_where("y > 0");
  ExpectSameAtAnyPace(question);
  question.set_where("k IN ('A', 'd') OR k = 'absent' OR x < 2");
  ExpectSameAtAnyPace(question);
}

TEST(Pieces, ChangeNothingForGroups) {
  v1::AuditQuestion question;
  question.add_group_by("k");
  question.add_aggregates("sum(x) AS total");
  ExpectSameAtAnyPace(question);
}

}  // namespace
}  // namespace tablecheck::audit
