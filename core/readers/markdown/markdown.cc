#include "core/readers/markdown/markdown.h"

#include <cmark-gfm-extension_api.h>
#include <cmark-gfm.h>

#include <algorithm>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/readers/text_input.h"
#include "re2/re2.h"

// Its header includes a file that is not installed.
extern "C" void cmark_gfm_core_extensions_ensure_registered();

namespace tablecheck {
namespace {

constexpr int kMaxMarkdownNesting = 32;
constexpr size_t kMaxMarkdownCells = 1 << 20;

// The library cannot be stopped, and takes quadratic time on deep lists and on padded tables.
absl::Status CheckShapeOfMarkdown(std::string_view source) {
  static const RE2 nested(
      absl::StrCat(R"((?:[ \t]*(?:>|(?:[-*+]|\d+[.)])[ \t])){)", kMaxMarkdownNesting + 1, "}"));
  static const RE2 rule(R"([-* \t]*)");
  size_t widest = 0;
  size_t cells = 0;
  for (std::string_view line : absl::StrSplit(source, absl::ByAnyChar("\r\n"))) {
    if (line.find_first_not_of("|-: \t>") == line.npos) {
      widest = std::max<size_t>(widest, std::ranges::count(line, '|'));
    }
    cells += line.empty() ? 0 : widest;
    if (cells > kMaxMarkdownCells || (!RE2::FullMatch(line, rule) && RE2::Consume(&line, nested))) {
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("Markdown may nest ", kMaxMarkdownNesting, " deep, and have ",
                                  kMaxMarkdownCells, " cells"));
    }
  }
  return absl::OkStatus();
}

// The library's positions are right only for blocks, so each piece of text is sought from there.
class MarkdownWalker {
 public:
  explicit MarkdownWalker(std::string_view source) : source_(source), line_starts_{0} {
    for (size_t at = 0; at < source.size(); ++at) {
      if (IsLineEnd(source[at]) && !source.substr(at).starts_with("\r\n")) {
        line_starts_.push_back(at + 1);
      }
    }
  }

  std::vector<MarkdownPart> Walk(cmark_node* root) && {
    const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(root),
                                                                       cmark_iter_free);
    for (cmark_event_type event; (event = cmark_iter_next(walk.get())) != CMARK_EVENT_DONE;) {
      Work::PollSometimes();
      Visit(cmark_iter_get_node(walk.get()), event == CMARK_EVENT_ENTER);
    }
    return std::move(parts_);
  }

 private:
  using Kind = MarkdownPart::Kind;

  void Visit(cmark_node* node, bool enters) {
    const std::string_view type = cmark_node_get_type_string(node);
    if (type == "strikethrough" || type == "image") unseen_depth_ += enters ? 1 : -1;
    if (!enters) {
      // A link's address follows its text, unless it is given elsewhere.
      if ((type == "link" || type == "image") && absl::StrContains(Ahead(6), "](")) {
        cursor_ = std::min(source_.find(')', cursor_), source_.size());
      }
    } else if (type == "paragraph" || type == "heading") {
      const bool is_item = cmark_node_get_type(cmark_node_parent(node)) == CMARK_NODE_ITEM;
      Open(node, type == "heading" ? Kind::kHeading : (is_item ? Kind::kItem : Kind::kParagraph));
    } else if (type == "code_block" || type == "html_block") {
      Open(node, type == "code_block" ? Kind::kCode : Kind::kParagraph);
      if (type == "code_block") parts_.back().language = cmark_node_get_fence_info(node);
      for (const auto line : absl::StrSplit(cmark_node_get_literal(node), '\n')) {
        Append(line);
        AppendUnwritten('\n');
      }
      if (type == "html_block") BlankTags(parts_.back().text);
    } else if (type == "table") {
      ++table_;
      row_ = -1;
    } else if (type == "table_header" || type == "table_row") {
      if (++row_ > 0) MoveTo(node);
      column_ = 0;
    } else if (type == "table_cell") {
      parts_.push_back({.kind = Kind::kCell, .table = table_, .row = row_, .column = column_++});
    } else if (type == "text" || type == "code") {
      Append(cmark_node_get_literal(node));
    } else if (type == "html_inline") {
      const std::string_view tag = cmark_node_get_literal(node);
      ++unseen_depth_;
      Append(tag);
      --unseen_depth_;
      if (absl::StartsWithIgnoreCase(tag, "<br") || tag == "<sup>") AppendUnwritten(' ');
    } else if (type == "softbreak" || type == "linebreak") {
      AppendUnwritten('\n');
    }
  }

  std::string_view Ahead(size_t size) const { return source_.substr(cursor_, size); }

  void MoveTo(cmark_node* node) {
    const int line = cmark_node_get_start_line(node);
    if (line < 1 || line > std::ssize(line_starts_)) return;
    const size_t start =
        line_starts_[line - 1] + std::max(cmark_node_get_start_column(node) - 1, 0);
    cursor_ = std::clamp(start, cursor_, source_.size());
  }

  void Open(cmark_node* node, Kind kind) {
    MoveTo(node);
    parts_.push_back({kind});
  }

  void AppendUnwritten(char byte) {
    if (unseen_depth_ > 0 || parts_.empty()) return;
    parts_.back().text += byte;
    parts_.back().offsets.push_back(cursor_);
  }

  // Escapes and entities make the text differ from its source, so it is matched a word at a time.
  void Append(std::string_view text) {
    constexpr size_t kMaxMarkupBytes = 512;
    constexpr size_t kMaxEscapeBytes = 10;
    for (size_t reach = kMaxMarkupBytes; !text.empty(); reach = kMaxEscapeBytes) {
      const auto word_end = std::ranges::find_if_not(text, absl::ascii_isalnum);
      const std::string_view word = text.substr(0, std::max<size_t>(word_end - text.begin(), 1));
      const bool is_word = absl::ascii_isalnum(word[0]);
      const size_t found = Ahead((is_word ? kMaxMarkupBytes : reach) + word.size()).find(word);
      // Any other byte is never sought beyond a word, which may be the next to be asked for.
      const bool is_there = found != std::string_view::npos &&
                            (is_word || std::ranges::none_of(Ahead(found), absl::ascii_isalnum));
      if (is_there) cursor_ += found;
      for (const char byte : word) {
        AppendUnwritten(byte);
        if (is_there) ++cursor_;
      }
      if (!is_there && Ahead(1) == "&") cursor_ += Ahead(kMaxEscapeBytes).find(';') + 1;
      text.remove_prefix(word.size());
    }
  }

  static void BlankTags(std::string& html) {
    static const RE2 tag(R"((?s)(<!--.*?-->|<style.*?</style>|<[^<>]*>|&#?\w+;))");
    std::string_view rest = html;
    for (std::string_view found; RE2::FindAndConsume(&rest, tag, &found);) {
      std::fill_n(html.begin() + (found.data() - html.data()), found.size(), ' ');
    }
  }

  std::string_view source_;
  std::vector<size_t> line_starts_;
  size_t cursor_ = 0;
  int unseen_depth_ = 0;
  int table_ = -1;
  int row_ = 0;
  int column_ = 0;
  std::vector<MarkdownPart> parts_;
};

}  // namespace

absl::StatusOr<std::vector<MarkdownPart>> ReadMarkdown(std::string_view source) {
  TC_RETURN_IF_ERROR(CheckShapeOfMarkdown(source));
  // The library keeps the special characters of its extensions in tables that all parsers share.
  static std::mutex mutex;
  std::unique_ptr<cmark_node, decltype(&cmark_node_free)> root(nullptr, cmark_node_free);
  {
    const std::scoped_lock lock(mutex);
    cmark_gfm_core_extensions_ensure_registered();
    cmark_parser* const parser = cmark_parser_new(CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE);
    for (const char* name : {"table", "strikethrough"}) {
      cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(name));
    }
    cmark_parser_feed(parser, source.data(), source.size());
    root.reset(cmark_parser_finish(parser));
    cmark_parser_free(parser);
  }
  return MarkdownWalker(source).Walk(root.get());
}

absl::StatusOr<std::string> ReadWholeText(ByteSource bytes, const ReadContext& context,
                                          size_t max_bytes, std::string_view what) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  // The last line is given an end if it has none.
  TC_ASSIGN_OR_RETURN(const std::string_view text, input.Peek(max_bytes + 2));
  if (text.size() > max_bytes + 1) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat(what, " may have at most ", max_bytes, " bytes of text"));
  }
  const TextPiece piece{text};
  if (const size_t bad = piece.FindBadLine(); bad != text.npos) return piece.NotText(bad);
  return std::string(text);
}

}  // namespace tablecheck
