// SQL, through the parser, the binder, the planner and a run over two small tables.
#include "absl/log/check.h"
#include "core/check/ask/check.h"
#include "core/wire/json_request.h"

namespace tablecheck::query {
namespace {

constexpr std::string_view kRequestText =
    R"({"question": {"sql": ""}, "claimed_rows": [], "tables": [
  {"name": "t1", "csv": "a,b,n,s,d,ts\n1,,0.50,ash,2024-01-31,2024-02-29 12:30+02\n2,2,,é,,\n2,0,-2,,2025-01-01,1969-12-31 23:59Z\n"},
  {"name": "t2", "rows": [{"a": 1, "b": true, "n": 1e30, "s": 1, "d": "2024-02-29", "ts": null}, {"a": 2, "s": "x"}]}]})";

absl::StatusOr<v1::CheckQueryResponse> Ask(const v1::CheckQueryRequest& request, Tables& tables,
                                           Rewrites rewrites) {
  TC_ASSIGN_OR_RETURN(Question question, Question::Parse(request.question()));
  question.rewrites = rewrites;
  const Resources resources{.max_memory_bytes = 16 << 20, .max_seconds = 2};
  Inputs inputs;
  for (const char* name : {"t1", "t3"}) {
    TC_RETURN_IF_ERROR(
        inputs.AddInline(name, question, tables, "tables/0/", &request.tables(0).csv()));
  }
  TC_RETURN_IF_ERROR(inputs.AddInline("t2", question, tables, "tables/1/", nullptr));
  TC_RETURN_IF_ERROR(inputs.AddInline(kClaim, question, tables, "claimed_", nullptr));
  TC_ASSIGN_OR_RETURN(const Verdict verdict,
                      Work::Run(resources, [&] { return Check(question, inputs, resources); }));
  return verdict.reply;
}

void Fuzz(std::string_view sql, std::string_view dialect) {
  v1::CheckQueryRequest request;
  CHECK_OK(WithJsonRequest(kRequestText, request, [&](Tables& tables) {
    request.mutable_question()->set_sql(sql);
    request.mutable_question()->set_now("2025-01-01");
    if (!dialect.empty()) request.mutable_question()->set_dialect(dialect);
    const auto planned = Ask(request, tables, Rewrites::kAll);
    CHECK(planned.ok() || !CauseOf(planned.status()).empty()) << planned.status();
    if (!planned.ok()) return absl::OkStatus();
    const auto plain = Ask(request, tables, Rewrites::kOnlyNeeded);
    if (plain.ok()) CHECK_EQ(plain->result_rows(), planned->result_rows());
    return absl::OkStatus();
  }));
}

}  // namespace
}  // namespace tablecheck::query

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const char* dialect : {"", "duckdb", "sqlite"}) {
    tablecheck::query::Fuzz({reinterpret_cast<const char*>(data), size}, dialect);
  }
  return 0;
}
