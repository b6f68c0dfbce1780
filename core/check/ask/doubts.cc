#include "core/check/ask/doubts.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/tables/formats.h"

namespace tablecheck::query {
namespace {

struct DoubtEntry {
  enum class Scope : uint8_t {
    kLines,       // A claimed line that matches the result is no total and no note.
    kFirstLines,  // A claim that holds may still have left rows out.
    kOption,      // It concerns an option for all files, so one file alone raises none.
    kCells,       // The claim is read in the same way as the tables.
  };

  Scope scope;
  // Each reading in words, and the option that chooses it. $ stands for the doubt's value.
  std::array<std::string_view, 2> readings;
  std::array<std::string_view, 2> options;
  std::string_view advice = "say";
};

const DoubtEntry& EntryFor(Doubt doubt) {
  using enum DoubtEntry::Scope;
  // In the order of Doubt.
  static constexpr auto kEntries = std::to_array<DoubtEntry>({
      {kOption,
       {"as the header", "as a row"},
       {"header_line=$"},
       "give the option only for the files that need it, as in"},
      {kOption,
       {"without that line", "with it"},
       {"footer_lines=$", "footer_lines=0"},
       "give the option only for the files that need it, or for this one say"},
      {kFirstLines, {"as the header", "as a row"}, {"header_line=$", "header_line=0"}},
      {kFirstLines,
       {"without them", "with them"},
       {"header_line=$"},
       "move the header above them, or to leave them out, say"},
      {kLines, {"as a row", "without it"}, {"unit_lines=0", "unit_lines=1"}},
      {kLines, {"as rows", "without them"}, {"footer_lines=0", "footer_lines=$"}},
      {kLines, {"as a row", "without totals"}, {"total_row=keep", "total_row=skip"}},
      {kLines, {"without empty rows", "with them"}, {"no_null_tokens=\"\"", "null_tokens=\"\""}},
      {kLines, {"with both", "with one"}, {"trust_files"}, "remove it, or if both count, say"},
      {kCells, {"as text", "as null"}, {"no_null_tokens=$", "null_tokens=$"}},
      {kCells, {"as null", "as 0"}, {"null_tokens=$", "no_null_tokens=$"}},
      {kCells, {"as a decimal point", "as a separator"}, {"thousands", "decimal_comma+thousands"}},
      {kCells, {"as it is written", "tidied"}, {"text=exact", "text=tidy"}},
      {kCells, {"as two keys", "as one"}, {}, "write $"},
  });
  return kEntries.at(static_cast<size_t>(doubt));
}

// `findings` is empty, or ends so that the advice can follow.
absl::Status RefusalOf(const RaisedDoubt& doubt, std::string_view findings) {
  const DoubtEntry& entry = EntryFor(doubt.kind);
  const auto filled = [&](std::string_view text) {
    return absl::StrReplaceAll(text, {{"$", doubt.value}});
  };
  std::vector<Option> options;
  for (const std::string_view option : entry.options) {
    const size_t sign = std::min(option.find('='), option.size());
    if (option.empty()) continue;
    options.push_back(
        {option.substr(0, sign), filled(option.substr(std::min(sign + 1, option.size())))});
  }
  absl::Status status =
      Refusal(kAmbiguousInput, doubt.pointer,
              absl::StrCat(doubt.text, findings, "; ", filled(entry.advice)), options);
  if (doubt.file.empty()) return status;
  const bool is_own = entry.scope != DoubtEntry::Scope::kCells && doubt.kind != Doubt::kCopies;
  return InFile(doubt.file, is_own ? ForFile(doubt.file, status) : status);
}

std::string FindingOf(const absl::StatusOr<Verdict>& verdict) {
  if (!verdict.ok()) return "cannot be decided";
  const v1::CheckQueryResponse& reply = verdict->reply;
  if (reply.valid()) return "holds";
  if (reply.discrepancies().empty()) return "is wrong";
  const v1::QueryDiscrepancy& wrong = reply.discrepancies(0);
  const auto shown = [](bool has_it, const std::string& text) {
    return has_it ? Shorten(text, 40) : "null";
  };
  switch (wrong.reason()) {
    case v1::QueryDiscrepancy::REASON_VALUE_MISMATCH:
      return absl::StrCat(
          "is wrong, since ", Shorten(wrong.column(), 40), " is ",
          shown(wrong.has_computed() || wrong.has_computed_decimal(),
                wrong.has_computed_decimal() ? wrong.computed_decimal() : wrong.computed()),
          " and not ", shown(wrong.has_claimed(), wrong.claimed()));
    case v1::QueryDiscrepancy::REASON_MISSING_ROW:
      return "lacks a row";
    case v1::QueryDiscrepancy::REASON_UNEXPECTED_ROW:
      return "has a row that the result lacks";
    default:
      return "is wrong";
  }
}

class Weigher {
 public:
  Weigher(Outcome first, const Reader& reader) : reader_(reader), base_(std::move(first)) {}

  Outcome Run() && {
    Gather(base_);
    if (kinds_.empty() || !(base_.verdict.ok() || IsOfBadData(base_.verdict.status()))) {
      return std::move(base_);
    }
    if (!reader_.can_read_again) {
      if (!base_.verdict.ok()) return std::move(base_);
      return {RefusalOf(kinds_[0].first, ", and a long pipe or stream is read only once")};
    }
    // Each bit takes the second reading of one kind. A reading may show another doubt.
    for (uint32_t choice = 1; choice < 1U << kinds_.size(); ++choice) {
      if (kinds_.size() > kMaxKinds) {
        return {RefusalOf(kinds_[0].first, ", and there are too many other doubts to weigh")};
      }
      if (const absl::Status status = Try(choice); !status.ok()) return {status};
    }
    if (!base_.verdict.ok() && unsure_ && OptionsOf(base_.verdict.status()).empty()) {
      return {RefusalOf(*unsure_, absl::StrCat(". Read ", EntryFor(unsure_->kind).readings[0], ", ",
                                               Shorten(DetailOf(base_.verdict.status()), 200)))};
    }
    return std::move(base_);
  }

 private:
  static constexpr size_t kMaxKinds = 6;

  struct Kind {
    RaisedDoubt first;
    bool is_in_tables = false;
    bool is_in_claim = false;
    bool can_stand_alone = true;
  };

  void Gather(const Outcome& outcome) {
    using enum DoubtEntry::Scope;
    const bool holds = base_.verdict.ok() && base_.verdict->reply.valid();
    for (const RaisedDoubt& doubt : outcome.doubts) {
      if (doubt.is_faint && (holds || !base_.verdict.ok())) continue;
      const DoubtEntry::Scope scope = EntryFor(doubt.kind).scope;
      if (scope == kOption ? reader_.has_one_file
                           : doubt.is_in_claim && holds && scope != kFirstLines) {
        continue;
      }
      auto kind =
          std::ranges::find(kinds_, doubt.kind, [](const Kind& each) { return each.first.kind; });
      if (kind == kinds_.end()) kind = kinds_.insert(kind, {doubt});
      kind->is_in_tables |= !doubt.is_in_claim;
      kind->is_in_claim |= doubt.is_in_claim || scope == kCells || reader_.is_diff;
      kind->can_stand_alone &= doubt.can_stand_alone;
    }
  }

  Outcome Check(uint32_t choice, bool explains) const {
    Readings tables;
    Readings claim;
    for (size_t i = 0; i < kinds_.size(); ++i) {
      if ((choice >> i & 1) != 0 && kinds_[i].is_in_tables) tables.Take(kinds_[i].first.kind);
      if ((choice >> i & 1) != 0 && kinds_[i].is_in_claim) claim.Take(kinds_[i].first.kind);
    }
    return reader_.check(tables, claim, explains);
  }

  absl::Status Try(uint32_t choice) {
    const Outcome other = Check(choice, /*explains=*/false);
    Gather(other);
    // A reading under which the question cannot be asked is not a fair one.
    if (IsOfBadData(other.verdict.status())) return absl::OkStatus();
    if (CauseOf(other.verdict.status()) != kOpenChoice.word) {
      TC_RETURN_IF_ERROR(other.verdict.status());
    }
    if (!base_.verdict.ok()) {
      for (size_t i = 0; i < kinds_.size(); ++i) {
        if ((choice >> i & 1) == 0 || kinds_[i].can_stand_alone) continue;
        if (!unsure_) unsure_ = kinds_[i].first;
        return absl::OkStatus();
      }
      // It is not the only fair one if another was passed over.
      if (unsure_) return absl::OkStatus();
      base_ = Check(base_choice_ = choice, /*explains=*/true);
      for (size_t i = 0; i < kinds_.size(); ++i) {
        const DoubtEntry& entry = EntryFor(kinds_[i].first.kind);
        // Whoever leaves lines out says so.
        if ((choice >> i & 1) == 0 || entry.scope != DoubtEntry::Scope::kCells) continue;
        base_.notes.insert(
            {absl::StrCat("Only one reading fits the question: ", kinds_[i].first.text,
                          ". It was read ", entry.readings[1], ".")});
      }
      return base_.verdict.status();
    }
    const size_t last = std::bit_width(choice ^ base_choice_) - 1;
    const RaisedDoubt& doubt = kinds_[last].first;
    const auto& readings = EntryFor(doubt.kind).readings;
    const size_t taken = choice >> last & 1;
    const std::string own = FindingOf(base_.verdict);
    const std::string theirs = FindingOf(other.verdict);
    if (!other.verdict.ok() || !other.verdict->AgreesWith(*base_.verdict)) {
      return RefusalOf(doubt, absl::StrCat(". Read ", readings.at(1 - taken), ", the claim ", own,
                                           "; ", readings.at(taken), ", it ", theirs));
    }
    if (own != theirs && std::has_single_bit(choice ^ base_choice_)) {
      base_.notes.insert({absl::StrCat("A doubt that changes no verdict: ", doubt.file,
                                       doubt.file.empty() ? "" : ": ", doubt.text, ". Read ",
                                       readings.at(taken), ", the claim ", theirs, ".")});
    }
    return absl::OkStatus();
  }

  const Reader& reader_;
  Outcome base_;  // Under the first reading that can be asked.
  uint32_t base_choice_ = 0;
  std::vector<Kind> kinds_;
  std::optional<RaisedDoubt> unsure_;  // One that could be asked, but cannot decide alone.
};

}  // namespace

Outcome WeighDoubts(Outcome first, const Reader& reader) {
  return Weigher(std::move(first), reader).Run();
}

std::string AsNote(const RaisedDoubt& doubt) {
  const auto in_backticks = [](std::string_view field) { return absl::StrCat("`", field, "`"); };
  return absl::StrCat("A doubt: ", DetailOf(Reworded(RefusalOf(doubt, ""), in_backticks)), ".");
}

}  // namespace tablecheck::query
