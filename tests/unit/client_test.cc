// The C++ client library, against a real server.
#include "client/client.h"

#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "absl/strings/ascii.h"

namespace tablecheck {
namespace {

class ClientTest : public testing::Test {
 protected:
  void SetUp() override {
    // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
    server_ = popen(
        "echo $$; exec server/tablecheck-server --grpc-address 127.0.0.1:0 --http-address "
        "127.0.0.1:0",
        "r");
    ASSERT_NE(server_, nullptr);
    pid_ = std::stoi(LastWordOfLine());
    address_ = LastWordOfLine();
  }

  void TearDown() override {
    ASSERT_GT(pid_, 0);
    kill(pid_, SIGCONT);
    kill(pid_, SIGTERM);
    EXPECT_EQ(pclose(server_), 0);
  }

  std::string LastWordOfLine() {
    std::array<char, 200> buffer{};
    EXPECT_NE(fgets(buffer.data(), buffer.size(), server_), nullptr);
    const std::string_view line = absl::StripAsciiWhitespace(buffer.data());
    return std::string(line.substr(line.rfind(' ') + 1));
  }

  static v1::CheckAggregateRequest SumIsOne(const std::string& cell) {
    v1::CheckAggregateRequest request;
    (*request.add_rows()->mutable_fields())["x"].set_string_value(cell);
    auto& claim = *request.add_claims();
    claim.set_function(v1::AGGREGATE_FUNCTION_SUM);
    claim.set_column("x");
    claim.mutable_value()->set_number("1");
    return request;
  }

  FILE* server_ = nullptr;
  pid_t pid_ = 0;
  std::string address_;
};

TEST_F(ClientTest, KeepsTheThreeOutcomesApart) {
  const Client client(address_);
  v1::CheckAggregateResponse response;
  ASSERT_EQ(client.Call(SumIsOne("1.0"), response), absl::OkStatus());
  EXPECT_TRUE(response.valid());
  ASSERT_EQ(client.Call(SumIsOne("2.5"), response), absl::OkStatus());
  EXPECT_FALSE(response.valid());
  EXPECT_EQ(response.first_discrepancy().computed(), "5/2");
  const RefusalDetails details = GetRefusalDetails(client.Call(SumIsOne("one"), response)).value();
  EXPECT_EQ(details.cause, "non_numeric_value");
  EXPECT_EQ(details.path, "/rows/0/x");
}

TEST_F(ClientTest, StreamsAQuery) {
  std::array<v1::StreamQueryRequest, 4> messages;
  messages[0].mutable_question()->set_sql("SELECT sum(x) / 8 FROM t");
  messages[0].mutable_question()->add_values("0");
  messages[1].mutable_file()->set_table("t");
  messages[1].mutable_file()->set_format(v1::TABLE_FORMAT_CSV);
  messages[2].set_chunk("x\n1\n2\n");
  messages[3].mutable_end()->set_byte_count(6);
  const auto reply = Client(address_).StreamQuery([&](Client::SendQuery send) {
    for (const v1::StreamQueryRequest& message : messages) EXPECT_TRUE(send(message));
    return absl::OkStatus();
  });
  ASSERT_EQ(reply.status(), absl::OkStatus());
  ASSERT_EQ(reply->discrepancies_size(), 1);
  EXPECT_EQ(reply->discrepancies(0).computed(), "3/8");
}

TEST_F(ClientTest, RefusesAResponseOfAnotherType) {
  v1::CheckGroupByResponse response;
  EXPECT_TRUE(absl::IsInvalidArgument(Client(address_).Call(SumIsOne("1"), response)));
}

TEST_F(ClientTest, GivesUpAtItsDeadline) {
  kill(pid_, SIGSTOP);
  v1::CheckAggregateResponse response;
  const Client client(address_, {.timeout = absl::Milliseconds(200)});
  EXPECT_TRUE(absl::IsDeadlineExceeded(client.Call(SumIsOne("1"), response)));
}

}  // namespace
}  // namespace tablecheck
