// The parts that the reports of audits and queries share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "client/cli/terminal.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::cli {

std::string CellText(const google::protobuf::Value& cell);

class Page {
 public:
  // An audit's question, reply and discrepancies are given as the fields that a query's have too.
  Page(size_t label_width, const google::protobuf::Message& question,
       const google::protobuf::Message& reply);

  void Gap();
  void Paragraph(std::string_view text);
  // A label that is too long for the width has one space after it.
  void Line(std::string_view label, Style style, std::string_view text);
  // The claimed and the computed value.
  void Figures(const v1::QueryDiscrepancy& wrong);
  void Causes(const v1::QueryDiscrepancy& wrong);
  // The notes, and then the last line.
  std::string Finish(int64_t unlisted_count, std::string_view verdict, std::string_view counts) &&;

 private:
  void Remark(std::string_view label, std::string_view text);

  size_t label_width_;
  v1::QueryQuestion question_;
  v1::CheckQueryResponse reply_;
  std::string out_;
};

}  // namespace tablecheck::cli
