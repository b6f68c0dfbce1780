#include "client/checks/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "utf8_validity.h"

namespace tablecheck::cli {
namespace {

constexpr size_t kMaxExpandedBytes = 16 << 20;
constexpr size_t kBytesOfNode = 16;

void SkipBlanksAndComments(std::string_view& text) {
  while ((text = absl::StripLeadingAsciiWhitespace(text)).starts_with('#')) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
}

// yaml-cpp drops the text of these words. Where nothing was written, `rest` starts at the next
// token, which may be a key such as null_tokens.
std::string_view NullWordAt(std::string_view rest, bool is_key) {
  if (rest.starts_with('&')) {
    rest.remove_prefix(std::min(rest.find_first_of(" \t\n,]}"), rest.size()));
    SkipBlanksAndComments(rest);
  }
  for (const std::string_view word : {"null", "Null", "NULL", "~"}) {
    if (!absl::ConsumePrefix(&rest, word)) continue;
    const size_t next = rest.find_first_not_of(" \t");
    const bool ends_here = next == std::string_view::npos ||
                           std::string_view("\n#,]}").find(rest[next]) != std::string_view::npos;
    return is_key || ends_here ? word : std::string_view();
  }
  return {};
}

// What an editor would not show on the line of an error, or on the one before it.
std::string_view UnseenMistake(std::string_view source, int error_line) {
  int number = -1;
  for (const std::string_view line : absl::StrSplit(source, '\n')) {
    if (++number < error_line - 1) continue;
    if (number > error_line) break;
    if (absl::StrContains(line.substr(0, line.find_first_not_of(" \t")), '\t')) {
      return "; indent with spaces, not tabs";
    }
    if (absl::StrContains(line, "\xC2\xA0")) {
      return "; there is a no-break space here or just above";
    }
  }
  return "";
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view file, std::string_view source) : file_(file), source_(source) {}

  absl::StatusOr<YamlDocument> Run() && {
    std::istringstream stream{std::string(source_)};
    try {
      YAML::Parser parser(stream);
      while (status_.ok() && parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      Fail(kSyntaxError, error.mark,
           absl::StrCat("this is not YAML: ", Printable(error.msg),
                        UnseenMistake(source_, error.mark.line)));
    }
    TC_RETURN_IF_ERROR(status_);
    if (document_.nodes.empty()) document_.nodes.emplace_back();
    return std::move(document_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (document_.nodes.empty()) return;
    Fail(kSyntaxError, mark, "a second YAML document starts here, and a file may have only one");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view word =
        NullWordAt(source_.substr(std::min<size_t>(mark.pos, source_.size())), WantsKey());
    Open(word.empty() ? Kind::kNothing : Kind::kScalar, mark, "", anchor, word);
    Close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    // yaml-cpp turns \_ and \N into bytes of Latin-1.
    if (!utf8_range::IsStructurallyValid(text)) {
      Fail(kInvalidValue, mark, R"(write \u00a0 for \_, and \u0085 for \N)");
    }
    Open(Kind::kScalar, mark, tag, anchor, text);
    Close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Fail(kInvalidValue, mark, "an alias is inside what it names");
    if (!status_.ok()) return;
    Count(found->second.bytes, mark);
    Attach(*found->second.node, mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Kind::kList, mark, tag, anchor, "");
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Kind::kMap, mark, tag, anchor, "");
  }
  void OnMapEnd() override { Close(); }

 private:
  using Kind = YamlNode::Kind;
  struct OpenNode {
    YamlNode* node;
    YAML::anchor_t anchor;
    size_t bytes_before;
    std::set<std::string_view> keys;
  };
  struct Anchored {
    const YamlNode* node;
    size_t bytes;
  };

  void Fail(RefusalCause cause, const YAML::Mark& mark, std::string_view detail) {
    status_.Update(RefusalAtLine(cause, file_, std::max(mark.line, 0) + 1, detail));
  }

  bool WantsKey() const {
    if (open_.empty()) return false;
    const YamlNode& parent = *open_.back().node;
    return parent.kind == Kind::kMap && parent.keys.size() == parent.items.size();
  }

  void Count(size_t bytes, const YAML::Mark& mark) {
    bytes_ += bytes;
    if (bytes_ <= kMaxExpandedBytes) return;
    Fail(kLimitExceeded, mark,
         absl::StrCat("with its aliases written out, a file may take at most ", kMaxExpandedBytes,
                      " bytes"));
  }

  void Attach(const YamlNode& node, const YAML::Mark& mark) {
    if (open_.empty()) return;
    OpenNode& parent = open_.back();
    if (!WantsKey()) {
      parent.node->items.push_back(&node);
      return;
    }
    if (node.kind != Kind::kScalar) {
      Fail(kWrongType, mark, "a key must be text");
    } else if (!parent.keys.insert(node.text).second) {
      Fail(kDuplicateKey, mark, absl::StrCat("the key ", Quote(node.text), " is repeated"));
    }
    parent.node->keys.push_back(&node);
  }

  void Open(Kind kind, const YAML::Mark& mark, std::string_view tag, YAML::anchor_t anchor,
            std::string_view text) {
    if (tag.size() > 1 && tag != "tag:yaml.org,2002:str") {
      Fail(kInvalidValue, mark, absl::StrCat(Quote(tag), " is a YAML tag; put text in quotes"));
    }
    if (!status_.ok()) return;
    YamlNode& node = document_.nodes.emplace_back(YamlNode{kind, mark.line + 1, std::string(text)});
    Attach(node, mark);
    open_.push_back({&node, anchor, bytes_});
    Count(kBytesOfNode + text.size(), mark);
  }

  void Close() {
    if (!status_.ok()) return;
    const OpenNode& last = open_.back();
    if (last.anchor != YAML::NullAnchor) {
      anchors_[last.anchor] = {last.node, bytes_ - last.bytes_before};
    }
    open_.pop_back();
  }

  std::string_view file_;
  std::string_view source_;
  YamlDocument document_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  size_t bytes_ = 0;
  absl::Status status_;
};

absl::Status CheckCharacters(std::string_view file, std::string_view source) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\t'; };
  int number = 0;
  for (const std::string_view line : absl::StrSplit(source, '\n')) {
    ++number;
    if (!utf8_range::IsStructurallyValid(line) || line.find('\0') != std::string_view::npos) {
      return RefusalAtLine(kUnsupportedEncoding, file, number,
                           "this is not UTF-8; save the file as UTF-8");
    }
    // yaml-cpp takes one of them for the end of the file.
    if (std::ranges::any_of(line, is_control)) {
      return RefusalAtLine(kSyntaxError, file, number,
                           "a control character must be an escape in double quotes");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RefusalAtLine(RefusalCause cause, std::string_view file, int line,
                           std::string_view detail) {
  return Refusal(cause, "", absl::StrCat(Printable(file), ":", line, ": ", detail));
}

absl::StatusOr<YamlDocument> YamlDocument::Parse(std::string_view file, std::string_view text) {
  if (text.size() > kMaxBytes) {
    return RefusalAtLine(kLimitExceeded, file, 1,
                         absl::StrCat("a check file may take at most ", kMaxBytes, " bytes"));
  }
  // yaml-cpp's positions would not count a byte order mark.
  while (absl::ConsumePrefix(&text, "\xEF\xBB\xBF")) {
  }
  const std::string source = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  TC_RETURN_IF_ERROR(CheckCharacters(file, source));
  // After a last line end, yaml-cpp lets an unclosed quote swallow the rest of the file.
  return TreeBuilder(file, absl::StripTrailingAsciiWhitespace(source)).Run();
}

}  // namespace tablecheck::cli
